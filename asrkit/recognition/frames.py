"""From a lattice to the states and posteriors of its frames.

Each arc is aligned to its HMM states by Viterbi. The posterior of state j at frame t is then the sum of the posteriors
of the arcs that are in j at t, as in the denominator of MMI.
"""

import numpy as np

from asrkit._core.ragged import gather_rows
from asrkit.frame_states import FrameStates, StateMap
from asrkit.gmm.posteriors import Posteriors
from asrkit.hmm.emissions import Emissions
from asrkit.hmm.phone_set import PhoneSet, base_name
from asrkit.lattice import Lattice
from asrkit.lattice.states import align_arcs
from asrkit.model import Model
from asrkit.search import Decoder


def state_map(model: Model | PhoneSet) -> StateMap:
    """Tell which phone each tied state belongs to, and so what each column of a table of scores stands for.

    Parameters
    ----------
    model : Model or PhoneSet
        For the states of `align`, give `model.for_alignment`.

    Returns
    -------
    StateMap

    Examples
    --------
    >>> phones, positions = state_map(PhoneSet.monophones(("AH0", "AH1", "T"), states_per_phone=2))
    >>> phones.tolist(), positions.tolist()
    (['<sil>', '<sil>', 'AH', 'AH', 'T', 'T'], [0, 1, 0, 1, 0, 1])
    """
    phone_set = model.phones if isinstance(model, Model) else model
    tree = phone_set.tree
    names = np.array([base_name(name) for name in phone_set.names])
    positions, pointers = np.zeros(tree.state_count, int), tree.roots.T
    for position, below in enumerate(pointers):
        while len(below):
            positions[~below[below < 0]] = position
            below = tree.children[np.unique(below[below >= 0])].ravel()
    return StateMap(names[tree.phone_of_states], positions)


def frame_states(times: np.ndarray, states: np.ndarray, posteriors: Posteriors, phones: PhoneSet) -> FrameStates:
    """Make the record of some frames. Posteriors of the same state at the same frame are added."""
    from scipy.sparse import csr_array

    weights, shape = posteriors.weights.astype(np.float32), (len(times), phones.state_count)
    return FrameStates(
        times, states, csr_array((weights, (posteriors.frames, posteriors.states)), shape), state_map(phones)
    )


def frames_of_lattice(
    lattice: Lattice, decoder: Decoder, emissions: Emissions, frame_seconds: float, start: float = 0.0
) -> FrameStates:
    """Return the frames that a decoder's lattice spans. The first of the emissions is at `start` seconds."""
    paths = align_arcs(lattice.shifted(-start), decoder.lexicon, decoder.phones, emissions, frame_seconds)
    owners, frames = paths.owners_and_frames()
    weights = np.bincount(paths.of_arc, lattice.posteriors())[owners]
    best = gather_rows(paths.offsets, paths.of_arc[lattice.best_arcs()])[1]
    posteriors = Posteriors(frames - paths.starts.min(), paths.states, weights)
    return frame_states(start + frames[best] * frame_seconds, paths.states[best], posteriors, decoder.phones)
