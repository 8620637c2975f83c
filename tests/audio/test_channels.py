from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import fftconvolve

from asrkit.audio import as_samples, read_audio, separate_channels, separate_channels_of

SAMPLES = Path(__file__).parents[2] / "sample_audio"
A, B, C = (read_audio(SAMPLES / f"{name}.wav", 16000) for name in ("train", "weather", "window"))


def side_by_side(*channels):
    length = max(map(len, channels))
    return np.column_stack([np.pad(channel, (0, length - len(channel))) for channel in channels])


def after(seconds, samples):
    return np.r_[np.zeros(round(seconds * 16000)), samples]


def hiss(seconds, level):
    return np.random.default_rng(0).normal(0, level, round(seconds * 16000))


def slam():
    return hiss(1, 0.3) * np.exp(-np.arange(16000) / 2000)


def in_a_room(samples, seed):
    response = np.random.default_rng(seed).normal(0, 0.05, 9600) * np.logspace(0, -3, 9600)
    return fftconvolve(samples, np.r_[np.zeros(100 * seed), 1, response]) / 3


def with_crosstalk(sound):
    return sound + 0.15 * np.roll(sound[:, ::-1], 50, axis=0)


ONE_SOURCE = {
    "mono": lambda: A,
    "a copy": lambda: side_by_side(A, A),
    "reversed, late and quiet": lambda: side_by_side(A, after(0.05, -0.05 * A)),
    "spaced microphones": lambda: side_by_side(in_a_room(np.r_[A, B], 1), in_a_room(np.r_[A, B], 2)),
    "one silent": lambda: side_by_side(0 * A, A),
    "one noise": lambda: side_by_side(A, hiss(3, 0.05)),
    "one only a slam": lambda: side_by_side(A, after(1, slam())),
    "a bump against one": lambda: side_by_side(np.r_[A, after(1, B)], np.r_[A, slam(), B]),
    "one drops out": lambda: side_by_side(np.r_[A, B, C, B, C], A),
    "too short to tell": lambda: side_by_side(A, B)[:100],
    "empty": lambda: np.zeros((0, 2)),
}
TWO_SOURCES = {
    "at once": lambda: side_by_side(A, B),
    "at once, one quiet": lambda: side_by_side(A, B / 30),
    "in turn": lambda: side_by_side(A, after(3, B)),
    "in turn, with crosstalk": lambda: with_crosstalk(side_by_side(A, after(3, B))),
    "the second after minutes": lambda: with_crosstalk(side_by_side(np.tile(np.r_[A, C], 22), after(122, B))),
}


@pytest.mark.parametrize("name", ONE_SOURCE)
def test_one_source_is_mixed(name):
    assert separate_channels_of(ONE_SOURCE[name](), 16000) == ()


@pytest.mark.parametrize("name", TWO_SOURCES)
def test_two_speakers_are_kept_apart(name):
    assert separate_channels_of(TWO_SOURCES[name](), 16000) == (1, 2)


def test_copies_and_empty_channels_are_dropped():
    assert separate_channels_of(side_by_side(0 * A, A / 2, B, A, hiss(3, 0.01), C), 16000) == (3, 4, 6)


@pytest.mark.parametrize("container", ["WAV", "MP3", "OGG"])
def test_files_and_their_spans(tmp_path, container):
    soundfile.write(path := tmp_path / "a", side_by_side(np.r_[A, B], np.r_[A / 2, C]), 16000, format=container)
    assert separate_channels(path, 0, 2.9) == ()
    assert separate_channels(path, 2.9) == (1, 2)


def test_real_speakers(corpora):
    paths = sorted(corpora.glob("librispeech-sample/*/*/*.flac"))[::5][:8]
    voices = [read_audio(path, 16000)[:96000] for path in paths]
    assert len(voices) > 2
    for one, other in zip(voices, voices[1:], strict=False):
        assert separate_channels_of(side_by_side(one, other), 16000) == (1, 2)
        assert separate_channels_of(side_by_side(in_a_room(one, 1), in_a_room(one, 2)), 16000) == ()


def test_a_channel_of_an_array():
    assert np.array_equal(as_samples(side_by_side(A, B), 16000, 16000, channel=2)[: len(B)], B)
