import numpy as np
import pytest

from asrkit.audio import as_samples
from asrkit.errors import AsrkitError


@pytest.mark.parametrize(
    ("dtype", "scale", "zero"),
    [("i1", 2**7, 0), ("u1", 2**7, 128), ("i2", 2**15, 0), (">i2", 2**15, 0), ("i4", 2**31, 0)]
    + [("i8", 2**15, 0), ("f2", 1, 0), ("f4", 1, 0), ("f8", 1, 0)],
)
def test_every_type_gives_the_same_signal(sweep, dtype, scale, zero):
    array = (sweep(8000) * scale + zero).astype(dtype)
    for shaped in (array, np.column_stack([array, array])):
        samples = as_samples(shaped, 8000, 16000)
        assert samples.dtype == np.float32
        assert np.allclose(samples[200:-200], sweep(16000)[200:-200], atol=0.02)


def test_offsets_of_opposite_sign_are_not_opposite_polarity(sweep):
    quiet = sweep(16000) / 30
    assert np.allclose(as_samples(np.column_stack([quiet + 0.2, quiet - 0.2]), 16000, 16000), quiet, atol=1e-6)


def test_an_empty_array():
    assert as_samples([], 8000, 16000).shape == (0,)


@pytest.mark.parametrize(
    ("array", "rate", "cause"),
    [
        ([0, np.nan], 16000, "NaN"),
        ([1e300], 16000, "too large"),
        (np.zeros((2, 16000)), 16000, "transpose"),
        (np.zeros((2, 2, 2)), 16000, "shape"),
        (["a"], 16000, "real numbers"),
        ([0.0], 16, "16 Hz"),
    ],
)
def test_mistakes_are_named(array, rate, cause):
    with pytest.raises(AsrkitError, match=cause):
        as_samples(array, rate, 16000)
