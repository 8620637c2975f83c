"""From the search's log of points and links to a lattice whose nodes are the boundaries between words."""

import numpy as np

from asrkit._core.jit import kernel
from asrkit._core.ragged import join
from asrkit.search.workspace import BOUNDARY

RAW_ARC = np.dtype(
    [("source", "i4"), ("target", "i4"), ("rank", "i4"), ("cost", "f8"), ("language", "f4"), ("lexical", "f4")]
)


@kernel
def _within_beam(points: np.ndarray, links: np.ndarray, behind: np.ndarray, beam: float) -> np.ndarray:
    """Which links lie on a path within the beam. `behind` begins as how far each final point trails the best."""
    kept = np.zeros(len(links), np.bool_)
    for i in range(len(links) - 1, -1, -1):
        link = links[i]
        trailing = behind[link.target] + (link.cost - points[link.target].cost)
        if trailing <= beam:
            kept[i] = True
            behind[link.source] = min(behind[link.source], trailing)
    return kept


def word_arcs(
    points: np.ndarray, links: np.ndarray, ends: np.ndarray, final_costs: np.ndarray, beam: float
) -> np.ndarray:
    """Each link that names a word, joined to each boundary that follows from its point."""
    behind = np.full(len(points), np.inf)
    totals = points["cost"][ends] + final_costs
    behind[ends] = totals - totals.min()
    links = links.take(np.flatnonzero(_within_beam(points, links, behind, float(beam))))
    naming, crossing = links[links["rank"] != BOUNDARY], links[links["rank"] == BOUNDARY]
    first, second = join(naming["target"], crossing["source"])
    naming, crossing = naming[first], crossing[second]
    arcs = np.empty(len(first), RAW_ARC)
    arcs["source"], arcs["target"] = naming["source"], crossing["target"]
    arcs["rank"], arcs["language"] = naming["rank"], naming["language"]
    arcs["lexical"] = naming["lexical"] + crossing["lexical"]
    arcs["cost"] = sum(part["cost"] - points["cost"][part["source"]] for part in (naming, crossing))
    return arcs
