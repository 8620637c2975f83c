"""Traceback: from the search's table of back-pointers to the arcs of a word lattice.

The table alternates between word ends and boundaries (see `workspace.py`). A lattice needs only the boundaries
as its nodes, so each link into a word end is merged with each link out of it, which gives an arc for one word.
Most links belong to paths that the beam later dropped, and one backward pass removes those first.
"""

import numpy as np

from asrkit._core.jit import kernel
from asrkit._core.ragged import join
from asrkit.search.workspace import BOUNDARY

RAW_ARC = np.dtype(
    [("source", "i4"), ("target", "i4"), ("rank", "i4"), ("cost", "f8"), ("language", "f4"), ("lexical", "f4")]
)


@kernel
def _links_within_beam(backpointers: np.ndarray, links: np.ndarray, excess: np.ndarray, beam: float) -> np.ndarray:
    """Mark the links that lie on a path whose cost is within the beam of the best path's.

    `excess` is how much more than the best path it costs to go through each back-pointer. It is given for the final
    ones, is infinite for the others, and is filled in from the end backwards.
    """
    kept = np.zeros(len(links), np.bool_)
    for i in range(len(links) - 1, -1, -1):
        link = links[i]
        link_excess = excess[link.target] + (link.cost - backpointers[link.target].cost)
        if link_excess <= beam:
            kept[i] = True
            excess[link.source] = min(excess[link.source], link_excess)
    return kept


def word_arcs(
    backpointers: np.ndarray, links: np.ndarray, ends: np.ndarray, final_costs: np.ndarray, beam: float
) -> np.ndarray:
    """Return an arc for each word on a path to one of the back-pointers `ends` that is within the beam."""
    excess = np.full(len(backpointers), np.inf)
    totals = backpointers["cost"][ends] + final_costs
    excess[ends] = totals - totals.min()
    links = links.take(np.flatnonzero(_links_within_beam(backpointers, links, excess, float(beam))))
    word_ends, boundaries = links[links["rank"] != BOUNDARY], links[links["rank"] == BOUNDARY]
    first, second = join(word_ends["target"], boundaries["source"])
    word_ends, boundaries = word_ends[first], boundaries[second]
    arcs = np.empty(len(first), RAW_ARC)
    arcs["source"], arcs["target"] = word_ends["source"], boundaries["target"]
    arcs["rank"], arcs["language"] = word_ends["rank"], word_ends["language"]
    arcs["lexical"] = word_ends["lexical"] + boundaries["lexical"]
    arcs["cost"] = sum(part["cost"] - backpointers["cost"][part["source"]] for part in (word_ends, boundaries))
    return arcs
