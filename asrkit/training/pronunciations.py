"""How often each pronunciation is used, and how likely a pause is beside it (Chen and others, 2015)."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from asrkit.hmm.word_graph import PAUSE
from asrkit.lexicon import Lexicon
from asrkit.training.data.shard import Shard
from asrkit.training.speech import TrainingSpeech

SMOOTHING = 2.0
TIE_BREAK = 0.02
"""Choosing among homophones is the language model's job, so they share their pauses. Only where it has no
preference does the commoner word win."""


def with_probabilities(lexicon: Lexicon, speech: TrainingSpeech) -> Lexicon:
    """Return the lexicon with the probabilities that the last alignment shows."""
    counts = speech.sum("Pronunciations", _counts, pause_after=np.zeros(len(lexicon.word_of)))
    sounds = _homophones(lexicon)
    own_uses = counts[0]
    uses, pauses_after, pauses_before, _ = (np.bincount(sounds, each)[sounds] for each in counts)
    usual = np.clip(pauses_after.sum() / max(uses.sum(), 1), 0.05, 0.95)
    pause_after = (pauses_after + SMOOTHING * usual) / (uses + SMOOTHING)
    # What the words before each word already predict is not counted a second time.
    predicted = np.bincount(sounds, speech.sum("Pauses", _counts, pause_after=pause_after)[-1])[sounds]
    after_pause = (pauses_before + SMOOTHING) / (predicted + SMOOTHING)
    after_speech = (uses - pauses_before + SMOOTHING) / (uses - predicted + SMOOTHING)
    smoothed = own_uses + lexicon.probabilities[:, 0]
    variant = smoothed / np.maximum.reduceat(smoothed, lexicon.word_offsets[:-1])[lexicon.word_of]
    variant *= ((own_uses + 1) / (uses + 1)) ** TIE_BREAK
    columns = [variant, np.clip(pause_after, 0.01, 0.99), after_pause, after_speech]
    return replace(lexicon, probabilities=np.stack(columns, axis=1).astype(np.float32))


def _homophones(lexicon: Lexicon) -> np.ndarray:
    """Return a number for each pronunciation, the same for those with the same phones."""
    numbers: dict[bytes, int] = {}
    spelled, bounds = lexicon.phones.tobytes(), (lexicon.phone_offsets * lexicon.phones.itemsize).tolist()
    return np.array([numbers.setdefault(spelled[first:end], len(numbers)) for first, end in pairwise(bounds)])


def _counts(shard: Shard, pause_after: np.ndarray) -> np.ndarray:
    """Count each pronunciation's uses, the pauses after and before it, and those before that `pause_after` predicts."""
    graph, counts = shard.word_graph, shard.read("arc_counts")
    spoken = graph.pronunciations != PAUSE
    places = graph.finals.max() // 2 + 1
    paused = np.bincount(graph.sources[~spoken] // 2, counts[~spoken], places)
    sources = graph.sources[spoken]
    targets = graph.targets[spoken]
    words = graph.pronunciations[spoken]
    counts = counts[spoken]
    predicted = np.bincount(targets // 2, counts * pause_after[words], places)
    predicted[graph.starts // 2] = paused[graph.starts // 2]
    shares = (1, paused[targets // 2], sources % 2, np.minimum(predicted[sources // 2], 1))
    return np.array([np.bincount(words, counts * share, len(pause_after)) for share in shares])
