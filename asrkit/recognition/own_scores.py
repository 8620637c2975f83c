"""Decoding and aligning the scores of someone else's acoustic model, which may have another frame rate.

The HMMs count in the model's frames. A phone lasts at least one frame for each of its states, the self-loops say how
much longer it usually lasts, and the language-model weight assumes so many scores for each word. At twice the frame
length, short phones could not be said at all, and every time would be halved. So the HMMs stay as they are, and the
scores are resampled to their rate.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from asrkit.acoustic_model import AcousticModel
from asrkit.alignment.dictionary import Dictionary
from asrkit.corpus import Utterance
from asrkit.corpus.arrays import FeatureUtterance
from asrkit.errors import UsageError, require
from asrkit.features.precomputed import Precomputed
from asrkit.hmm.emissions import Emissions
from asrkit.hmm.word_graph import PAUSE
from asrkit.recognition.frames import frames_of_lattice
from asrkit.recognition.transcriber import Transcriber
from asrkit.scorers.given import GivenScores
from asrkit.transcript import Transcript

_LOWEST_SCORE = -1e5  # Stands in for minus infinity, which cannot be averaged.
SHORTEST_MEAN_PHONE_SECONDS, _PHONES_TO_JUDGE = 0.055, 15
"""People say 10 to 14 phones a second. Scores that seem to hold over 18 have longer frames than was assumed."""


def decode(transcriber: Transcriber, scores: ArrayLike, frame_seconds: float | None, frames: bool) -> Transcript:
    """Search scores with a transcriber's words. `Recognizer.decode_scores` describes the parameters."""
    passes, step = transcriber.passes, transcriber.acoustic.frame_seconds
    table = at_model_rate(scores, frame_seconds, transcriber.acoustic)
    lattice = passes.decoder.decode(table, passes.weights, passes.beams, step)
    if frame_seconds is None:
        best = lattice.only_best()
        spoken = best.pronunciations != PAUSE
        phones = np.diff(passes.decoder.lexicon.phone_offsets)[best.pronunciations[spoken]].sum()
        _check_speaking_rate(phones, np.diff(best.times)[spoken].sum(), step)
    result = transcriber.read(lattice)
    if not frames:
        return result
    return replace(result, frames=frames_of_lattice(lattice, passes.decoder, Emissions.of_table(table), step))


def for_alignment(
    dictionary: Dictionary, scores: ArrayLike, text: str, frame_seconds: float | None
) -> tuple[Dictionary, Utterance]:
    """Return a model that takes scores as its features, and the scores as an utterance for it to align."""
    model, states = dictionary.model, dictionary.model.phones.state_count
    table = at_model_rate(scores, frame_seconds, model.acoustic)
    acoustic = AcousticModel(Precomputed(states, model.frame_seconds), model.phones, GivenScores(states))
    utterance = FeatureUtterance.of("", table - table.max(axis=1, keepdims=True), model.frame_seconds, text=text)
    return replace(dictionary, model=replace(model, acoustic=acoustic, aligner=None)), utterance


def check_aligned_rate(result: Transcript, step: float) -> None:
    """Refuse an alignment that shows the scores to have longer frames than the `step` that was assumed."""
    durations = [phone.end - phone.start for word in result.words for phone in word.phones or ()]
    _check_speaking_rate(len(durations), sum(durations), step)


def _check_speaking_rate(phones: int, seconds: float, step: float) -> None:
    if phones >= _PHONES_TO_JUDGE and seconds < phones * SHORTEST_MEAN_PHONE_SECONDS:
        raise UsageError(
            f"If these scores had the model's frames of {step:g} s, they would hold {phones / seconds:.0f} phones a "
            "second, which is faster than people speak. Give their frame_seconds."
        )


def at_model_rate(scores: ArrayLike, frame_seconds: float | None, acoustic: AcousticModel) -> np.ndarray:
    """Check a user's scores, and return them with a row for each of the model's frames."""
    table, states = np.asarray(scores, np.float32), acoustic.phones.state_count
    require(table.shape[1:] == (states,), f"The scores must have the shape (frames, {states}), not {table.shape}.")
    require(table.max(initial=0) < np.inf, "The scores must not contain NaN or plus infinity.")
    if frame_seconds is not None:
        require(0.001 <= frame_seconds <= 0.2, f"frame_seconds must be from 0.001 to 0.2 s, not {frame_seconds}.")
    ratio = acoustic.frame_seconds / (frame_seconds or acoustic.frame_seconds)
    return resampled(np.maximum(table, np.float32(_LOWEST_SCORE)), ratio)


def resampled(scores: np.ndarray, ratio: float) -> np.ndarray:
    """Return frames that are `ratio` times as long. Each is the mean of the given frames over its span of time.

    >>> resampled(np.array([[0.0], [-6.0]]), 2 / 3).ravel().round(2).tolist()
    [0.0, -3.0, -6.0]
    """
    if ratio == 1:
        return scores
    from scipy.sparse import csr_array

    count = round(len(scores) / ratio)
    new_edges = np.minimum(np.arange(count + 1) * ratio, len(scores))
    edges = np.union1d(new_edges, np.arange(new_edges[-1]))  # Between two of these, neither frame changes.
    new, old = new_edges.searchsorted(edges[:-1], "right") - 1, edges[:-1].astype(int)
    shares = np.diff(edges) / np.diff(new_edges)[new]
    return csr_array((shares.astype(scores.dtype), (new, old)), (count, len(scores))) @ scores
