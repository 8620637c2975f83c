"""Choosing the language-model weight, the word penalty and the calibration on held-out speech."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise, product, zip_longest

import numpy as np
from kaldialign import edit_distance

from asrkit._core.parallel import parallel_map
from asrkit._core.progress import log
from asrkit.evaluation import correct_words
from asrkit.language.automaton import LanguageModel
from asrkit.lattice import Lattice, Weights
from asrkit.lattice.calibration import Calibration
from asrkit.model import Model
from asrkit.recognition.decoders import build_decoder
from asrkit.recognition.passes import Passes, Speech
from asrkit.text import fold
from asrkit.training.shard import Shard
from asrkit.training.transcripts import sentence_of

TUNING_FRAMES = 48_000
UTTERANCES_TOGETHER = 8
LANGUAGE_WEIGHTS = np.arange(8.0, 27.0, 2.0)
WORD_PENALTIES = np.arange(-1.0, 2.1, 1.0)

Spoken = tuple[list[str], np.ndarray]
Heard = tuple[list[str], Lattice]


def held_out_lattices(model: Model, shards: Sequence[Shard], language_model: LanguageModel) -> list[Heard]:
    """The transcripts and lattices of some of the held-out speech, decoded as new speech would be."""
    turns = zip_longest(*(speaker for shard in shards for speaker in _batches_by_speaker(shard, model)))
    batches = [batch for turn in turns for batch in turn if batch]
    frames = np.cumsum([sum(len(features) for _, features in batch) for batch in batches])
    decode = partial(_decode, passes=Passes(model, build_decoder(model, language_model)))
    return list(chain(*parallel_map(decode, batches[: frames.searchsorted(TUNING_FRAMES) + 1], "Tuning")))


def _batches_by_speaker(shard: Shard, model: Model) -> Iterator[list[list[Spoken]]]:
    features = shard.unadapted(model.front_end)
    pairs = zip(shard.takes, shard.utterance_frames(), strict=True)
    spoken = [(sentence_of(take.script, model.lexicon), features[frames]) for take, frames in pairs]
    for first, end in pairwise(shard.speaker_offsets):
        yield [spoken[at : min(at + UTTERANCES_TOGETHER, end)] for at in range(first, end, UTTERANCES_TOGETHER)]


def _decode(batch: list[Spoken], passes: Passes) -> list[Heard]:
    lattices = passes.decode([Speech(features) for _, features in batch])
    return [([fold(word) for word in words], lattice) for (words, _), lattice in zip(batch, lattices, strict=True)]


def word_errors(heard: Sequence[Heard], weights: Weights) -> int:
    best = ([fold(word) for word in replace(lattice, weights=weights).best_words()] for _, lattice in heard)
    return sum(
        edit_distance(words, found)["total"] if words else len(found)
        for (words, _), found in zip(heard, best, strict=True)
    )


def tuned(model: Model, heard: Sequence[Heard]) -> Model:
    grid = np.array(list(product(LANGUAGE_WEIGHTS, WORD_PENALTIES)))
    errors = np.array([word_errors(heard, Weights(*point)) for point in grid])
    weights = Weights(*_smooth_minimum(grid, errors, np.array([model.weights.language, model.weights.word_penalty])))
    posteriors, correct = [], []
    for words, lattice in heard:
        found = replace(lattice, weights=weights).consensus()
        posteriors += [word.confidence for word in found]
        correct += correct_words(words, [fold(word.word) for word in found])
    log.info(
        f"Chose LM weight {weights.language:g} and word penalty {weights.word_penalty:g} "
        f"on {sum(len(words) for words, _ in heard):,} held-out words"
    )
    return replace(model, weights=weights, calibration=Calibration.fit(np.array(posteriors), np.array(correct, float)))


def _smooth_minimum(grid: np.ndarray, errors: np.ndarray, usual: np.ndarray) -> list[float]:
    """The mean of the grid's points, each weighted by how plausibly it is the best.

    A few hundred words make a jagged surface whose lowest point is mostly luck.
    """
    chance = np.sqrt(errors.min() + 4) / 2
    strangeness = (((grid - usual) / [4.0, 1.0]) ** 2).sum(axis=1) / 2
    plausibility = np.exp((errors.min() - errors) / chance - strangeness)
    return (np.round(plausibility @ grid / plausibility.sum(), 1) + 0.0).tolist()  # never -0
