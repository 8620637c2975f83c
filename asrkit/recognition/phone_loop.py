"""Recognising phones with no word list.

A phone loop is a model whose words are single phones, so it needs no search of its own, and suits any acoustic model.
Its language model is a trigram of phones, estimated from the pronunciations of words drawn by their frequency.
"""

from dataclasses import replace

import numpy as np

from asrkit.hmm.context import ALONE, INTERNAL, POSITION, SILENCE_NAME
from asrkit.hmm.phone_set import base_name
from asrkit.language import estimate
from asrkit.language.automaton import MARKERS
from asrkit.lattice import Weights
from asrkit.lattice.calibration import Calibration
from asrkit.lexicon import Entry, Lexicon
from asrkit.model import Model

WEIGHT_SHARE, PHONE_PENALTY = 0.7, -0.5
"""The language-model weight, as a share of that for words, and the cost of each phone."""
_WORDS_DRAWN, _WORDS_IN_A_SENTENCE = 30_000, 15
_PAUSE_AFTER_PHONE = 0.03


def phone_loop(model: Model) -> Model:
    """Return a model that recognises the phones of the given one. It does not tell their stress or tone."""
    entries = (Entry(base_name(name), (name,), pause_after=_PAUSE_AFTER_PHONE) for name in model.phones.names[1:])
    lexicon = model.phones.bind(Lexicon.from_entries(entries))
    # Each phone is now a whole word, but it sounds as it does inside one.
    tree = model.phones.tree
    answers = tree.answers.copy()
    answers[tree.fields == POSITION, ALONE] = answers[tree.fields == POSITION, INTERNAL]
    return Model(
        replace(model.acoustic, phones=replace(model.phones, tree=replace(tree, answers=answers))),
        lexicon,
        estimate(_sentences(model), order=3, extra_words=lexicon.words),
        weights=Weights(WEIGHT_SHARE * model.weights.language, PHONE_PENALTY),
        calibration=Calibration(),
        aligner=model.aligner,
    )


def _sentences(model: Model) -> list[list[str]]:
    """Draw words by their unigram probabilities, always the same ones, and return their phones."""
    words = model.language_model
    unigrams = slice(*words.arc_offsets[:2])
    numbers, odds = words.arc_words[unigrams], np.exp(-words.arc_costs[unigrams].astype(np.float64))
    odds[numbers < len(MARKERS)] = 1e-30
    drawn = np.random.default_rng(0).choice(numbers, _WORDS_DRAWN, p=odds / odds.sum())
    entries = {number: model.lexicon.entries(words.words[number])[:1] for number in np.unique(drawn).tolist()}
    phones = {
        number: [base_name(phone) for entry in found for phone in entry.phones if phone != SILENCE_NAME]
        for number, found in entries.items()
    }
    sentences = drawn.reshape(-1, _WORDS_IN_A_SENTENCE).tolist()
    return [[phone for number in sentence for phone in phones[number]] for sentence in sentences]
