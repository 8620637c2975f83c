import numpy as np
import pytest

import asrkit
from asrkit.recognition.own_scores import resampled
from tests.toys import RATE, WORDS, speak

SAID = ["kim", "a", "mask", "sumi", "ku", "mask", "asu"]


def scores_of(recognizer, words, rng):
    samples, spans = speak(words, rng)
    return recognizer.model.scorer.log_likelihoods(recognizer.features(samples, RATE)), spans


def times(result):
    return [(word.start, word.end) for word in result.words]


@pytest.mark.parametrize("step", [None, 0.005, 0.01, 0.02, 0.025, 0.04])
def test_words_and_times_at_any_rate(recognizer, rng, step):
    scores, spans = scores_of(recognizer, SAID, rng)
    stride = (step or 0.01) / 0.01
    scores = scores[np.arange(stride / 2, len(scores), stride).astype(int)]
    decoded = recognizer.decode_scores(scores, frame_seconds=step, frames=True)
    aligned = recognizer.align_scores(scores, " ".join(SAID), frame_seconds=step, frames=True)
    for result in decoded, aligned:
        assert result.text == " ".join(SAID)
        np.testing.assert_allclose(times(result), spans, atol=0.07)
        assert result.end == pytest.approx(len(scores) * (step or 0.01), abs=0.011)
    assert np.mean(decoded.frames.phones == aligned.frames.phones) > 0.95


def test_long_scores_are_aligned(recognizer, rng):
    words = rng.choice(WORDS, 150).tolist()
    scores, spans = scores_of(recognizer, words, rng)
    np.testing.assert_allclose(times(recognizer.align_scores(scores[1::2], " ".join(words), 0.02)), spans, atol=0.07)


def test_a_forgotten_rate_is_refused_if_it_shows(recognizer, rng):
    scores = scores_of(recognizer, SAID, rng)[0][::3]
    with pytest.raises(asrkit.UsageError, match="Give their frame_seconds"):
        recognizer.decode_scores(scores)
    with pytest.raises(asrkit.UsageError, match="Give their frame_seconds"):
        recognizer.align_scores(scores, " ".join(SAID))


@pytest.mark.parametrize("new, old", [(1, 2), (2, 1), (2, 5), (3, 2), (4, 3)])
def test_resampling_averages_over_time(rng, new, old):
    scores = rng.normal(size=(12, 3))
    expected = np.repeat(scores, old, axis=0).reshape(-1, new, 3).mean(axis=1)
    np.testing.assert_allclose(resampled(scores, new / old), expected, atol=1e-12)


def test_bad_scores(recognizer):
    zeros = np.zeros((40, recognizer.model.phones.state_count))
    for scores, step, message in [(zeros.T, None, "shape"), (zeros * np.nan, None, "NaN"), (zeros, 20, "0.2 s")]:
        with pytest.raises(asrkit.AsrkitError, match=message):
            recognizer.decode_scores(scores, step)
    assert recognizer.decode_scores(zeros[:0], 0.02, frames=True).words == ()
    with pytest.raises(asrkit.AsrkitError, match="no speech"):
        recognizer.align_scores(zeros[:0], "kim", 0.02)
