"""State posteriors, also called occupancies: the probability γ that a frame is in a state."""

from typing import NamedTuple

import numpy as np


class Posteriors(NamedTuple):
    """A sparse (frames, states) matrix, as three arrays of one length."""

    frames: np.ndarray
    states: np.ndarray
    weights: np.ndarray

    def select(self, which: np.ndarray | slice) -> "Posteriors":
        return Posteriors(self.frames[which], self.states[which], self.weights[which])

    def order_by_state(self) -> np.ndarray:
        narrow = self.states.astype(np.min_scalar_type(self.states.max(initial=0)))  # for a radix sort
        return np.argsort(narrow, kind="stable")

    def by_state(self) -> "Posteriors":
        """Sort by state, which is the order in which a GMM takes them fastest."""
        return self.select(self.order_by_state()) if (np.diff(self.states) < 0).any() else self

    def sums(self, values: np.ndarray, state_count: int) -> np.ndarray:
        """Return, for each state, the weighted sum of its frames' rows of `values`."""
        from scipy.sparse import coo_array

        matrix = coo_array((self.weights, (self.states, self.frames)), (state_count, len(values)))
        return (matrix @ values).astype(np.float64)

    def counts(self, state_count: int) -> np.ndarray:
        return np.bincount(self.states, self.weights, state_count)
