import os
import struct
import tracemalloc
import warnings

import numpy as np
import pytest
import scipy.io.wavfile
import soundfile

from asrkit.audio import audio_info, read_audio, read_blocks
from asrkit.errors import AsrkitError

CODECS = [("a.m4a", "aac"), ("a.webm", "libopus"), ("a.mp3", "libmp3lame"), ("a.mka", "flac")]
LONG_TAGS = b"LIST" + struct.pack("<I", 4 + 3 * 908) + b"INFO" + (b"ICMT" + struct.pack("<I", 900) + b"x" * 900) * 3


def assert_close(samples, expected, tolerance):
    assert samples.dtype == np.float32
    assert 0 <= len(samples) - len(expected) < 800  # a codec may pad its last frame
    assert np.std((samples[: len(expected)] - expected)[400:-400]) < tolerance


@pytest.mark.parametrize(
    ("rate", "container", "subtype", "tolerance"),
    [
        (8000, "WAV", "PCM_U8", 0.01),
        (8000, "WAV", "ULAW", 0.01),
        (8000, "WAV", "GSM610", 0.1),
        (22050, "WAV", "PCM_16", 1e-3),
        (44100, "WAVEX", "PCM_24", 1e-3),
        (96000, "RF64", "PCM_32", 1e-3),
        (192000, "WAV", "FLOAT", 1e-3),
        (16000, "NIST", "PCM_16", 1e-3),
        (48000, "FLAC", "PCM_24", 1e-3),
        (44100, "MP3", "MPEG_LAYER_III", 0.03),
        (44100, "OGG", "VORBIS", 0.03),
        (48000, "OGG", "OPUS", 0.03),
    ],
)
def test_any_format_is_read_by_content(tmp_path, sweep, rate, container, subtype, tolerance):
    soundfile.write(path := tmp_path / "é a.WAV", sweep(rate), rate, subtype, format=container)
    assert_close(read_audio(path, 16000), sweep(16000), tolerance)
    assert_close(read_audio(path, 16000, 0.5, 0.75), sweep(16000)[8000:12000], tolerance)
    assert audio_info(path) == (rate, 1, pytest.approx(1, abs=0.05))


@pytest.mark.parametrize(("name", "codec"), CODECS)
def test_containers_that_libsndfile_lacks(tmp_path, sweep, encode, name, codec):
    path = encode(tmp_path / name, codec, sweep(48000, 5))
    whole = read_audio(path, 48000)
    assert_close(read_audio(path, 16000), sweep(16000, 5), 0.05)
    assert audio_info(path) == (48000, 1, len(whole) / 48000)
    span = read_audio(path, 48000, 3.5, 4.0)
    assert len(span) == 24000
    assert min(np.std(span - whole[168000 + shift :][:24000]) for shift in range(-48, 49)) < 0.01
    with pytest.raises(AsrkitError, match="ends before 60 s"):
        read_audio(path, 16000, 60, 61)
    with pytest.raises(AsrkitError, match="not a span"):
        read_audio(path, 16000, 1e15, 1e306)


def test_surround_sound(tmp_path, sweep, encode):
    path = encode(tmp_path / "a.m4a", "aac", np.tile(sweep(48000), (8, 1)), layout="7.1")
    assert_close(read_audio(path, 16000, channel=1), sweep(16000), 0.05)


def test_an_mp3_that_does_not_state_its_length_is_read_to_the_end(tmp_path, sweep, encode):
    path = encode(tmp_path / "a.mp3", "libmp3lame", sweep(48000), write_xing="0", id3v2_version="0")
    path.write_bytes(path.read_bytes() * 2 + b"TAG" + bytes(125))
    assert len(read_audio(path, 16000)) / 16000 == pytest.approx(2, abs=0.15)


def test_a_flac_from_a_pipe_has_no_length(tmp_path, sweep):
    soundfile.write(path := tmp_path / "a.flac", sweep(16000, 4), 16000)
    data = bytearray(path.read_bytes())
    data[22:26] = bytes(4)
    path.write_bytes(data)
    assert_close(read_audio(path, 16000), sweep(16000, 4), 1e-3)
    assert_close(read_audio(path, 16000, 3, 4), sweep(16000, 4)[48000:], 1e-3)
    assert audio_info(path).duration == 4


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_wav_from_a_pipe_is_read_to_the_end(tmp_path, sweep, size):
    soundfile.write(path := tmp_path / "a.wav", sweep(16000), 16000)
    data = bytearray(path.read_bytes())
    data[4:8] = data[40:44] = struct.pack("<I", size)
    path.write_bytes(data)
    assert np.allclose(read_audio(path, 16000), sweep(16000), atol=1e-4)
    assert audio_info(path).duration == 1


def test_padding_chunks(tmp_path, sweep):
    soundfile.write(path := tmp_path / "a.wav", sweep(16000), 16000)
    data = path.read_bytes()
    body = b"WAVEJUNK\x1c\0\0\0" + bytes(28) + data[12:36] + b"FLLR\xcc\x0f\0\0" + bytes(4044) + data[36:]
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    assert np.allclose(read_audio(path, 16000), sweep(16000), atol=1e-4)


