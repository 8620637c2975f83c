"""Standard input with two channels, heard by a stand-in for the recogniser that reports each burst of sound."""

import io
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from asrkit.audio import read_audio
from asrkit.cli.live import streamed
from asrkit.corpus import Problem
from asrkit.transcript import Transcript, Word

A, B = (read_audio(Path(__file__).parents[2] / f"sample_audio/{name}.wav", 16000) for name in ("train", "weather"))


class Bursts:
    """A stream whose one word spans all sound up to a second of silence."""

    def __init__(self, sample_rate):
        self.heard, self.loud = 0, []

    def feed(self, chunk):
        self.loud += (self.heard + np.flatnonzero(np.abs(chunk) > 1e-3)).tolist()
        self.heard += len(chunk)
        return self.finish() if self.loud and self.heard - self.loud[-1] > 16000 else []

    def finish(self):
        loud, self.loud = np.divide(self.loud, 16000), []
        return [Transcript("", (Word("burst", loud[0], loud[-1]),), loud[0], self.heard / 16000)] if len(loud) else []


@pytest.fixture
def listen(monkeypatch):
    def run(*turns, channel=None, last=0.0):
        """Each turn is a start in seconds, samples, and their gain on each channel."""
        sound = np.zeros((16000 * 20, len(turns[0][2])))
        for start, samples, gains in turns:
            sound[start * 16000 :][: len(samples)] += np.outer(samples, gains)
        sound[-1] = last
        soundfile.write(file := io.BytesIO(), sound, 16000, "FLOAT", format="WAV")
        monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=io.BytesIO(file.getvalue())))
        recognizer = SimpleNamespace(model=SimpleNamespace(sample_rate=16000), stream=Bursts)
        results = streamed(recognizer, None, channel, [])
        return (
            each.reason
            if isinstance(each, Problem)
            else (each.channel, each.words[0].channel, round(each.words[0].start))
            for each in results
        )

    return run


def test_people_who_speak_at_once_are_heard_apart(listen):
    assert sorted(listen((5, A, [1, 0]), (5, B, [0, 1]))) == [(1, 1, 5), (2, 2, 5)]


def test_a_late_second_speaker_repeats_and_loses_nothing(listen):
    turns = (1, A, [1, 0]), (7, B, [0, 1]), (13, A, [1, 0])
    assert list(listen(*turns)) == [(1, None, 1), (2, 2, 7), (1, 1, 13)]


def test_a_third_speaker_gets_a_stream_too(listen):
    turns = (1, A, [1, 0, 0]), (1, B, [0, 1, 0]), (12, B, [0, 0, 1])
    assert sorted(listen(*turns)) == [(1, 1, 1), (2, 2, 1), (3, 3, 12)]


def test_stereo_of_one_source_is_heard_once(listen):
    assert list(listen((1, A, [1, -0.5]), (7, B, [1, -0.5]))) == [(None, None, 1), (None, None, 7)]


def test_a_chosen_channel_is_the_only_one(listen):
    assert list(listen((1, A, [1, 0]), (7, B, [0, 1]), channel=2)) == [(2, None, 7)]


def test_the_utterance_before_damage_is_reported(listen):
    results = listen((17, A, [1]), last=np.nan)
    assert next(results) == (None, None, 17)
    assert "NaN" in next(results)
