"""Nothing loud may hide quiet speech, and noise alone gives no words. These use the bundled model and real audio."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

import asrkit
from asrkit.audio import read_audio
from asrkit.features.gain_control import levelled
from asrkit.features.non_speech import NoiseDetector
from asrkit.features.voice_activity import VoiceActivity
from tests.noises import RATE, added, hum, knock

SAMPLES = {each.id: each for each in asrkit.read_corpus(Path(__file__).parents[2] / "sample_audio")}
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def bundled():
    return asrkit.load()


def speech(name, peak, rng):
    """With a second of room noise before it."""
    samples = SAMPLES[name].load(RATE)
    samples = np.append(np.zeros(RATE), samples / np.abs(samples).max())
    return peak * (samples + rng.normal(0, 1e-3, len(samples)))


def is_noise(samples):
    return NoiseDetector.of(VoiceActivity.of(samples, RATE)).are_noise([(0, len(samples) / RATE)])[0]


def streamed(recognizer, samples):
    stream = recognizer.stream(RATE)
    return " ".join(each.text for each in [*stream.feed(samples), *stream.finish()] if each.final)


@pytest.mark.parametrize(
    ("seconds", "highest", "starts"),
    [(0.05, 7900, [0.5]), (0.003, 7900, np.arange(0.2, 3, 0.6)), (0.7, 2500, [0.1]), (0.4, 300, [0.1])],
    ids=["knock", "clicks", "door", "thud"],
)
def test_a_loud_noise_does_not_hide_quiet_speech(bundled, rng, seconds, highest, starts):
    samples = added(speech("weather", 0.02, rng), knock(rng, seconds, highest), *starts)
    for heard in bundled.transcribe(samples, RATE).text, streamed(bundled, samples):
        assert "raining when we left the house this morning" in heard
    assert all(word.phones for word in bundled.align(samples, SAMPLES["weather"].text, RATE).words)


@pytest.mark.parametrize("decibels", [20, 35])
def test_a_loud_speaker_does_not_hide_a_quiet_one(bundled, rng, decibels):
    loud, quiet = speech("train", 1, rng), speech("weather", 10 ** (-decibels / 20), rng)
    samples = np.concatenate([loud, quiet[RATE // 2 :], loud])
    for heard in bundled.transcribe(samples, RATE).text, streamed(bundled, samples):
        assert "left the house this morning" in heard and heard.count("next train") == 2


def test_one_quiet_utterance_of_a_speaker_is_not_lost_among_loud_ones(bundled, rng, tmp_path):
    for number, (name, peak) in enumerate([("train", 0.9), ("weather", 0.01), ("window", 0.9)]):
        soundfile.write(tmp_path / f"{number}.wav", speech(name, peak, rng), RATE, "FLOAT")
    corpus = [asrkit.Utterance(path.stem, path, "one speaker") for path in sorted(tmp_path.iterdir())]
    assert "left the house this morning" in list(bundled.transcribe_corpus(corpus))[1].text


def test_gain_control_leaves_ordinary_speech_alone_and_finds_no_hum_in_it(corpora):
    for utterance in asrkit.read_corpus(corpora / "librispeech-sample"):
        samples = utterance.load(RATE)
        assert levelled(samples, RATE).samples is samples and not is_noise(samples)


def test_speech_is_heard_after_a_long_hum_and_over_it(bundled, rng):
    samples = added(0.03 * hum(100, 8, 16), speech("weather", 0.3, rng), 11.5)
    assert "left the house this morning" in bundled.transcribe(samples, RATE).text
    samples = np.concatenate([0.5 * hum(220, 5, 12), speech("weather", 0.05, rng)])
    assert bundled.transcribe(samples, RATE).text.endswith("left the house this morning")


def test_single_words_are_not_taken_for_hum_or_thuds(corpora):
    clips = sorted((corpora / "fsdd").rglob("*.wav"))[3::10]
    assert not [clip.name for clip in clips if is_noise(read_audio(clip, RATE))]


@pytest.mark.parametrize(("pitch", "harmonics"), [(50, 20), (100, 8), (120, 24), (220, 1), (220, 5)])
@pytest.mark.parametrize("swelling", [False, True])
def test_hum_gives_no_words(bundled, rng, pitch, harmonics, swelling):
    sound = hum(pitch, harmonics) * (np.hanning(2 * RATE) if swelling else 1)
    samples = added(rng.normal(0, 1e-3, 3 * RATE), 0.3 * sound, 0.5)
    assert bundled.transcribe(samples, RATE).text == streamed(bundled, samples) == ""


@pytest.mark.parametrize("highest", [100, 200, 400, 800])
@pytest.mark.parametrize("seconds", [0.2, 0.7])
def test_thuds_give_no_words(bundled, rng, highest, seconds):
    samples = added(rng.normal(0, 1e-3, 3 * RATE), 0.5 * knock(rng, seconds, highest), 0.4, 1.1, 1.9)
    assert bundled.transcribe(samples, RATE).text == streamed(bundled, samples) == ""
