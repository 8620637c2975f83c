"""The HMM states behind a result, frame by frame, and the phone that each state belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array

NO_STATE = -1


class StateMap(NamedTuple):
    """What each tied state stands for. Index either array with the number of a state.

    Attributes
    ----------
    phones : array of str, of shape (states,)
        The phone, or "<sil>" for silence. It has no mark of stress or tone, since such variants may share a state.
    positions : array of int, of shape (states,)
        The state's place in its phone's HMM, counted from 0.
    """

    phones: np.ndarray
    positions: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class FrameStates:
    """The state of each frame, and the posterior of every state. Ask for it with `frames=True`.

    Attributes
    ----------
    times : array of shape (frames,)
        When each frame begins, in seconds. Digital silence at the ends of a segment has no frames, and nor has a
        segment that holds no speech.
    states : array of shape (frames,)
        The tied state on the best path. In alignment it is -1 for speech that has no text.
    sparse_posteriors : scipy.sparse.csr_array of shape (frames, states)
        The numbers of `posteriors`, in far less memory.
    state_map : StateMap
        The phone of each state.
    """

    times: np.ndarray
    states: np.ndarray
    sparse_posteriors: "csr_array"
    state_map: StateMap

    def __len__(self) -> int:
        return len(self.times)

    def __repr__(self) -> str:
        return f"<FrameStates: {len(self):,} frames, {len(self.state_map.phones):,} states>"

    @property
    def posteriors(self) -> np.ndarray:
        """The probability of each state at each frame, with the shape (frames, states).

        A row adds up to 1, or to 0 where the state is -1. Recognition weighs all the paths of the lattice. Alignment
        weighs all the ways to time the phones that it found.
        """
        return self.sparse_posteriors.toarray()

    @property
    def phones(self) -> np.ndarray:
        """The phone of each frame on the best path, or "" where the state is -1."""
        return np.where(self.states == NO_STATE, "", self.state_map.phones[self.states])

    @property
    def phone_posteriors(self) -> dict[str, np.ndarray]:
        """For each phone, its probability at each frame: a phonetic posteriorgram."""
        names, numbers = np.unique(self.state_map.phones, return_inverse=True)
        table = self.sparse_posteriors @ np.eye(len(names), dtype=np.float32)[numbers]
        return dict(zip(names.tolist(), table.T, strict=True))

    def shifted(self, seconds: float) -> "FrameStates":
        """Return the same frames, later by that much."""
        return replace(self, times=self.times + seconds)

    @staticmethod
    def chain(parts: Sequence["FrameStates"]) -> "FrameStates":
        """Join the frames of consecutive segments."""
        from scipy.sparse import vstack

        times, states = np.concatenate([each.times for each in parts]), np.concatenate([each.states for each in parts])
        return FrameStates(times, states, vstack([each.sparse_posteriors for each in parts], "csr"), parts[0].state_map)
