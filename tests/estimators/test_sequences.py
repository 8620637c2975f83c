from itertools import product

import numpy as np
import pytest

from asrkit.estimators import lfmmi as sequences
from asrkit.estimators.lfmmi import SequenceLoss, StateBigram, learn_sequences
from asrkit.scorers.layers import Layer

PHONES = np.array([0, 0, 1, 2])


def log_sum_over_paths(bigram, scores, allowed):
    steps = bigram.steps.toarray().astype(float) + bigram.jumps
    return np.log(
        sum(
            bigram.jumps[path[0]] * steps[path[:-1], path[1:]].prod() * np.exp(scores[range(len(path)), path].sum())
            for path in product(*allowed)
        )
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_is_that_of_the_loss_over_every_path(seed, monkeypatch):
    monkeypatch.setattr(sequences, "TOLERANCE_FRAMES", 1)
    rng = np.random.default_rng(seed)
    bigram = StateBigram.of(np.repeat(rng.integers(4, size=12), 2), 4)
    states, scores = rng.integers(4, size=(4, 2)), rng.normal(0, 8, (4, 2, 4))

    def loss(scores, states):
        scores = sequences.SCALE * (scores - sequences.MARGIN * (PHONES[states, None] == PHONES))
        near = [set(states[max(0, t - 1) : t + 2]) for t in range(4)]
        return log_sum_over_paths(bigram, scores, [range(4)] * 4) - log_sum_over_paths(bigram, scores, near)

    found = SequenceLoss(bigram, PHONES).gradient(states, scores.reshape(8, 4).astype(np.float32)).reshape(4, 2, 4)
    for frame, stretch, state in np.ndindex(4, 2, 4):
        nudge = np.zeros((4, 4))
        nudge[frame, state] = 1e-3
        up, down = (loss(scores[:, stretch] + sign * nudge, states[:, stretch]) for sign in (1, -1))
        assert found[frame, stretch, state] == pytest.approx((up - down) / 2e-3 / sequences.SCALE, abs=1e-4)


def test_a_layer_learns_the_states_from_sequences_alone():
    rng = np.random.default_rng(0)
    states = np.repeat(rng.integers(4, size=6000), 12)
    inputs = (np.eye(4)[states] + rng.normal(0, 0.3, (len(states), 4))).astype(np.float32)
    layer = Layer(np.zeros((4, 5), np.float32), np.zeros(5, np.float32))  # the fifth state is never seen
    learn_sequences([layer], inputs, states, np.arange(5), len(states), rate=0.3)
    assert np.mean(layer(inputs).argmax(axis=1) == states) > 0.9


def test_less_than_a_stretch_changes_nothing():
    layer = Layer(np.ones((1, 4), np.float32), np.zeros(4, np.float32))
    learn_sequences([layer], np.ones((9, 1), np.float32), np.zeros(9, int), PHONES, 9, rate=1)
    assert (layer.weights == 1).all()
