"""A search that can be asked, while the speech goes on, what it has found so far."""

import numpy as np

from asrkit.lattice import Lattice
from asrkit.search.decoder import Search
from asrkit.search.workspace import BOUNDARY


class OnlineSearch(Search):
    """The search of a stream. Its methods leave it as it is, so more frames may follow."""

    def best_tokens(self, width: float) -> np.ndarray:
        """Return the tokens that cost at most this much more than the best one, which comes first."""
        costs = self.tokens["cost"] + self.tokens["look_ahead"]
        near = np.flatnonzero(costs <= costs.min(initial=np.inf) + width)
        return self.tokens[near[np.argsort(costs[near], kind="stable")]]

    def so_far(self, width: float = 0.0) -> Lattice:
        """Trace back the words that the tokens have finished.

        Parameters
        ----------
        width : float
            The tokens that cost at most this much more than the best one are traced. With 0, there is one path.

        Returns
        -------
        Lattice
            Later frames may overturn its best path. Each path ends with an arc that has no word, whose language cost
            stands for all that has happened since its last word.
        """
        tokens, status = self.best_tokens(width), self._work.status[0]
        if not len(tokens):
            return self._lattice(np.zeros(1, int), np.zeros(1), 0.0, complete=False)
        boundaries = self._boundaries(tokens["backpointer"])
        # Until the best token has finished something, it has no arc that could stand against those of its rivals.
        has_arcs = self._work.backpointers["frame"][boundaries[0]] > 0
        ends, best = np.unique(boundaries if has_arcs else boundaries[:1], return_index=True)
        rest = (
            tokens["cost"][best] + tokens["look_ahead"][best] + status["offset"] - self._work.backpointers["cost"][ends]
        )
        return self._lattice(ends, rest, width, complete=False)

    def _boundaries(self, backpointers: np.ndarray) -> np.ndarray:
        """Return each back-pointer if it is a boundary, or else the boundary from which its best link comes."""
        status = self._work.status[0]
        links, boundaries = self._work.links[: status["links"]], np.arange(status["backpointers"])
        links = links[np.flatnonzero(np.isin(links["target"], backpointers, kind="table"))]
        links = links[
            np.argsort(-links["cost"], kind="stable")
        ]  # Of several links, the last one that is written stays.
        boundaries[links["target"]] = np.where(links["rank"] == BOUNDARY, links["target"], links["source"])
        return boundaries[backpointers]
