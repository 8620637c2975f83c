"""Recognising with a grammar: its closest phrase, what that means, and whether it was really said."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from math import exp

import numpy as np

from asrkit.acoustic_model import Speech
from asrkit.features.non_speech import NoiseDetector
from asrkit.hmm.phone_set import base_name
from asrkit.language import Grammar
from asrkit.lattice import Lattice
from asrkit.lattice.calibration import Calibration
from asrkit.recognition.foreground import favouring_silence
from asrkit.recognition.noise import is_noise, without_noises
from asrkit.recognition.passes import Passes
from asrkit.recognition.verification import Verifier
from asrkit.scorers.given import GivenScores
from asrkit.text import fold
from asrkit.transcript import Transcript

LONG_PAUSE_SECONDS = 0.7
_RIVAL_PHRASES, _PAUSES_IN_A_PHRASE = 8, 2


@dataclass(frozen=True)
class Commands:
    """A grammar with its search. The times of lattices and results here count from the first frame."""

    grammar: Grammar
    passes: Passes
    calibration: Calibration
    verifier: Verifier | None
    """Without one, any sound gets the closest phrase."""

    def closest(self, lattice: Lattice) -> Transcript:
        """Read the best phrase of the grammar's lattice. Its confidences compare it only with the other phrases."""
        result = Transcript("", (), end=float(lattice.times[-1]), lattice=lattice)
        if not lattice.complete or not (words := lattice.best_path()):  # A consensus might not be a phrase.
            return result
        intent, slots, tags = self.grammar.interpret(word.word for word in words)
        confidence = float(self.calibration(np.array(self._posterior_of_meaning(lattice))))
        words = self.calibration.of_words(words)
        return replace(result, words=tuple(words), intent=intent, slots=slots, tags=tags, confidence=confidence)

    def scores(self, adapted: Speech, noises: NoiseDetector) -> np.ndarray:
        """Return the table of log-likelihoods that the phrase and its background are both searched in."""
        acoustic = self.passes.acoustic
        scores = acoustic.score_table(adapted)
        power = noises.power[: round(len(scores) * acoustic.frame_seconds / noises.frame_seconds)]
        return favouring_silence(scores, 10 * np.log10(power), acoustic)

    def verified(
        self, unadapted: Speech, adapted: Speech, noises: NoiseDetector, background: Lattice | None = None
    ) -> list[Transcript]:
        """Recognise the speech as one phrase or, failing that, as a series of phrases with long pauses between them.

        Each result is a phrase, a rejection, or empty for noise. Give the verifier's `background` lattice of the speech
        if it is at hand.
        """
        assert self.verifier is not None
        scores, passes = Speech(self.scores(adapted, noises)), self.verifier.passes
        background = background or passes.search(scores, GivenScores(passes.acoustic.phones.state_count))
        recognise = partial(self._one_phrase, self.verifier, scores, unadapted, noises)
        whole = recognise(slice(0, None), background)
        if whole.words or len(cuts := self._long_pauses(background)) == 2:
            return [whole]
        parts = list(_series(recognise, cuts))
        return parts if any(part.words for part in parts) else [whole]

    def _one_phrase(
        self, verifier: Verifier, scores: Speech, unadapted: Speech, noises: NoiseDetector, frames: slice,
        background: Lattice | None = None,
    ) -> Transcript:  # fmt: skip
        """Recognise some of the frames as one phrase, and verify it."""
        acoustic, part = self.passes.acoustic, scores.part(frames)
        scorer, start = GivenScores(acoustic.phones.state_count), frames.start * acoustic.frame_seconds
        lattice, background = self.passes.search(part, scorer), background or verifier.passes.search(part, scorer)
        is_doubtful = [*map(fold, lattice.best_words())] != [*map(fold, background.best_words())]

        def is_speech(passes: Passes, found: Lattice) -> bool:
            is_heard = without_noises(found.shifted(start).best_path(), noises)
            return bool(is_heard) and not is_noise(passes, found, unadapted.part(frames), is_doubtful)

        result, confidence = self.closest(lattice), 0.0
        if result.words and is_speech(self.passes, lattice):
            result = _discounted(result, verifier.confidences(lattice, self.passes, background, part.features))
            if (confidence := result.confidence or 0.0) >= verifier.threshold:
                return result.shifted(start)
        result = Transcript("", (), end=result.end, lattice=lattice)
        if is_speech(verifier.passes, background.only_best()):
            result = replace(result, rejected=True, heard=verifier.heard(background), confidence=confidence)
        return result.shifted(start)

    def _posterior_of_meaning(self, lattice: Lattice) -> float:
        """Count the rivals for the best phrase if they sound the same, or have tags and mean the same."""
        (best, least), *rivals = ((text.split(), cost) for text, cost in lattice.nbest(_RIVAL_PHRASES))
        meaning, agreeing, total = self.grammar.interpret(best), 1.0, 1.0
        for words, cost in rivals:
            are_homophones = len(words) == len(best) and all(map(self._sound_alike, words, best))
            total += (weight := exp(least - cost))
            agreeing += weight * (are_homophones or (bool(meaning.tags) and self.grammar.interpret(words) == meaning))
        return agreeing / total

    def _sound_alike(self, *words: str) -> bool:
        entries = map(self.passes.decoder.lexicon.entries, words)
        return bool(set.intersection(*({tuple(map(base_name, entry.phones)) for entry in each} for each in entries)))

    def _long_pauses(self, background: Lattice) -> list[int | None]:
        """Return the start, the frame in the middle of each long pause between the background's words, and None."""
        words, step = background.best_path(), self.passes.acoustic.frame_seconds
        gaps = ((before.end or 0, after.start or 0) for before, after in pairwise(words))
        return [0, *(round((start + end) / 2 / step) for start, end in gaps if end - start >= LONG_PAUSE_SECONDS), None]


def _series(recognise: Callable[[slice], Transcript], cuts: Sequence[int | None]) -> Iterator[Transcript]:
    """Yield a result for each stretch between cuts. Longer ones are tried first, since a phrase may hold pauses."""
    first = 0
    while first < len(cuts) - 1:
        for end in range(min(first + _PAUSES_IN_A_PHRASE + 1, len(cuts) - 1 - (first == 0)), first, -1):
            if (part := recognise(slice(cuts[first], cuts[end]))).words:
                break
        yield part
        first = end


def _discounted(phrase: Transcript, factors: np.ndarray) -> Transcript:
    """Multiply the confidence of each word by its factor, and that of the phrase by all of them."""
    pairs = zip(phrase.words, factors.tolist(), strict=True)
    words = tuple(replace(word, confidence=(word.confidence or 0.0) * factor) for word, factor in pairs)
    return replace(phrase, words=words, confidence=(phrase.confidence or 0.0) * float(factors.prod()))
