import numpy as np
import pytest
import soxr

from asrkit import AsrkitError
from tests.toys import NOISE, RATE, WORDS, speak

SENTENCES = [["kim", "mask", "sumi", "a", "asu"], ["ku"], ["sumi", "kim", "mask"]]


@pytest.fixture
def samples(rng):
    return np.concatenate(
        [part for words in SENTENCES for part in (speak(words, rng)[0], rng.normal(0, NOISE, 2 * RATE))]
    )


def run(stream, samples, size):
    return [
        result for first in range(0, len(samples), size) for result in stream.feed(samples[first : first + size])
    ] + stream.finish()


@pytest.mark.parametrize("rate", [RATE, 48000])
def test_chunk_size_changes_no_final_result(recognizer, samples, rate):
    samples = soxr.resample(samples, RATE, rate)
    first, *others = (
        [each for each in run(recognizer.stream(rate), samples, size) if each.final] for size in (211, 4000, 10**7)
    )
    assert [each.text.split() for each in first] == SENTENCES
    assert others == [first, first]


def test_partials_lead_to_finals_that_come_soon_after_the_speech(recognizer, samples):
    stream, seen = recognizer.stream(RATE), []
    for first in range(0, len(samples), 800):
        chunk = (samples[first : first + 800] * 32767).astype("<i2").tobytes()
        seen += [(first / RATE, result) for result in stream.feed(chunk)]
    assert not seen[0][1].final and seen[0][1].text.startswith("kim")
    waits = [now - result.words[-1].end for now, result in seen if result.final]
    assert len(waits) == 3 and min(waits) > 0.5 and max(waits) < 1.1
    assert stream.finish() == []
    with pytest.raises(AsrkitError, match="finished"):
        stream.feed(samples)


def test_times_agree_with_offline(recognizer, samples):
    live = [
        word.start for result in run(recognizer.stream(RATE), samples, 4000) if result.final for word in result.words
    ]
    assert live == pytest.approx([word.start for word in recognizer.transcribe(samples, RATE).words], abs=0.04)


def test_speech_without_a_long_pause_is_still_cut_up(recognizer, rng):
    said = rng.choice(WORDS, 160).tolist()
    finals = [each for each in run(recognizer.stream(RATE), speak(said, rng)[0], RATE) if each.final]
    assert max(each.end - each.start for each in finals) <= 30.2
    assert " ".join(each.text for each in finals).split() == said


def test_silence_and_noise_give_nothing(recognizer, rng):
    assert run(recognizer.stream(RATE), np.append(np.zeros(RATE), rng.normal(0, 0.1, 3 * RATE)), 1000) == []
