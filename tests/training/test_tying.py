import numpy as np
import pytest

from asrkit.gmm.scorer import MixtureScorer
from asrkit.gmm.statistics import GmmStatistics
from asrkit.hmm.context import INTERNAL, pack
from asrkit.training.mmi import MmiStatistics, extended_baum_welch
from asrkit.training.tying import ContextStatistics, grow_tree

NAMES = ("<sil>", "a", "b", "c", "d", "e")


def test_the_tree_finds_the_contexts_that_matter_and_extends_them_to_unseen_ones():
    """b, c and d sound alike, and colour the first state of a following a. d never precedes it in training."""
    left, centre, right = np.indices((6, 6, 6)).reshape(3, -1)[:, np.indices((6, 6, 6))[1].ravel() > 0]
    contexts = pack(left, centre, right, INTERNAL, 3)
    means = np.array([0, 0, 10, 10.2, 10.1, -9])[centre, None] + np.zeros(3)
    coloured = (centre == 1) & np.isin(left, (2, 3, 4))
    means[coloured, 0] += 3
    seen = ~((centre == 1) & (left == 4))
    moments = 100 * np.stack([np.ones_like(means), means, means**2 + 1], axis=-1)
    tree = grow_tree(ContextStatistics(contexts[seen].ravel(), moments[seen].reshape(-1, 3)), NAMES, 100)
    assert tree.state_count == 3 * len(NAMES) + 1
    states = tree.states(contexts)[:, 0]
    assert len(set(states[coloured])) == len(set(states[(centre == 1) & ~coloured])) == 1
    assert len(set(states[centre == 1])) == 2


@pytest.mark.parametrize("seed", range(5))
def test_extended_baum_welch_moves_towards_the_right_frames_and_stays_positive(seed):
    rng = np.random.default_rng(seed)
    gmm = MixtureScorer.single(rng.normal(size=(1, 3)), rng.uniform(0.5, 2, (1, 3)))
    right, wrong = rng.normal(1, 0.3, (rng.integers(1, 300), 3)), rng.normal(-1, 3, (rng.integers(1, 300), 3))
    parts = (
        GmmStatistics(np.array([float(len(each))]), each.sum(0)[None], (each**2).sum(0)[None], 0.0)
        for each in (right, wrong)
    )
    updated = extended_baum_welch(gmm, MmiStatistics(*parts, 0.0))
    before, after = (each.log_likelihoods(right).sum() - each.log_likelihoods(wrong).sum() for each in (gmm, updated))
    assert after > before
