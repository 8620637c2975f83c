"""Files whose headers are wrong: cut off, never updated, or joined end to end."""

import io
import struct

import numpy as np
import pytest
import soundfile

from asrkit.audio import audio_info, read_audio
from asrkit.errors import AsrkitError

UNCOMPRESSED = ["WAV", "RF64", "W64", "AIFF", "CAF", "AU", "NIST"]


def written(samples, rate, container, subtype=None):
    soundfile.write(file := io.BytesIO(), samples, rate, subtype, format=container)
    return file.getvalue()


def assert_refused_as_cut_off(path):
    for read in (audio_info, lambda path: read_audio(path, 16000)):
        with pytest.raises(AsrkitError, match=f"{path.name}: The audio is cut off"):
            read(path)


@pytest.mark.parametrize("container", [*UNCOMPRESSED, "FLAC", "OGG", "MP3"])
def test_a_file_that_is_cut_off_is_refused(tmp_path, noise, container):
    data = written(noise(16000, 6), 16000, container)
    (path := tmp_path / "a").write_bytes(data[: len(data) * 3 // 4])
    assert_refused_as_cut_off(path)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [("a.m4a", "aac", {}), ("a.m4a", "aac", {"movflags": "faststart"}), ("a.webm", "libopus", {})]
    + [("a.wma", "wmav2", {}), ("a.avi", "pcm_s16le", {}), ("a.wav", "libmp3lame", {})],
)
def test_a_compressed_file_that_is_cut_off_is_refused(tmp_path, noise, encode, name, codec, options):
    path = encode(tmp_path / name, codec, noise(48000, 3), **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    assert_refused_as_cut_off(path)


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [("a.aac", "aac", {}), ("a.mp3", "libmp3lame", {"write_xing": "0"}), ("a.webm", "libopus", {"live": "1"})]
    + [("a.ac3", "ac3", {}), ("a.ts", "aac", {}), ("a.flv", "aac", {})],
)
def test_a_file_that_claims_no_length_and_breaks_off_gives_a_warning(
    tmp_path, noise, encode, caplog, name, codec, options
):
    path = encode(tmp_path / name, codec, noise(48000, 3), **options)
    audio_info(path)
    assert not caplog.text
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4 + 17])
    assert 1.8 < audio_info(path).duration < 2.5
    assert name in caplog.text and "cut off" in caplog.text


@pytest.mark.parametrize("container", UNCOMPRESSED)
def test_a_small_shortfall_is_no_failure(tmp_path, noise, container):
    (path := tmp_path / "a").write_bytes(written(noise(44100, 2), 44100, container)[:-2048])
    samples = read_audio(path, 44100)
    assert round(audio_info(path).duration * 44100) == len(samples) == pytest.approx(88200 - 1024, abs=4)
    assert np.allclose(samples, noise(44100, 2)[: len(samples)], atol=1e-4)


@pytest.mark.parametrize("container", UNCOMPRESSED)
@pytest.mark.parametrize("subtype", ["PCM_16", "ULAW"])
def test_a_header_that_was_never_updated(tmp_path, noise, container, subtype):
    samples = noise(16000, 3)
    early, whole = (written(each, 16000, container, subtype) for each in (samples[:16000], samples))
    (path := tmp_path / "a").write_bytes(early + whole[len(early) :])
    assert np.allclose(read_audio(path, 16000), samples, atol=0.02)
    assert np.allclose(read_audio(path, 16000, 2, 3), samples[32000:], atol=0.02)
    assert audio_info(path).duration == 3


@pytest.mark.parametrize("claimed", [16000, 4096 * 4, 47900, 48000 + 368])
def test_a_flac_whose_header_has_the_wrong_length(tmp_path, noise, claimed):
    data = bytearray(written(noise(16000, 3), 16000, "FLAC"))
    struct.pack_into(">I", data, 22, claimed)
    (path := tmp_path / "a").write_bytes(data)
    assert np.allclose(read_audio(path, 16000), noise(16000, 3), atol=1e-4)
    assert np.allclose(read_audio(path, 16000, 2.5, 3), noise(16000, 3)[40000:], atol=1e-4)
    assert audio_info(path).duration == 3


@pytest.mark.parametrize(
    "trailer", [b"_PMX\x00\x02\0\0" + b"x" * 512, b"TAG" + b"x" * 125, b"ID3\3\0\0\0\0\4\0" + b"x" * 512, bytes(2000)]
)
def test_tags_and_padding_after_the_samples_are_not_sound(tmp_path, noise, trailer):
    (path := tmp_path / "a").write_bytes(written(noise(16000, 1), 16000, "WAV") + trailer)
    assert len(read_audio(path, 16000)) == 16000


@pytest.mark.parametrize("kind", [("WAV",), ("AIFF",), ("FLAC",), ("OGG", "VORBIS"), ("OGG", "OPUS")], ids=str)
@pytest.mark.parametrize(("rate", "channels"), [(16000, 1), (48000, 2)])
def test_joined_files_are_read_as_one(tmp_path, sweep, kind, rate, channels):
    second = written(np.outer(sweep(rate, 2), np.ones(channels)), rate, *kind)
    (path := tmp_path / "a").write_bytes(written(sweep(16000), 16000, *kind) + second)
    expected = np.r_[sweep(16000), sweep(16000, 2)]
    assert audio_info(path) == (rate, channels, 3)
    assert np.std(read_audio(path, 16000) - expected) < 0.03
    assert np.std(read_audio(path, 16000, 0.5, 2) - expected[8000:32000]) < 0.03


def test_mp3_inside_wav_is_read_to_its_end(tmp_path, noise, encode):
    """libsndfile guesses the length from the first frame, which here is larger than the rest."""
    parts = []
    for level, seconds in [(0.0, 1), (0.9, 5)]:
        soundfile.write(
            file := io.BytesIO(),
            noise(48000, seconds),
            48000,
            format="MP3",
            compression_level=level,
            bitrate_mode="CONSTANT",
        )
        parts.append(file.getvalue().replace(b"Info", bytes(4), 1))
    header = encode(path := tmp_path / "a.wav", "libmp3lame", noise(48000, 1)).read_bytes().partition(b"data")[0]
    body = header[8:] + b"data" + struct.pack("<I", len(data := b"".join(parts))) + data
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    assert audio_info(path).duration == pytest.approx(6, abs=0.2)
