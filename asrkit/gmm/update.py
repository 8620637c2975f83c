"""The M step of Baum-Welch for a GMM, and growing its mixtures by splitting.

From the statistics of each Gaussian (Rabiner, 1989, equations 52 to 54):

    w = Σγ / (Σγ of its whole state),    μ = Σγx / Σγ,    σ² = (Σγ(x − μ)² + τ σ_s²) / (Σγ + τ)

Plain maximum likelihood has τ = 0. Here each variance is drawn towards σ_s², the mean variance of its state, which
lets a Gaussian do with few frames.
"""

import numpy as np

from asrkit._core.ragged import offsets_by_row
from asrkit.gmm.scorer import MixtureScorer
from asrkit.gmm.statistics import GmmStatistics

FEWEST_FRAMES = 5.0
"""A Gaussian with fewer is dropped, or left as it is if its state has no other."""
FRAMES_PER_NEW_GAUSSIAN = 20.0
VARIANCE_PRIOR_FRAMES = 20.0
"""τ above."""
VARIANCE_FLOOR = 0.02
"""As a share of the mean variance of all Gaussians."""
_LEAST_VARIANCE = 1e-4


def sum_by_state(gmm: MixtureScorer, values: np.ndarray) -> np.ndarray:
    return np.add.reduceat(values, gmm.offsets[:-1])


def regrouped(states: np.ndarray, masses: np.ndarray, means: np.ndarray, variances: np.ndarray) -> MixtureScorer:
    """Make a scorer from Gaussians that are sorted by state. Their masses are scaled to sum to 1 in each state."""
    weights = masses / np.bincount(states, masses)[states]
    offsets = offsets_by_row(states, int(states[-1]) + 1)
    return MixtureScorer(offsets, *(part.astype(np.float32) for part in (weights, means, variances)))


def floored(variances: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Raise variances to the floor, without which a Gaussian could collapse onto a few frames."""
    typical = counts @ variances / max(counts.sum(), 1e-10)
    return np.maximum(variances, np.maximum(VARIANCE_FLOOR * typical, _LEAST_VARIANCE))


def update(gmm: MixtureScorer, statistics: GmmStatistics) -> MixtureScorer:
    """Return the GMM that the equations above give."""
    counts = np.maximum(statistics.counts, 1e-10)
    means = statistics.sums / counts[:, None]
    scatter = statistics.squares - statistics.sums * means
    overall = scatter.sum(axis=0) / counts.sum()
    prior = VARIANCE_PRIOR_FRAMES
    of_state = (sum_by_state(gmm, scatter) + prior * overall) / (sum_by_state(gmm, counts) + prior)[:, None]
    variances = floored((scatter + prior * of_state[gmm.state_of]) / (counts + prior)[:, None], counts)

    seen = counts >= FEWEST_FRAMES
    means[~seen], variances[~seen] = gmm.means[~seen], gmm.variances[~seen]
    kept = seen.copy()
    kept[np.lexsort((-counts, gmm.state_of))[gmm.offsets[:-1]]] = True  # every state keeps its most used Gaussian
    return regrouped(gmm.state_of[kept], counts[kept], means[kept], variances[kept])


def split(gmm: MixtureScorer, state_counts: np.ndarray, target: int) -> MixtureScorer:
    """Grow towards `target` Gaussians by splitting each state's heaviest ones, each at most once."""
    sizes = np.diff(gmm.offsets)
    wanted = _allot(state_counts, target)
    order = np.lexsort((-gmm.weights, gmm.state_of))
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order)) - gmm.offsets[gmm.state_of]
    halved = rank < (wanted - sizes)[gmm.state_of]

    parents = np.repeat(np.arange(len(halved)), 1 + halved)
    signs = np.random.default_rng(len(halved)).integers(0, 2, gmm.means.shape, np.int8) * 2 - 1
    nudges = 0.2 * np.sqrt(gmm.variances) * signs * halved[:, None]
    sides = np.where(np.diff(parents, prepend=-1), 1, -1).astype(np.float32)
    means = gmm.means[parents] + sides[:, None] * nudges[parents]
    return regrouped(gmm.state_of[parents], (gmm.weights / (1 + halved))[parents], means, gmm.variances[parents])


def _allot(state_counts: np.ndarray, target: int) -> np.ndarray:
    """Give each state Gaussians in proportion to a power of its frames, but no more than those frames can train."""
    shares, most = state_counts**0.3, np.maximum(1, state_counts // FRAMES_PER_NEW_GAUSSIAN)
    low, high = 0.0, float(target)
    for _ in range(40):
        middle = (low + high) / 2
        if np.clip(np.round(middle * shares), 1, most).sum() > target:
            high = middle
        else:
            low = middle
    return np.clip(np.round(low * shares), 1, most)
