"""The HMM states within a lattice's arcs, for scoring them again with another model."""

from typing import NamedTuple

import numpy as np

from asrkit.hmm.context import SILENCE, STATES_PER_PHONE, pack, positions_in_words
from asrkit.hmm.emissions import Emissions, emission, new_scratch
from asrkit.hmm.phone_set import PhoneSet
from asrkit.hmm.state_graph import phones_of
from asrkit.jit import kernel
from asrkit.lattice.lattice import Lattice
from asrkit.lexicon import Lexicon
from asrkit.ragged import offsets_of, row_of_each


class ArcPaths(NamedTuple):
    """The best path through the states of each arc, between the arc's own times."""

    acoustic: np.ndarray
    offsets: np.ndarray
    states: np.ndarray
    """Arc a is in `states[offsets[a] : offsets[a + 1]]`, one for each of its frames."""
    starts: np.ndarray

    def arcs_and_frames(self) -> tuple[np.ndarray, np.ndarray]:
        """Of each of `states`."""
        arcs = row_of_each(self.offsets)
        return arcs, np.arange(len(arcs)) + (self.starts - self.offsets[:-1])[arcs]


def align_arcs(lattice: Lattice, lexicon: Lexicon, phone_set: PhoneSet, emissions: Emissions, frame_seconds: float) -> ArcPaths:
    """For a lattice as the search made it, from the frames that `emissions` scores."""
    offsets, phones = phones_of(lattice.pronunciations, lexicon)
    # The search joins at a node only words whose neighbours there tie alike, so any neighbour will do.
    before, after = np.full((2, len(lattice.times)), SILENCE)
    before[lattice.targets], after[lattice.sources] = phones[offsets[1:] - 1], phones[offsets[:-1]]
    left, right = np.roll(phones, 1), np.roll(phones, -1)
    left[offsets[:-1]], right[offsets[1:] - 1] = before[lattice.sources], after[lattice.targets]
    chains = phone_set.tree.states(pack(left, phones, right, positions_in_words(offsets))).ravel()

    frames = np.minimum(np.rint(lattice.times / frame_seconds).astype(np.int64), len(emissions.frames))
    starts = frames[lattice.sources]
    path_offsets = offsets_of(frames[lattice.targets] - starts)
    loops = phone_set.loops.astype(np.float64)
    acoustic, states = _align(emissions, offsets * STATES_PER_PHONE, chains, starts, path_offsets, np.log(loops), np.log1p(-loops))
    return ArcPaths(acoustic, path_offsets, states, starts)


@kernel
def _align(
    emissions: Emissions, offsets: np.ndarray, chains: np.ndarray, starts: np.ndarray, path_offsets: np.ndarray, log_loops: np.ndarray, log_exits: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    scratch = new_scratch(emissions, np.int64(8))
    costs, paths = np.zeros(len(starts)), np.zeros(path_offsets[-1], np.int32)
    for arc in range(len(starts)):
        chain, path = chains[offsets[arc] : offsets[arc + 1]], paths[path_offsets[arc] : path_offsets[arc + 1]]
        spare = len(path) - len(chain)
        if spare < 0:  # the arc that closes a path, which holds no frame
            continue
        # best[k] is for the state at hand, after k frames more than the fewest that reach it.
        best, entered = np.full(spare + 1, -np.inf), np.empty((len(chain), spare + 1), np.bool_)
        best[0] = 0.0
        for i in range(len(chain)):
            state, score = np.int64(chain[i]), -np.inf
            for k in range(spare + 1):
                stayed, came = score + log_loops[state], best[k] + log_exits[state]
                entered[i, k] = came > stayed
                best[k] = score = max(stayed, came) + emission(emissions, scratch, starts[arc] + i + k, state)
        costs[arc] = -best[spare]
        i = len(chain) - 1
        for t in range(len(path) - 1, -1, -1):
            path[t] = chain[i]
            i -= entered[i, t - i] or t == i
    return costs, paths
