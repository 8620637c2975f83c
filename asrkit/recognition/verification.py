"""Utterance verification: the probability, word by word, that a grammar's phrase is what was said.

A grammar's search always returns its closest phrase. So the same speech is also searched with all of the model's words,
as a background model (Rose and Paul, 1990). The two best paths are cut wherever both have a word boundary. Where they
have the same words, or the phrase fits better, it is confirmed. Elsewhere a logistic regression weighs this evidence:

- The phrase's *misfit*: how far its states score below each frame's best state. One wrong sound gives a few frames
  with a large gap, and an accent gives many with a small one. So the gaps are summed as fourth powers.
- The misfit of the background's worst frames, which shows how unclear the recording is.
- The phrase's shortfall: how far its states score below the background's. Under a GMM some state fits any frame by
  chance, so a model on MFCCs uses this in place of the two misfits.
- The language-model cost of the background's words. It can fit unclear speech only with unlikely ones.
- The number of the phrase's words there.
- How long the phrase has speech where the background has silence, and whether the background has no word at all. A
  short word fits faint noise too well for its misfit to show.
- The length of the phrase. If it has a wrong word, each of a few words is likelier to be that one than each of many.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from asrkit._core.ragged import gather_rows
from asrkit.hmm.emissions import Emissions
from asrkit.language.residual import ResidualModel
from asrkit.lattice import NO_WORD, Lattice
from asrkit.lattice.states import align_arcs
from asrkit.model import Model
from asrkit.recognition.passes import Passes
from asrkit.search import Beams, Decoder
from asrkit.text import fold

THRESHOLD = 0.5
ENCODER_REGRESSION = 3.24, -1.13, 0.0, -0.51, 0.0, 1.13, 4.34, -0.5, -5.29
MFCC_REGRESSION = 0.0, 0.0, 0.86, -1.2, 0.69, -2.53, 2.85, 0.0, -3.45
"""The weights of the evidence, and the constant. `recipes/commands/verification.py --fit` finds them,
for speech in which one phrase in four has a wrong word."""
WORST_SECONDS, MOST_LANGUAGE_COST = 0.2, 30.0
HIGHEST_WEIGHT = 16.4
"""The LM weight at which a classifier's regression was fitted. A higher one would make every misfit look smaller."""
HESITATIONS = {"uh", "um", "er", "erm", "ah", "eh", "hm", "hmm", "mm"}


class Difference(NamedTuple):
    """A stretch of time in which the phrase and the background have different words, and the latter fits better."""

    words: slice
    """The places in the phrase of its words there or, if it has none there, that of the nearest."""
    evidence: tuple[Any, ...]


class _Path(NamedTuple):
    """The best path of a lattice."""

    bounds: np.ndarray
    """The first frame of each arc, and the end of the last."""
    words: list[str]
    """The word of each arc, which is empty for a pause."""
    language: np.ndarray
    is_silent: np.ndarray
    gaps: np.ndarray
    """For each frame, how far the path's state scores below the best, in the language model's units."""

    @classmethod
    def of(cls, lattice: Lattice, passes: Passes, scores: np.ndarray) -> Self:
        best, acoustic = lattice.only_best(), passes.acoustic
        table = Emissions.of_table(scores)
        paths = align_arcs(best, passes.decoder.lexicon, acoustic.phones, table, acoustic.frame_seconds)
        states = paths.states[gather_rows(paths.offsets, paths.of_arc)[1]]
        scores = scores[: len(states)]
        weight = min(passes.weights.language, HIGHEST_WEIGHT) if acoustic.gmm is None else passes.weights.language
        gaps = (scores.max(axis=1) - scores[np.arange(len(states)), states]) / weight
        words = ["" if word == NO_WORD else fold(best.vocabulary[word]) for word in best.words]
        bounds = np.rint(best.times / acoustic.frame_seconds).astype(int)
        return cls(bounds, words, best.language, np.isin(states, acoustic.phones.silence_states), gaps)

    def arcs(self, first: int, end: int) -> slice:
        return slice(*self.bounds.searchsorted([first, end]))


@dataclass(frozen=True)
class Verifier:
    """A quick search with all of the model's words, and the confidence below which a phrase is rejected."""

    passes: Passes
    threshold: float
    regression: tuple[float, ...]
    residual: ResidualModel | None

    @classmethod
    def of(cls, model: Model, dictation: Decoder, threshold: float = THRESHOLD) -> Self:
        passes = Passes.of(model, dictation, Beams(10.0, 2500, lattice=4.0))
        regression = ENCODER_REGRESSION if model.aligner else MFCC_REGRESSION
        return cls(passes, threshold, regression, model.language_model.residual)

    def heard(self, background: Lattice) -> str:
        """Return the words that dictation would choose from the background's lattice."""
        return " ".join((background.corrected(self.residual) if self.residual else background).best_words())

    def confidences(self, phrase: Lattice, passes: Passes, background: Lattice, scores: np.ndarray) -> np.ndarray:
        """Return a factor for each word of the phrase that `passes` found. Their product is the whole phrase's."""
        factors = np.ones(len(phrase.best_words()))
        for words, evidence in self.differences(phrase, passes, background, scores):
            log_odds = np.dot((*evidence, 1), self.regression)
            factors[words] *= np.exp(-np.logaddexp(0, log_odds) / max(1, len(factors[words])))
        return factors

    def differences(self, phrase: Lattice, passes: Passes, background: Lattice, scores: np.ndarray) -> list[Difference]:
        """Compare the best paths of two lattices of the same scores, whose times count from the first frame."""
        own, rival = _Path.of(phrase, passes, scores), _Path.of(background, self.passes, scores)
        step, found = passes.acoustic.frame_seconds, []
        unclear = np.sort(rival.gaps)[-max(1, round(WORST_SECONDS / step)) :].mean() if len(rival.gaps) else 0.0
        places = np.cumsum([0, *map(bool, own.words)])
        for first, end in pairwise(np.intersect1d(own.bounds, rival.bounds)):
            arcs, rival_arcs = own.arcs(first, end), rival.arcs(first, end)
            said, heard = (list(filter(None, words)) for words in (own.words[arcs], rival.words[rival_arcs]))
            gaps, rival_gaps = own.gaps[first:end], rival.gaps[first:end]
            if said != heard and gaps.sum() > rival_gaps.sum() and (said or not HESITATIONS.issuperset(heard)):
                misfit, shortfall = np.linalg.norm(gaps, 4), np.linalg.norm((gaps - rival_gaps).clip(0))
                cost = np.sqrt(rival.language[rival_arcs].sum().clip(0, MOST_LANGUAGE_COST))
                imagined = np.sqrt(step * np.sum(rival.is_silent[first:end] & ~own.is_silent[first:end]))
                evidence = misfit, unclear, shortfall, cost, len(said), imagined, not heard, np.log(places[-1])
                place = min(places[arcs.start], places[-1] - 1)
                found.append(Difference(slice(place, place + max(1, len(said))), evidence))
        return found
