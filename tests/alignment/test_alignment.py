import numpy as np
import pytest

from asrkit import AsrkitError
from tests.toys import RATE, WORDS, speak


def times(result):
    return np.array([(word.start, word.end) for word in result.words], float)


def test_tokens_keep_their_spelling_and_get_phones(recognizer, rng):
    samples, spans = speak(["kim", "mask", "sumi", "kimask"], rng)
    result = recognizer.align(samples, "“Kim,” — MASK-sumi [laughs] kimask!", RATE)
    assert result.text == "“Kim,” — MASK-sumi [laughs] kimask!"
    assert ["".join(phone.phone for phone in word.phones) for word in result.words] == [
        "kim",
        "",
        "masksumi",
        "",
        "kimask",
    ]
    nothing = (np.nan, np.nan)
    np.testing.assert_allclose(
        times(result), [spans[0], nothing, (spans[1][0], spans[2][1]), nothing, spans[3]], atol=0.05
    )
    assert result.gaps == ()
    assert all(
        0 < phone.end_uncertainty < 0.05 and phone.score is not None for word in result.words for phone in word.phones
    )


def test_framing_adds_no_constant_offset(recognizer, rng):
    """A word may come out a little wide, but its middle must not move."""
    said = rng.choice(WORDS, 50).tolist()
    samples, spans = speak(said, rng)
    assert abs((times(recognizer.align(samples, " ".join(said), RATE)) - spans).mean()) < 0.005


@pytest.mark.parametrize("count", [24, 400], ids=["short", "long"])
def test_missing_and_extra_text(recognizer, rng, count):
    said = rng.choice(WORDS[:3], count).tolist()
    said[8:14] = ["usiuk", "kukus", "isasu", "umaki", "sikau", "usiuk"]
    samples, spans = speak(said, rng)
    written = [*said[:8], *said[14:-5], *["amisa"] * 11, *said[-5:]]
    result = recognizer.align(samples, " ".join(written), RATE)
    np.testing.assert_allclose(
        times(result), [*spans[:8], *spans[14:-5], *[(np.nan, np.nan)] * 11, *spans[-5:]], atol=0.1
    )
    np.testing.assert_allclose(result.gaps, [(spans[8][0], spans[13][1])], atol=0.3)


def test_minutes_of_other_speech_around_the_text(recognizer, rng):
    said, other = rng.choice(WORDS[:3], 30).tolist(), rng.choice(["usiuk", "kukus", "asu"], 130).tolist()
    samples, spans = speak([*other, *said, *other], rng)
    result = recognizer.align(samples, " ".join(said), RATE)
    np.testing.assert_allclose(times(result), spans[130:160], atol=0.1)
    assert sum(end - start for start, end in result.gaps) > 0.8 * (
        len(samples) / RATE - (spans[160][0] - spans[130][0])
    )


def test_a_passage_read_twice(recognizer, rng):
    said = ["kim", "mask", "sumi", "asu", "ku", "mask"]
    result = recognizer.align(speak([*said[:4], *said], rng)[0], " ".join(said), RATE)
    assert np.ptp(times(result), axis=1).max() < 0.65 and len(result.gaps) == 1, result.gaps


def test_a_wrong_word_scores_worst(recognizer, rng):
    result = recognizer.align(speak(["kim", "mask", "ku", "sumi"], rng)[0], "kim mask ki sumi", RATE)
    assert np.argmin([-np.inf if word.score is None else word.score for word in result.words]) == 2


def test_failures_say_why(recognizer, rng):
    with pytest.raises(AsrkitError, match="no word of the text can be pronounced"):
        recognizer.align(speak(WORDS, rng)[0], "привет мир", RATE)
    with pytest.raises(AsrkitError, match="no speech"):
        recognizer.align(np.zeros(RATE), "kim", RATE)
    with pytest.raises(AsrkitError, match="not heard"):
        recognizer.align(speak(["ku"], rng)[0], "sasimisasimisasimisasimisasimi", RATE)