@pytest.mark.parametrize(("gains", "mixed"), [((1, 1), 1), ((1, 0), 0.5), ((0, 1), 0.5), ((1, -1), 1)])
def test_no_channel_cancels_another(tmp_path, sweep, gains, mixed):
    signal = sweep(16000, 10)
    soundfile.write(path := tmp_path / "a.wav", np.outer(signal, gains), 16000)
    assert np.allclose(read_audio(path, 16000), mixed * signal, atol=1e-4)
    assert np.allclose(read_audio(path, 16000, channel=2), gains[1] * signal, atol=1e-4)
    with pytest.raises(AsrkitError, match="a.wav: There is no channel 3"):
        read_audio(path, 16000, channel=3)


def test_a_long_file_neither_drifts_nor_fills_memory(tmp_path):
    with soundfile.SoundFile(path := tmp_path / "a.wav", "w", 22050, 1, "PCM_U8") as file:
        for _ in range(3599):
            file.write(np.zeros(22050, np.int16))
        file.write(np.eye(1, 22050, 11025)[0] * 0.9)
    position, click = 0, None
    tracemalloc.start()
    for block in read_blocks(path, 16000):
        click = position + block.argmax() if block.max() > 0.3 else click
        position += len(block)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (position, click) == (3600 * 16000, 3599.5 * 16000)
    assert peak < 10e6


@pytest.mark.parametrize("length", [0, 1, 100])
def test_very_short_files(tmp_path, length):
    soundfile.write(path := tmp_path / "a.wav", np.zeros(length), 8000)
    assert len(read_audio(path, 16000)) == 2 * length


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("a.wav", lambda data: b"", "empty"),
        ("a.wav", lambda data: data[:30], "damaged"),
        ("a.wav", lambda data: data[:9000], "cut off"),
        ("a.wav", lambda data: data[:36] + LONG_TAGS + data[36:9000], "cut off"),
        ("a.rf64", lambda data: data[:9000], "cut off"),
        ("a.flac", lambda data: data[: len(data) // 2], "cut off"),
        ("a.wav", lambda data: b"go left\n" * 100, "not audio"),
        ("a.wav", lambda data: b"ffconcat version 1.0\nfile b.wav\n", "not audio"),
        ("a.wav", lambda data: data[:24] + struct.pack("<I", 1) + data[28:], "sample rate is 1 Hz"),
    ],
)
def test_damage_is_named(tmp_path, sweep, monkeypatch, name, damage, cause):
    monkeypatch.chdir(tmp_path)
    soundfile.write("b.wav", sweep(16000), 16000)
    soundfile.write(path := tmp_path / name, sweep(16000), 16000)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(AsrkitError, match=f"{name}: .*{cause}"):
        read_audio(path, 16000)


def test_nan_a_missing_file_and_a_folder_are_named(tmp_path):
    soundfile.write(tmp_path / "nan.wav", [0, np.nan], 16000, "FLOAT")
    for name, cause in [("nan.wav", "NaN"), ("none.wav", "No such file"), ("", "not a regular file")]:
        with pytest.raises(AsrkitError, match=f"{name}: .*{cause}"):
            read_audio(tmp_path / name, 16000)


def test_a_file_replaced_under_the_same_name_is_read_afresh(tmp_path):
    for level in (0.25, 0.5):
        soundfile.write(path := tmp_path / "a.wav", [level], 16000)
        os.utime(path, (0, 0))
        assert read_audio(path, 16000) == [level]


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.ogg", "a.m4a", "a.webm", "a.mp3"])
def test_random_damage_gives_samples_or_an_error(tmp_path, sweep, encode, name):
    codec = dict(CODECS).get(name, {"a.wav": "pcm_s16le", "a.flac": "flac", "a.ogg": "libopus"}.get(name))
    path = encode(tmp_path / name, codec, sweep(48000, 0.1))
    data, random = np.frombuffer(path.read_bytes(), np.uint8), np.random.default_rng(0)
    for _ in range(40):
        damaged = data.copy()
        damaged[random.integers(min(len(data), random.choice([64, 2000])), size=3)] = random.integers(256, size=3)
        path.write_bytes(damaged.tobytes())
        try:
            assert np.isfinite(read_audio(path, 16000)).all()
        except AsrkitError as error:
            assert name in str(error)


def test_header_variants_agree_with_scipy_or_are_refused(corpora):
    exotic = ("early-eof", "incomplete", "36bit", "45bit", "53bit", "5S-64bit", "4byte-48kHz")
    for path in sorted(corpora.glob("audio-formats/*/*.wav")):
        if any(word in path.name for word in exotic):
            with pytest.raises(AsrkitError, match=path.name):
                read_audio(path, 16000)
            continue
        rate, channels, _ = audio_info(path)
        samples = read_audio(path, rate, channel=channels)
        if "ulaw" in path.name or "inconsistent" in path.name:  # which SciPy refuses
            assert len(samples) in (5, 9)
            continue
        if "rf64" in path.name:  # which SciPy reads only from 1.14 on
            continue
        with warnings.catch_warnings(action="ignore"):
            expected = scipy.io.wavfile.read(path)[1].reshape(-1, channels)[:, -1]
        scale = 1 if expected.dtype.kind == "f" else 2 ** (8 * expected.itemsize - 1)
        assert np.allclose(samples, expected / scale - (expected.dtype.kind == "u"), atol=1e-6), path
