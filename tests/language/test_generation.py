from itertools import product

import numpy as np
import pytest

from asrkit.language import estimate
from asrkit.language.g2p.letters import spelling
from asrkit.language.ngram import generation
from asrkit.language.ngram.generation import likeliest_words, with_generated_words

SYLLABLES = [consonant + vowel for consonant in "bkl" for vowel in ("a", "á", "ẹ̀")]
WORDS = ["".join(parts) for parts in product(SYLLABLES, repeat=3)]


def test_the_likeliest_words_are_those_of_brute_force():
    letters = estimate(map(list, ["abc", "ab", "cab", "bca", "a", "cc"]), 3)
    every = ["".join(word) for length in range(1, 8) for word in product("abc", repeat=length)]
    expected = dict(sorted(((word, np.exp(-letters.sentence_cost(word))) for word in every), key=lambda p: -p[1])[:25])
    found = likeliest_words(letters, 25)
    np.testing.assert_allclose(list(found.values()), list(expected.values()), rtol=1e-4)
    assert all(share == pytest.approx(np.exp(-letters.sentence_cost(word)), rel=1e-4) for word, share in found.items())


def test_unseen_words_are_found_and_tone_marks_stay_on_their_letters(rng, monkeypatch):
    monkeypatch.setattr(generation, "NEW_WORDS", 3000)
    sentences = rng.choice(WORDS, (100, 5)).tolist()
    expanded = with_generated_words(estimate(sentences), sentences)
    assert np.mean([expanded.vocabulary.find(word) is not None for word in WORDS]) > 0.95
    assert {letter for word in expanded.words[3:] for letter in spelling(word)} == set(spelling("".join(SYLLABLES)))


def test_a_closed_vocabulary_and_a_model_of_more_text_stay_as_they_are(rng):
    repeated, few = [WORDS[:300]] * 2, rng.choice(WORDS, (100, 5)).tolist()
    for model, sentences in (estimate(repeated), repeated), (estimate([*few, WORDS]), few):
        assert with_generated_words(model, sentences) is model
