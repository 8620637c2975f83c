"""Choosing the language-model weight, the word penalty and the calibration on held-out speech."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise, product, zip_longest

import numpy as np

from asrkit._core.parallel import parallel_map
from asrkit._core.progress import log
from asrkit.acoustic_model import Speech
from asrkit.evaluation import correct_words, edit_distance
from asrkit.language import estimate
from asrkit.language.automaton import LanguageModel
from asrkit.lattice import Lattice, Weights
from asrkit.lattice.calibration import Calibration
from asrkit.model import Model
from asrkit.recognition.decoders import build_decoder
from asrkit.recognition.passes import Passes
from asrkit.text import fold
from asrkit.training.data.shard import Shard, sentences_of
from asrkit.training.data.transcripts import sentence_of

TUNING_SECONDS = 480
UTTERANCES_TOGETHER = 8
LANGUAGE_WEIGHTS = np.r_[4.0, 6.0:27.0:2.0]
WORD_PENALTIES = np.arange(-4.0, 2.1, 1.0)
"""A weak model of fast speech drops words, which a low weight and a negative penalty make up for."""
_SEEN_SHARE = 0.95

Spoken = tuple[list[str], np.ndarray]
"""The words of a transcript, and the features of its speech."""
Heard = tuple[list[str], Lattice]
"""The words of a transcript, and the lattice of its speech."""


def unbiased_language_model(model: Model, training: Sequence[Shard], held_out: Sequence[Shard]) -> LanguageModel:
    """Return the model's language model or, if that has seen the held-out sentences, one made without them.

    A language model that knows the sentences by heart would be given far too high a weight. It gives itself away by
    listing nearly every word of them after its history, where one that has not seen them often has to back off.
    """
    given, listed = model.language_model, []
    for sentence in sentences_of(held_out, model.lexicon):
        history = given.start
        for word in (number for each in sentence if (number := given.vocabulary.find(each)) is not None):
            listed.append(word in given.arc_words[slice(*given.arc_offsets[history : history + 2])])
            history = given.advance(history, word)[1]
    if given.order < 2 or sum(listed) <= _SEEN_SHARE * len(listed):
        return given
    return estimate(sentences_of(training, model.lexicon), extra_words=model.lexicon.words)


def held_out_lattices(model: Model, shards: Sequence[Shard], language_model: LanguageModel) -> list[Heard]:
    """Decode some of the held-out speech, as new speech would be decoded."""
    wanted = TUNING_SECONDS / model.frame_seconds
    if not model.acoustic.pools_speech:  # Then any utterances will do, and an encoder's features are large.
        shards = shards[: int(np.cumsum([each.frame_count for each in shards]).searchsorted(wanted)) + 1]
    turns = zip_longest(*(speaker for shard in shards for speaker in _batches_by_speaker(shard, model)))
    batches = [batch for turn in turns for batch in turn if batch]
    frames = np.cumsum([sum(len(features) for _, features in batch) for batch in batches])
    decode = partial(_decode, passes=Passes.of(model, build_decoder(model, language_model)))
    return list(chain(*parallel_map(decode, batches[: frames.searchsorted(wanted) + 1], "Tuning")))


def _batches_by_speaker(shard: Shard, model: Model) -> Iterator[list[list[Spoken]]]:
    features = shard.unadapted(model.acoustic)
    pairs = zip(shard.utterances, shard.utterance_frames(), strict=True)
    spoken = [(sentence_of(utterance.script, model.lexicon), features[frames]) for utterance, frames in pairs]
    for first, end in pairwise(shard.speaker_offsets):
        yield [spoken[at : min(at + UTTERANCES_TOGETHER, end)] for at in range(first, end, UTTERANCES_TOGETHER)]


def _decode(batch: list[Spoken], passes: Passes) -> list[Heard]:
    lattices = passes.decode([Speech(features) for _, features in batch])
    return [([fold(word) for word in words], lattice) for (words, _), lattice in zip(batch, lattices, strict=True)]


def word_errors(heard: Sequence[Heard], weights: Weights) -> int:
    best = ([fold(word) for word in replace(lattice, weights=weights).best_words()] for _, lattice in heard)
    return sum(edit_distance(words, found) for (words, _), found in zip(heard, best, strict=True))


def tuned(model: Model, heard: Sequence[Heard]) -> Model:
    """Return the model with the weights that make the fewest errors, and with its confidences calibrated."""
    grid = np.array(list(product(LANGUAGE_WEIGHTS, WORD_PENALTIES)))
    errors = np.array([word_errors(heard, Weights(*point)) for point in grid])
    best = smooth_minimum(
        grid, errors, np.array([model.weights.language, model.weights.word_penalty]), np.array([4, 1])
    )
    weights = Weights(*(best.round(1) + 0.0).tolist())  # Adding zero turns -0.0 into 0.0.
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


def smooth_minimum(grid: np.ndarray, errors: np.ndarray, usual: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Return the posterior mean of a grid of settings, under a Gaussian prior around the usual ones.

    The errors of a few hundred words make a jagged surface, whose lowest point is mostly luck.
    """
    standard_error = np.sqrt(errors.min() + 4) / 2
    negative_log_prior = (((grid - usual) / spread) ** 2).sum(axis=1) / 2
    posterior = np.exp((errors.min() - errors) / standard_error - negative_log_prior)
    return posterior @ grid / posterior.sum()
