"""Files as people bring them, from the command line to the words of the bundled model.

Results are compared with those of the clean file, so that the model's own errors do not matter.
"""

import json
import os
import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
import soxr
from click.testing import CliRunner

import asrkit
from asrkit.cli import main

SAMPLES = Path(__file__).parents[1] / "sample_audio"
RATE = 16000
SPEECH = soundfile.read(SAMPLES / "weather.wav")[0]
SAID = "It was raining when we left the house this morning."


@pytest.fixture(scope="module")
def recognizer():
    return asrkit.load()


@pytest.fixture(scope="module")
def plain(recognizer):
    return recognizer.transcribe(SAMPLES / "weather.wav").text


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments, **more):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **more)


def records(*arguments):
    result = run(*arguments, "--format", "json")
    assert result.exit_code == 0, result.stderr
    return list(map(json.loads, result.stdout.splitlines()))


def write(name, samples=SPEECH, rate=RATE, subtype=None, format="WAV"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(name, soxr.resample(samples, RATE, rate), rate, subtype, format=format)
    return name


@pytest.mark.parametrize(
    ("rate", "format", "subtype"),
    [
        (22050, "WAV", "PCM_U8"),
        (44100, "WAVEX", "PCM_24"),
        (96000, "RF64", "PCM_32"),
        (192000, "WAV", "FLOAT"),
        (16000, "WAV", "ULAW"),
        (16000, "NIST", "PCM_16"),
        (48000, "FLAC", "PCM_24"),
        (44100, "MP3", "MPEG_LAYER_III"),
        (44100, "OGG", "VORBIS"),
        (48000, "OGG", "OPUS"),
    ],
)
def test_any_format_gives_the_same_words_whatever_its_name(recognizer, plain, rate, format, subtype):
    assert recognizer.transcribe(write("a.WAV", SPEECH, rate, subtype, format)).text == plain


@pytest.mark.parametrize(("name", "codec"), [("a.m4a", "aac"), ("a.webm", "libopus")])
def test_recordings_of_phones_and_browsers(recognizer, plain, name, codec):
    samples = soxr.resample(SPEECH, RATE, 48000).astype(np.float32)
    with av.open(name, "w") as container:
        stream = container.add_stream(codec, rate=48000, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = 48000, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    assert recognizer.transcribe(name).text == plain


@pytest.mark.parametrize("subtype", ["PCM_16", "ULAW"])
def test_telephone_speech_is_recognised_about_as_well(recognizer, subtype):
    corpus = asrkit.read_corpus(SAMPLES)
    said = {each.id: each.text for each in corpus}
    wide = {each.id: recognizer.transcribe(each.path).text for each in corpus}
    narrow = {each.id: recognizer.transcribe(write("a.wav", each.load(RATE), 8000, subtype)).text for each in corpus}
    assert asrkit.error_rate(said, narrow).errors <= asrkit.error_rate(said, wide).errors + 3


@pytest.mark.parametrize(
    "samples",
    [
        np.round(SPEECH * 32767).astype(np.int16),
        SPEECH / 31.6,
        SPEECH + 0.2,
        np.pad(SPEECH, 5 * RATE),
        np.column_stack([0 * SPEECH, SPEECH]),
    ],
    ids=["int16", "quiet", "dc", "padded", "one silent channel"],
)
def test_forms_of_one_signal(recognizer, plain, samples):
    assert recognizer.transcribe(samples, RATE).text == plain


@pytest.mark.parametrize("kind", ["silence", "hiss", "rumble", "hum"])
def test_noise_alone_gives_no_words(recognizer, kind):
    hiss = np.random.default_rng(0).normal(0, 0.05, 5 * RATE)
    hum = np.sin(2 * np.pi * 50 * np.arange(len(hiss)) / RATE) / 4
    noises = {"silence": 0 * hiss, "hiss": hiss, "rumble": np.convolve(hiss, np.ones(40) / 9), "hum": hum + hiss / 50}
    assert recognizer.transcribe(noises[kind], RATE).text == ""


def test_a_channel_can_be_picked(plain):
    write("call.wav", np.column_stack([np.resize(soundfile.read(SAMPLES / "train.wav")[0], len(SPEECH)), SPEECH]))
    assert run("decode", "call.wav", "--channel", 2).stdout == plain + "\n"


def test_a_wav_from_a_pipe(plain):
    data = bytearray(Path(write("a.wav")).read_bytes())
    data[4:8] = data[40:44] = b"\xff" * 4
    Path("a.wav").write_bytes(data)
    assert run("decode", "a.wav").stdout == plain + "\n"
    assert run("decode", "-", input=bytes(data)).stdout == run("decode", "-", input=bytes(data[44:])).stdout != "\n"


def test_the_batch_goes_on_and_each_failure_is_named(plain):
    Path("empty.wav").touch()
    Path("text.wav").write_text(SAID)
    Path("cut.wav").write_bytes(Path(write("good.wav")).read_bytes()[:9000])
    write("nan.wav", np.full(RATE, np.nan), subtype="FLOAT")
    write("short.wav", SPEECH[:100])
    result = run("decode", *sorted(Path().iterdir()), "lost.wav")
    assert (result.exit_code, result.stdout) == (1, f"good {plain}\nshort\n")
    causes = {"empty": "empty", "text": "not audio", "cut": "cut off", "nan": "NaN", "lost": "no such file"}
    for name, cause in causes.items():
        assert cause in result.stderr.split(f"{name}.wav: ")[1].splitlines()[0]


def test_one_output_for_each_real_recording():
    names = ["a/1", "b/1", "José y Ana/día 1"]
    for name in names:
        write(f"corpus/{name}.WAV")
        Path(f"corpus/{name}.TXT").write_text(SAID)
    for junk in ("a/._1.WAV", ".DS_Store"):
        Path("corpus", junk).write_text("junk")
    assert run("align", "corpus", "--format", "textgrid", "-o", "out").exit_code == 0
    assert sorted(path.relative_to("out").as_posix() for path in Path("out").rglob("*.*")) == [
        "a/1.TextGrid",
        "b/1.TextGrid",
        "día 1.TextGrid",
    ]


def test_files_replaced_under_the_same_name_are_read_afresh():
    for name in ("weather", "window"):
        said = (SAMPLES / f"{name}.txt").read_text().lower().strip(".\n")
        shutil.copy(SAMPLES / f"{name}.wav", "a.wav")
        Path("a.txt").write_text(said)
        assert run("lm", "a.txt", "-o", "a.arpa").exit_code == 0
        for path in Path().iterdir():
            os.utime(path, (0, 0))
        assert run("decode", "a.wav", "--lm", "a.arpa").stdout == said + "\n"


def test_a_transcript_gives_the_same_times_however_it_was_saved():
    text = "It's rainíng when we left the house this morning"
    forms = {
        "clean": text.encode(),
        "windows": ("\ufeff\r\n" + text.replace(" we ", "\r\n\r\nwe ")).encode("utf-16le"),
        "mac": unicodedata.normalize("NFD", text.replace("'", "’")).encode("utf-8-sig"),
        "capitals": text.upper().encode(),
    }
    for name, data in forms.items():
        Path(write(f"{name}.wav")).with_suffix(".txt").write_bytes(data)
    results = records("align", ".")
    times = [[(word["start"], word["end"], word["phones"]) for word in result["words"]] for result in results]
    assert times == [times[0]] * len(forms)


def test_a_legacy_encoding():
    Path("a.txt").write_bytes(f"\n“{SAID}”".encode("cp1252"))
    result = run("align", write("a.wav"))
    assert result.exit_code == 1 and "a.txt:2: " in result.stderr and "--encoding" in result.stderr
    assert records("align", "a.wav", "--encoding", "cp1252")[0]["text"] == f"“{SAID}”"


@pytest.mark.parametrize(
    ("name", "text", "unspoken"),
    [
        ("train", "[laughs] The next-train — to the city, leaves in 20 minutes!", ["[laughs]", "—"]),
        ("weather", "“It was rainin' when we left the house this mornin'.”", []),
    ],
)
def test_written_forms_are_aligned_and_keep_their_spelling(recognizer, name, text, unspoken):
    result = recognizer.align(SAMPLES / f"{name}.wav", text)
    assert result.text == text and not result.gaps
    assert [word.word for word in result.words if word.start is None] == unspoken


def test_speech_without_text_is_a_gap_and_text_without_speech_has_no_times(recognizer):
    other, absent = soundfile.read(SAMPLES / "train.wav")[0], (SAMPLES / "window.txt").read_text().split()
    ((start, end),) = recognizer.align(np.r_[other, SPEECH], SAID, RATE).gaps
    assert start < 0.5 and end == pytest.approx(len(other) / RATE, abs=0.5)
    result = recognizer.align(SPEECH, " ".join([SAID, *absent]), RATE)
    assert [word.word for word in result.words if word.start is None] == absent


def test_the_same_file_gives_the_same_result_alone_or_in_a_batch():
    (alone,) = records("decode", write("a.wav"), "--jobs", 1)
    assert [each["words"] for each in records("decode", *["a.wav"] * 5, "--jobs", 3)] == [alone["words"]] * 5


def test_a_read_only_install_and_home(tmp_path):
    """A file stands where each cache folder would be, since permissions do not stop root."""
    package = shutil.copytree(Path(asrkit.__file__).parent, "asrkit", ignore=shutil.ignore_patterns("__py*", "*.npy"))
    for source in Path(package).rglob("__init__.py"):
        source.with_name("__pycache__").touch()
    Path("home").touch()
    code = """if True:
        import numpy, asrkit
        from asrkit.lexicon import Entry, Lexicon
        from asrkit._core.storage import cached
        lexicon = cached("key", [Lexicon], lambda: Lexicon.from_entries([Entry("a", ("A",))]))
        print(asrkit.__file__, lexicon.words, asrkit.viterbi(numpy.eye(2), [0.5] * 2, [[0.5] * 2] * 2)[1])
    """
    printed = subprocess.check_output([sys.executable, "-c", code], env={"HOME": str(tmp_path / "home")}, text=True)
    assert printed == f"{tmp_path / 'asrkit' / '__init__.py'} ('a',) [0 1]\n"


@pytest.mark.parametrize("pitch", [440, 700])
def test_a_tune_gives_no_words(pitch):
    times = np.arange(8000) / 16000
    notes = [
        sum(np.sin(2 * np.pi * pitch * step * overtone * times) / overtone for overtone in range(1, 6))
        * np.hanning(8000)
        for step in (1, 1.25, 1.5, 1.125)
    ]
    hiss = np.random.default_rng(0).normal(0, 0.002, 32000)
    assert asrkit.load().transcribe(0.2 * np.concatenate(notes) + hiss, 16000).text == ""
