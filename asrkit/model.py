"""Everything that training produces, and recognition needs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from itertools import chain, islice, product
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from asrkit._core.progress import log, some
from asrkit._core.storage import load_record, save_record
from asrkit.errors import AsrkitError, require
from asrkit.features import FrontEnd, Mfcc
from asrkit.hmm.phone_set import PhoneSet
from asrkit.hmm.tree import Tree
from asrkit.language.automaton import MARKERS, LanguageModel
from asrkit.language.g2p.joint_sequence import PronunciationModel
from asrkit.language.g2p.letters import spelling
from asrkit.lattice import Weights
from asrkit.lattice.calibration import Calibration
from asrkit.lexicon import Entry, Lexicon
from asrkit.scorers.fusion import gmm_in
from asrkit.scorers.gmm import GmmScorer
from asrkit.scorers.protocol import StateScorer
from asrkit.text import fold
from asrkit.text.spoken import spoken_forms
from asrkit.transforms.affine import AffineStatistics
from asrkit.transforms.fmllr import Adaptation

BUNDLED = Path(__file__).with_name("bundled")
GUESSES_PER_WORD, MOST_VARIANTS = 2, 8


@dataclass(frozen=True)
class Iteration:
    """A point of the training curve."""

    stage: str
    gaussians: int
    objective: float
    """For each frame: the log-likelihood or, in MMI, the expected share that is in the right state."""


@dataclass(frozen=True, eq=False)
class Model:
    """How speech sounds and which words follow which. `asrkit.load` makes a recognizer of it."""

    front_end: FrontEnd
    phones: PhoneSet
    scorer: StateScorer
    lexicon: Lexicon
    language_model: LanguageModel
    pronouncer: PronunciationModel | None = None
    """Guesses unknown words. None if words are pronounced as they are spelled."""
    adaptation: Adaptation | None = None
    weights: Weights = Weights()
    calibration: Calibration = Calibration()
    language: str | None = None
    """The language in which numbers and abbreviations in a text are read out."""
    history: tuple[Iteration, ...] = ()

    def __post_init__(self) -> None:
        require(self.scorer.state_count == self.phones.state_count, "a score for each state")
        require(self.lexicon.phone_names == self.phones.names, "the lexicon to use the model's phones")
        if self.adaptation is not None:
            require(self.adaptation.target.state_count == self.phones.state_count, "the same states in both passes")
            require(self.adaptation.target.dimensions == self.front_end.dimensions, "the front end to fit the model")

    @property
    def gmm(self) -> GmmScorer:
        """The scorer, or the GMM that is fused in it."""
        if (gmm := gmm_in(self.scorer)) is None:
            raise AsrkitError("this needs a model with a GMM: one from `asrkit train`, or from `asrkit fit --fuse`")
        return gmm

    @property
    def first_scorer(self) -> StateScorer:
        """The one for speech that has not been adapted."""
        return self.adaptation.unadapted if self.adaptation else self.scorer

    @property
    def sample_rate(self) -> int:
        return self.front_end.mfcc.sample_rate

    @property
    def frame_seconds(self) -> float:
        return self.front_end.mfcc.frame_seconds

    def save(self, folder: str | Path, compact: bool = False) -> None:
        """`compact` nearly halves the size, by keeping three digits of each number in large arrays."""
        save_record(self, folder, stored_type, compact)

    @staticmethod
    def load(folder: str | Path | None = None) -> "Model":
        """The model in a folder, or the bundled one."""
        model = load_record(folder or BUNDLED, stored_type)
        if not isinstance(model, Model):
            raise AsrkitError("not an asrkit model", folder)
        return model

    def describe(self) -> dict[str, str]:
        front_end, lm = self.front_end, self.language_model
        vocabulary = len(lm.words) - len(MARKERS)
        scorer = f"{len(self.scorer.weights):,} Gaussians" if isinstance(self.scorer, GmmScorer) else str(self.scorer)
        return {
            "Stages": ", ".join(dict.fromkeys(point.stage for point in self.history)),
            "Sample rate": f"{front_end.mfcc.sample_rate} Hz",
            "Features": f"{front_end.dimensions}, from MFCCs over ±{front_end.context} frames",
            "Adaptation": "fMLLR, in two passes" if self.adaptation else "none",
            "Phones": " ".join(self.phones.names),
            "States": f"{self.phones.state_count:,}",
            "Scorer": scorer,
            "Lexicon": f"{len(self.lexicon.words):,} words, {len(self.lexicon.word_of):,} pronunciations",
            "Unknown words": "guessed from the lexicon's patterns" if self.pronouncer else "pronounced as spelled",
            "Language model": f"order {lm.order}, {vocabulary:,} words, {len(lm.arc_words):,} n-grams",
            "Weights": f"language model {self.weights.language:g}, word penalty {self.weights.word_penalty:g}",
        }

    def with_lexicon(self, lexicon: Lexicon) -> "Model":
        """Entries that come without probabilities take those that training found."""
        plain, learned = Entry("", ())[2:], {entry[:2]: entry[2:] for entry in self.lexicon.entries()}
        probabilities = lexicon.probabilities.copy()
        for number, entry in enumerate(lexicon.entries()):
            if entry[2:] == plain:
                known = self.lexicon.vocabulary.find(entry.word)
                word = entry.word if known is None else self.lexicon.words[known]
                probabilities[number] = learned.get((word, entry.phones), (1, self._usual_pause, 1, 1))
        return replace(self, lexicon=self.phones.bind(replace(lexicon, probabilities=probabilities)))

    def lexicon_of(self, words: Iterable[str], own: Mapping[str, Sequence[Entry]] | None = None) -> Lexicon:
        """Just these words, spelled as given. Unknown ones are guessed or, failing that, left out.

        `own` has pronunciations by folded word, which go before the lexicon's.
        """
        own = own or {}
        numbers = {word: None if fold(word) in own else self.lexicon.vocabulary.find(word) for word in words}
        known = {word: number for word, number in numbers.items() if number is not None}
        others = {word: own.get(fold(word)) or self.pronounce(word) for word in numbers if word not in known}
        if hopeless := [word for word, entries in others.items() if not entries]:
            log.warning(f"Found no pronunciation for {some(hopeless, 'word')}")
        lexicon = self.lexicon.select(np.array(list(known.values()), int), list(known))
        return lexicon.extended(entry._replace(word=word) for word, entries in others.items() for entry in entries)

    def report_guesses(self, words: Iterable[str]) -> None:
        if self.pronouncer and (unknown := [word for word in words if word not in self.lexicon]):
            log.info(f"Guessing the pronunciation of {some(unknown, 'word')}")

    def pronounce(self, phrase: str) -> list[Entry]:
        """The likeliest ways to say any text, such as an unknown word, a number or several words, as one word."""
        tokens = spoken_forms(phrase, self.lexicon, self.language)
        entries = []
        for readings in islice(product(*(token.readings for token in tokens)), MOST_VARIANTS):
            choices = [self.lexicon.entries(word) or self._guess(word) for word in chain(*readings)]
            for parts in islice(product(*choices), MOST_VARIANTS):
                phones = chain(*(part.phones for part in parts))
                probability = prod(part.probability for part in parts)
                entries.append(Entry(phrase, tuple(phones), max(probability, 1e-6), self._usual_pause))
        return [entry for entry in entries if entry.phones]

    def _guess(self, word: str) -> list[Entry]:
        names = set(self.phones.names)
        if self.pronouncer is None:
            return [Entry(word, tuple(letter for letter in spelling(word) if letter in names))]
        return [entry for entry in self.pronouncer.guess(word, GUESSES_PER_WORD) if names.issuperset(entry.phones)]

    @cached_property
    def _usual_pause(self) -> float:
        pauses = np.sort(self.lexicon.probabilities[:, 1])
        return float(pauses[len(pauses) // 2])


_PARTS = (
    Adaptation, AffineStatistics, Calibration, FrontEnd, GmmScorer, Iteration, LanguageModel, Lexicon, Mfcc,
    Model, PhoneSet, PronunciationModel, Tree, Weights,
)  # fmt: skip


def stored_type(name: str) -> Any:
    """The classes that a saved model may be made of. Fitted scorers are imported only if it has one."""
    parts = {kind.__name__: kind for kind in _PARTS}
    return parts.get(name) or import_module("asrkit.scorers.stored").TYPES[name]
