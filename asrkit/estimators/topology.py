"""Moving the GMM's alignments to an encoder's frame rate, and making the HMMs that suit that rate.

A phone lasts at least as many frames as it has states. Three states at 20 ms would forbid phones under 60 ms, which
are a quarter of all phones in read English. So the phones get fewer states, and a new decision tree ties them.
"""

from dataclasses import replace

import numpy as np

from asrkit._core.progress import log
from asrkit.estimators.aligned import UNALIGNED, AlignedSpeech, best_contexts
from asrkit.gmm.posteriors import Posteriors
from asrkit.hmm.context import PART, field, with_part
from asrkit.hmm.phone_set import USUAL_LOOP, PhoneSet
from asrkit.training.data.shard import Alignment, Shard
from asrkit.training.tying import ContextStatistics, grow_tree

LONGEST_MINIMUM_SECONDS = 0.045
"""A phone has as many states as fit in this time."""
MOST_STRETCHED_SHARE = 0.3
"""If more than this share of the phones have fewer frames than states, each phone gets one state fewer."""
USUAL_STATES, USUAL_SECONDS = 2000, 18_000


def phones_in(contexts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn the context of each frame into the context of each phone, and the frames at which phones begin and end."""
    phones, parts = with_part(contexts, 0), field(contexts, PART)
    starts = np.flatnonzero(np.r_[True, (phones[1:] != phones[:-1]) | (parts[1:] < parts[:-1])])
    return phones[starts], np.append(starts, len(contexts))


def retimed(contexts: np.ndarray, frames: int, states_per_phone: int, ratio: float = 1.0) -> np.ndarray:
    """Spread an utterance's alignment over `frames`, at `ratio` new frames for each old one, in states of equal length.

    A phone that would have fewer frames than states borrows some from its neighbours on both sides.
    """
    phones, bounds = phones_in(contexts)
    needed = np.arange(len(bounds)) * min(states_per_phone, frames / len(phones))
    spare = np.append(bounds[:-1] * ratio, frames) - needed  # Each phone is long enough if this never falls.
    spare = (np.maximum.accumulate(spare) + np.minimum.accumulate(spare[::-1])[::-1]) / 2
    # Half of all boundaries lie midway between two frames. They must all go the same way, or the labels are noisy.
    bounds = (np.floor(spare + 0.4).clip(0, frames - needed[-1]) + needed + 1e-6).astype(int)
    bounds[[0, -1]] = 0, frames
    phone = np.repeat(np.arange(len(phones)), np.diff(bounds))
    progress = (np.arange(frames) - bounds[phone] + 0.49) / np.diff(bounds)[phone]
    return with_part(phones[phone], (progress * states_per_phone).astype(int))


def alignment_of(contexts: np.ndarray) -> Alignment:
    """Return an alignment that gives each aligned frame one triphone context, with a posterior of 1."""
    frames = np.flatnonzero(contexts != UNALIGNED).astype(np.int32)
    present, numbers = np.unique(contexts[frames], return_inverse=True)
    return Alignment(present, Posteriors(frames, numbers.astype(np.int32), np.ones(len(frames), np.float32)))


def phones_for(
    speech: AlignedSpeech, frame_seconds: float, states: int | None = None, states_per_phone: int | None = None
) -> PhoneSet:
    """Grow a tree for frames of this length. Its self-loops are the usual ones, until frames have been counted."""
    model, states_per_phone = speech.model, states_per_phone or _states_per_phone(speech, frame_seconds)
    statistics = speech.training.sum("Tying", _context_statistics, states_per_phone=states_per_phone)
    share = speech.training.frame_count * model.frame_seconds / USUAL_SECONDS
    states = states or int(USUAL_STATES * min(share**0.5, share**0.25))
    tree = grow_tree(statistics, model.phones.names, states, states_per_phone)
    log.info(f"Tied {tree.state_count:,} states, with {states_per_phone} in each phone")
    return replace(model.phones, tree=tree, loops=np.full(tree.state_count, USUAL_LOOP, np.float32))


def _states_per_phone(speech: AlignedSpeech, frame_seconds: float) -> int:
    count = int(np.clip(LONGEST_MINIMUM_SECONDS / frame_seconds, 1, 3))
    short, total = speech.training.sum(
        "Timing", _short_phones, frames=count * frame_seconds / speech.model.frame_seconds
    )
    return max(1, count - int(short > MOST_STRETCHED_SHARE * total))


def _short_phones(shard: Shard, frames: float) -> np.ndarray:
    lengths = np.diff(phones_in(best_contexts(shard))[1])
    return np.array([np.sum(lengths < frames - 1e-6), len(lengths)])


def _context_statistics(shard: Shard, states_per_phone: int) -> ContextStatistics:
    contexts = best_contexts(shard)
    for frames in shard.utterance_frames():
        if (contexts[frames] != UNALIGNED).all():
            contexts[frames] = retimed(contexts[frames], frames.stop - frames.start, states_per_phone)
    return ContextStatistics.of(shard.features, alignment_of(contexts))
