from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from asrkit.audio import read_audio
from asrkit.features.voice_activity import VoiceActivity, moving_average, quantile


@pytest.mark.parametrize("rate", [8000, 16000])
def test_a_part_is_voiced_where_the_whole_is(rate):
    activity = VoiceActivity.of(read_audio(Path(__file__).parents[2] / "sample_audio/weather.wav", rate), rate)
    whole = activity.voiced(slice(None))
    assert 0.2 < whole.mean() < 0.9
    for frames in slice(0, 3), slice(2, 60), slice(70, 71), slice(90, 150), slice(140, 10_000), slice(9, 9):
        assert_array_equal(activity.voiced(frames), whole[frames])


@pytest.mark.parametrize("shape", [(5,), (40,), (40, 3)])
def test_moving_averages_and_quantiles_are_numpys(rng, shape):
    values = rng.normal(1000, 1, shape).astype(np.float32)
    expected = [values[first : first + 5].mean(axis=0, dtype=float) for first in range(len(values) - 4)]
    assert_allclose(moving_average(values, 5), expected)
    for share in 0, 0.1, 1:
        assert quantile(values.ravel(), share) == np.quantile(values, share, method="nearest")
