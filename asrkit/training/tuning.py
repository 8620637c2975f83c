"""Choosing the language-model weight, the word penalty and the calibration on held-out speech."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from kaldialign import edit_distance

from asrkit.evaluation import correct_words
from asrkit.language.model import LanguageModel
from asrkit.lattice import Lattice, Weights
from asrkit.lattice.calibration import Calibration
from asrkit.model import Model
from asrkit.parallel import parallel_map
from asrkit.progress import log
from asrkit.recognition.passes import Passes, Speech, build_decoder
from asrkit.text import fold
from asrkit.training.shard import Shard
from asrkit.training.transcripts import sentence_of

TUNING_FRAMES = 48_000
UTTERANCES_TOGETHER = 8
LANGUAGE_WEIGHTS = np.arange(8.0, 27.0, 2.0)
WORD_PENALTIES = np.arange(-1.0, 2.1, 1.0)

Heard = tuple[list[str], Lattice]


def held_out_lattices(model: Model, shards: Sequence[Shard], language_model: LanguageModel) -> list[Heard]:
    """The transcripts and lattices of some of the held-out speech, decoded as new speech would be."""
    batches = []
    for shard in shards:
        features, frames = shard.unadapted(model.front_end), list(shard.utterance_frames())
        for first, end in zip(shard.speaker_offsets, shard.speaker_offsets[1:], strict=False):
            for turn, start in enumerate(range(first, end, UTTERANCES_TOGETHER)):
                numbers = range(start, min(end, start + UTTERANCES_TOGETHER))
                batches.append(
                    (
                        turn,
                        [(sentence_of(shard.takes[n].script, model.lexicon), features[frames[n]]) for n in numbers],
                    )
                )
    ordered = [batch for _, batch in sorted(batches, key=lambda pair: pair[0])]  # each speaker in turn
    enough = (
        np.cumsum([sum(len(features) for _, features in batch) for batch in ordered]).searchsorted(TUNING_FRAMES) + 1
    )
    passes = Passes(model, build_decoder(model, language_model))
    return [
        heard for batch in parallel_map(partial(_decode, passes=passes), ordered[:enough], "Tuning") for heard in batch
    ]


def _decode(batch: list[tuple[list[str], np.ndarray]], passes: Passes) -> list[Heard]:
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
    return np.round(plausibility @ grid / plausibility.sum(), 1).tolist()
