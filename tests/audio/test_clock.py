"""The position of a sample is its time in a player, in a whole read and in a span alike."""

import numpy as np
import pytest
import soundfile
from scipy.signal import correlate

from asrkit.audio import audio_info, read_audio
from asrkit.errors import AsrkitError


def time_of(part, whole, rate=48000):
    return correlate(whole, part, "valid").argmax() / rate


def assert_spans_agree(path, starts, rate=48000):
    whole = read_audio(path, rate)
    assert audio_info(path).duration == len(whole) / rate
    for start in starts:
        assert time_of(read_audio(path, rate, start, start + 1), whole, rate) == pytest.approx(start, abs=0.005)


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mka", "flac"), ("a.webm", "libopus"), ("a.opus", "libopus"), ("a.m4a", "aac"), ("a.ts", "mp2")],
)
def test_lost_packets_leave_silence(tmp_path, noise, encode, name, codec):
    sound = noise(48000, 9)
    path = encode(tmp_path / name, codec, sound, retime=lambda time: None if 2 < time < 5 else time)
    assert time_of(sound[7 * 48000 : 8 * 48000], read_audio(path, 48000)) == pytest.approx(7, abs=0.025)
    assert not read_audio(path, 48000, 3.5, 4).any()
    assert_spans_agree(path, [1.5, 4.9, 7.5])


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.mkv", "flac"), ("a.mov", "pcm_s16le")])
def test_sound_that_starts_late_in_a_video(tmp_path, noise, encode, name, codec):
    sound = noise(48000, 4)
    path = encode(tmp_path / name, codec, sound, retime=lambda time: time + 3, video=True)
    assert time_of(sound[48000:96000], read_audio(path, 48000)) == pytest.approx(4, abs=0.005)
    assert_spans_agree(path, [2.5, 5.5])


def test_a_clock_that_does_not_start_at_zero_adds_no_silence(tmp_path, noise, encode):
    path = encode(tmp_path / "a.mka", "flac", noise(48000, 4), retime=lambda time: time + 1000)
    assert audio_info(path).duration == 4
    assert_spans_agree(path, [2.5])


def test_unsteady_timestamps_do_not_chop_the_sound(tmp_path, noise, encode):
    random, sound = np.random.default_rng(0), noise(48000, 4)
    path = encode(tmp_path / "a.mka", "pcm_s16le", sound, retime=lambda t: t and t + random.uniform(-0.008, 0.008))
    assert np.allclose(read_audio(path, 48000), sound, atol=1e-4)


@pytest.mark.parametrize("speed", [0.99, 1.01])
def test_a_sound_card_that_drifts_from_the_clock(tmp_path, noise, encode, speed):
    sound = noise(48000, 8)
    path = encode(tmp_path / "a.mka", "pcm_s16le", sound, retime=lambda time: time * speed)
    assert time_of(sound[7 * 48000 :][:4800], read_audio(path, 48000)) == pytest.approx(7 * speed, abs=0.01)


def test_a_clock_that_is_reset_loses_no_sound(tmp_path, noise, encode):
    halves = np.split(noise(48000, 8), 2)
    data = b"".join(encode(tmp_path / "a.ts", "mp2", half).read_bytes() for half in halves)
    (path := tmp_path / "a.ts").write_bytes(data)
    assert audio_info(path).duration == pytest.approx(8, abs=0.1)
    assert_spans_agree(path, [2.5, 6.5])


def test_a_span_of_g722_in_a_wav(tmp_path, noise, encode):
    assert_spans_agree(encode(tmp_path / "a.wav", "g722", noise(16000, 10), 16000), [6], 16000)


@pytest.mark.parametrize("container", ["WAV", "MP3"])
def test_a_span_may_end_a_little_past_the_recording_but_not_far(tmp_path, noise, container):
    soundfile.write(path := tmp_path / "a", noise(16000, 2), 16000, format=container)
    assert len(read_audio(path, 16000, 1, 2.4)) == 16000
    with pytest.raises(AsrkitError, match="span ends at 32000 s, but the recording ends at 2.00 s"):
        read_audio(path, 16000, 0, 32000)
