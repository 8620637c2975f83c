import io
import struct

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from asrkit.audio import read_audio, read_stream
from asrkit.errors import AsrkitError, UsageError


class Pipe:
    """Hands over a few bytes at a time, and cannot seek."""

    def __init__(self, data, step=333):
        self.file, self.step = io.BytesIO(data), step

    def read(self, size):
        return self.file.read(min(size, self.step))


def heard(data, **options):
    return np.concatenate(list(read_stream(Pipe(data), 16000, **options)))


@pytest.mark.parametrize("size", [None, 0, 0x7FFFF000, 0xFFFFFFFF])
@pytest.mark.parametrize(
    ("container", "subtype"), [("WAV", "PCM_16"), ("WAV", "ULAW"), ("WAVEX", "PCM_24"), ("RF64", "FLOAT")]
)
def test_a_wav_is_heard_as_its_file_is(tmp_path, sweep, container, subtype, size):
    soundfile.write(path := tmp_path / "a.wav", np.outer(sweep(8000), [1, 0.5]), 8000, subtype, format=container)
    data = bytearray(path.read_bytes())
    if size is not None:
        struct.pack_into("<I", data, 4, size)
        struct.pack_into("<I", data, data.index(b"data") + 4, size)
    assert np.allclose(heard(data), read_audio(path, 16000), atol=1e-5)


def test_a_tag_after_the_samples_is_not_sound(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.zeros(100), 16000)
    assert heard(path.read_bytes() + b"LIST\4\0\0\0INFO").tolist() == [0] * 100


@pytest.mark.parametrize("first", [0, -1, -1025])  # the last two look like the start of an MP3
def test_raw_samples(sweep, first):
    samples = np.r_[first, 144, sweep(16000) * 2**15].astype("<i2")
    assert np.array_equal(heard(samples.tobytes() + b"\0"), samples / 2**15)
    assert len(heard(samples.tobytes(), raw_rate=8000)) == 2 * len(samples)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.flac", "flac", {}),
        ("a.ogg", "libopus", {}),
        ("a.webm", "libopus", {}),
        ("a.mp3", "libmp3lame", {}),
        ("a.mp3", "libmp3lame", {"id3v2_version": "0", "write_xing": "0"}),
    ],
)
def test_compressed_streams(tmp_path, sweep, encode, name, codec, options):
    path = encode(tmp_path / name, codec, sweep(48000, 2), **options)
    assert np.allclose(heard(path.read_bytes())[:30000], read_audio(path, 16000)[:30000], atol=0.01)


def test_chunks_come_without_waiting_for_more():
    pipe = Pipe(bytes(32000), step=320)
    chunks = read_stream(pipe, 16000)
    assert len(next(chunks)) + len(next(chunks)) == pipe.file.tell() / 2 < 320


def test_nothing_gives_nothing():
    assert list(read_stream(io.BytesIO(), 16000)) == []


@pytest.mark.parametrize(
    "data", [b"RIFF\0\0\0\0WAVE", b"RIFF\0\0\0\0WAVEJUNK\xff\xff\xff\xff", b"RIFF\0\0\0\0WAVEdata\0\0\0\0", b"OggS"]
)
def test_a_damaged_header_is_named(data):
    with pytest.raises(AsrkitError, match="standard input: "):
        heard(data)


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.lists(st.binary(max_size=9), max_size=3), st.lists(st.integers(-(2**15), 2**15 - 1), min_size=1))
def test_chunks_of_any_length_before_the_samples_are_passed_over(paddings, samples):
    soundfile.write(file := io.BytesIO(), np.array(samples, np.int16), 16000, format="WAV")
    junk = b"".join(b"JUNK" + struct.pack("<I", len(each)) + each + bytes(len(each) % 2) for each in paddings)
    data = file.getvalue()[:36] + junk + file.getvalue()[36:]
    assert (np.concatenate(list(read_stream(io.BytesIO(data), 16000))) * 2**15).tolist() == samples


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.aac", "aac"), ("a.ac3", "ac3"), ("a.mp2", "mp2"), ("a.ts", "aac"), ("a.m4a", "aac"), ("a.wma", "wmav2")]
    + [("a.w64", "pcm_s16le"), ("a.avi", "pcm_s16le"), ("a.wav", "adpcm_ms"), ("a.wav", "libmp3lame")],
)
def test_no_container_is_taken_for_samples(tmp_path, sweep, encode, name, codec):
    path = encode(tmp_path / name, codec, sweep(48000, 2))
    assert np.allclose(heard(path.read_bytes())[:30000], read_audio(path, 16000)[:30000], atol=0.01)


@pytest.mark.parametrize(("name", "codec"), [("a.aac", "aac"), ("a.mp3", "libmp3lame")])
def test_a_broadcast_joined_in_the_middle_of_a_frame(tmp_path, noise, encode, name, codec):
    data = encode(tmp_path / name, codec, noise(48000, 4)).read_bytes()
    assert len(heard(data[len(data) // 4 + 1 :])) / 16000 == pytest.approx(3, abs=0.15)


def test_loud_samples_are_still_samples():
    samples = np.random.default_rng(0).integers(-(2**15), 2**15, 16000).astype("<i2")
    assert np.array_equal(heard(samples.tobytes()), samples / 2**15)


@pytest.mark.parametrize(("head", "kind"), [(b"wvpk", "WavPack"), (b"#EXTM3U", "playlist"), (b"PK\3\4", "archive")])
def test_other_formats_are_refused_by_name(head, kind):
    with pytest.raises(AsrkitError, match=f"standard input: .*{kind}"):
        heard(head + bytes(1000))


@pytest.mark.parametrize("container", ["WAV", "FLAC", "OGG"])
def test_a_rate_that_contradicts_the_header_is_a_wrong_call(sweep, container):
    soundfile.write(file := io.BytesIO(), sweep(8000), 8000, format=container)
    assert len(heard(file.getvalue(), raw_rate=8000)) == pytest.approx(16000, abs=600)
    with pytest.raises(UsageError, match="at 8000 Hz.*--rate"):
        heard(file.getvalue(), raw_rate=16000)


@pytest.mark.parametrize("container", ["WAV", "FLAC", "OGG"])
def test_joined_files_are_all_heard(noise, container):
    files = [io.BytesIO(), io.BytesIO()]
    soundfile.write(files[0], noise(16000, 2), 16000, format=container)
    soundfile.write(files[1], np.outer(noise(48000, 1), [1, 1]), 48000, format=container)
    assert len(heard(b"".join(file.getvalue() for file in files))) / 16000 == pytest.approx(3, abs=0.02)


def test_samples_beyond_a_stale_length_are_heard(sweep):
    soundfile.write(file := io.BytesIO(), sweep(16000), 16000, format="WAV")
    data = bytearray(file.getvalue())
    struct.pack_into("<I", data, 40, 6400)
    assert np.allclose(heard(data), sweep(16000), atol=1e-4)


@pytest.mark.parametrize("container", ["WAV", "FLAC", "OGG", "MP3"])
def test_a_stream_that_is_cut_off_says_so(noise, caplog, container):
    soundfile.write(file := io.BytesIO(), noise(16000, 6), 16000, format=container)
    heard(data := file.getvalue())
    assert not caplog.text
    assert len(heard(data[: len(data) * 3 // 4])) > 2 * 16000
    assert "standard input" in caplog.text and "cut off" in caplog.text
