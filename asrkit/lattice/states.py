"""Viterbi alignment of each arc of a lattice to its HMM states.

The search keeps only words and their times. Rescoring with another acoustic model, speaker adaptation and
discriminative training need the state at each frame. An arc has a fixed pronunciation, start and end, so its
states form one chain, and a small Viterbi alignment recovers them.
"""

from typing import NamedTuple

import numpy as np

from asrkit._core.jit import kernel
from asrkit._core.ragged import distinct, offsets_of, row_of_each
from asrkit.hmm.context import SILENCE, pack, positions_in_words
from asrkit.hmm.emissions import Emissions, emission, new_scratch
from asrkit.hmm.phone_set import PhoneSet
from asrkit.hmm.state_graph import phones_of
from asrkit.hmm.word_graph import PAUSE
from asrkit.lattice.lattice import Lattice
from asrkit.lexicon import Lexicon


class ArcPaths(NamedTuple):
    """The best path through the states of each arc, between the arc's own times.

    Arcs that differ only in their language-model history share a path.
    """

    acoustic: np.ndarray
    """The acoustic cost of each arc."""
    of_arc: np.ndarray
    """The number of each arc's path."""
    offsets: np.ndarray
    states: np.ndarray
    """Path p is `states[offsets[p] : offsets[p + 1]]`, one for each frame from `starts[p]` on."""
    starts: np.ndarray

    def owners_and_frames(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the path and the frame that each item of `states` belongs to."""
        owners, shifts = row_of_each(self.offsets), (self.starts - self.offsets[:-1]).astype(np.int32)
        return owners, np.arange(len(owners), dtype=np.int32) + shifts[owners]


def align_arcs(
    lattice: Lattice, lexicon: Lexicon, phone_set: PhoneSet, emissions: Emissions, frame_seconds: float
) -> ArcPaths:
    """Find the best sequence of HMM states within each arc of a lattice, and its acoustic cost.

    Parameters
    ----------
    lattice : Lattice
        As the search made it, with its pronunciations, and with times that count from the first frame.
    lexicon : Lexicon
        The lexicon of the decoder that made the lattice.
    phone_set : PhoneSet
        The HMMs of the phones.
    emissions : Emissions
        The log-likelihoods of the frames, which may come from another scorer than the search used.
    frame_seconds : float
        The time from one frame to the next.

    Returns
    -------
    ArcPaths
    """
    offsets, phones = phones_of(lattice.pronunciations, lexicon)
    # Words meet at a node only if their phones there give the same tied states, so any neighbour will do.
    before, after = np.full((2, len(lattice.times)), SILENCE)
    before[lattice.targets], after[lattice.sources] = phones[offsets[1:] - 1], phones[offsets[:-1]]
    frames = np.minimum(np.rint(lattice.times / frame_seconds).astype(np.int64), len(emissions.frames))
    starts, lengths = frames[lattice.sources], frames[lattice.targets] - frames[lattice.sources]
    before, after = before[lattice.sources], after[lattice.targets]
    arcs, of_arc = distinct(starts, lengths, lattice.pronunciations - PAUSE, before, after)

    offsets, phones = phones_of(lattice.pronunciations[arcs], lexicon)
    left, right = np.roll(phones, 1), np.roll(phones, -1)
    left[offsets[:-1]], right[offsets[1:] - 1] = before[arcs], after[arcs]
    positions = positions_in_words(offsets)
    first_rows, kinds = distinct(left, phones, right, positions)
    contexts = pack(
        left[first_rows], phones[first_rows], right[first_rows], positions[first_rows], phone_set.states_per_phone
    )
    chains = phone_set.tree.states(contexts)[kinds]
    costs, states = align_chains(emissions, phone_set, chains, offsets, starts[arcs], lengths[arcs])
    return ArcPaths(costs[of_arc], of_arc, offsets_of(lengths[arcs]), states, starts[arcs])


def align_chains(
    emissions: Emissions,
    phone_set: PhoneSet,
    states: np.ndarray,
    offsets: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Align many chains of phones by Viterbi, each to its own frames. Return their costs, and their paths end to end.

    `states` has the shape (phones, states per phone), and chain c has its rows from `offsets[c]` to `offsets[c + 1]`.
    """
    loops, bounds = phone_set.loops.astype(np.float64), offsets * phone_set.states_per_phone
    return _align(emissions, bounds, states.ravel(), starts, offsets_of(lengths), np.log(loops), np.log1p(-loops))


@kernel
def _align(
    emissions: Emissions,
    offsets: np.ndarray,
    chains: np.ndarray,
    starts: np.ndarray,
    path_offsets: np.ndarray,
    log_loops: np.ndarray,
    log_exits: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Align each chain of states to its frames, and return the costs and the states at all those frames."""
    scratch = new_scratch(emissions, np.int64(8))
    costs, paths = np.zeros(len(starts)), np.zeros(path_offsets[-1], np.int32)
    for arc in range(len(starts)):
        chain = chains[offsets[arc] : offsets[arc + 1]]
        path = paths[path_offsets[arc] : path_offsets[arc + 1]]
        spare = len(path) - len(chain)
        if spare < 0:  # the arc that closes a path, which holds no frame
            continue
        # For the i-th state, best[k] is the score of being in it at frame i + k. It cannot be reached earlier.
        best, entered = np.full(spare + 1, -np.inf), np.empty((len(chain), spare + 1), np.bool_)
        best[0] = 0.0
        for i in range(len(chain)):
            state, score = np.int64(chain[i]), -np.inf
            for k in range(spare + 1):
                stayed, arrived = score + log_loops[state], best[k] + log_exits[state]
                entered[i, k] = arrived > stayed
                best[k] = score = max(stayed, arrived) + emission(emissions, scratch, starts[arc] + i + k, state)
        costs[arc] = -best[spare]
        i = len(chain) - 1  # the traceback starts from the last state
        for t in range(len(path) - 1, -1, -1):
            path[t] = chain[i]
            i -= entered[i, t - i] or t == i
    return costs, paths
