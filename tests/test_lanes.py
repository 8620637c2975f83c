import numpy as np

from asrkit import lanes
from asrkit.jit import kernel


@kernel
def exp_and_log(negative, positive):
    for row in range(len(negative)):
        lanes.store(negative, row, lanes.exp(lanes.load(negative, row)))
        lanes.store(positive, row, lanes.log(lanes.load(positive, row)))


def test_exp_and_log_agree_with_numpy():
    negative = np.linspace(-59, 0, 50 * lanes.WIDTH, dtype=np.float32).reshape(50, -1)
    positive = np.geomspace(1e-6, 1e6, negative.size, dtype=np.float32).reshape(50, -1)
    exps, logs = negative.copy(), positive.copy()
    exp_and_log(exps, logs)
    np.testing.assert_allclose(exps, np.exp(negative), rtol=2e-5)
    np.testing.assert_allclose(logs, np.log(positive), atol=1e-5)
