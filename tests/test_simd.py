import numpy as np

from asrkit._core import simd
from asrkit._core.jit import kernel


@kernel
def exp_and_log(negative, positive):
    for row in range(len(negative)):
        simd.store(negative, row, simd.exp(simd.load(negative, row)))
        simd.store(positive, row, simd.log(simd.load(positive, row)))


def test_exp_and_log_agree_with_numpy():
    negative = np.linspace(-59, 0, 50 * simd.WIDTH, dtype=np.float32).reshape(50, -1)
    positive = np.geomspace(1e-6, 1e6, negative.size, dtype=np.float32).reshape(50, -1)
    exps, logs = negative.copy(), positive.copy()
    exp_and_log(exps, logs)
    np.testing.assert_allclose(exps, np.exp(negative), rtol=2e-5)
    np.testing.assert_allclose(logs, np.log(positive), atol=1e-5)
