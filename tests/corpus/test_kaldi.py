import pytest

from asrkit.corpus import read_corpus
from asrkit.errors import AsrkitError


def test_segments_speakers_and_problems(make):
    folder = make(
        {
            "a b.wav": None,
            "data/wav.scp": "\ufeffr a b.wav\r\nq lost.wav\r\n",
            "data/segments": "u1 r 0 0.5\nu2\tr 0.75 -1\nu3 q 0 1\nu4 r 1 1\nu5 z 0 1\n",
            "data/text": "u1 go  left\nu6 lost\n",
            "data/utt2spk": "u1 u2\n",
        }
    )
    corpus = read_corpus(folder / "data")
    assert [(each.id, each.speaker, each.text, each.recording) for each in corpus] == [
        ("u1", "u2", "go  left", "r"),
        ("u2", "u2-2", None, "r"),
    ]
    assert [len(each.load(16000)) for each in corpus] == [8000, 4000]
    assert [problem.id for problem in corpus.problems] == ["u3", "u4", "u5", "u6"]
    assert "wav.scp:2: there is no file 'lost.wav'" in corpus.problems[0].reason


@pytest.mark.parametrize("home", ["here", "x/data/train", "x/data", "x"])
def test_relative_paths(make, monkeypatch, home):
    folder = make({f"{home}/wav/a.wav": None, "x/data/train/wav.scp": "a wav\\a.wav", "here/.keep": ""})
    monkeypatch.chdir(folder / "here")
    assert read_corpus("../x/data/train").utterances[0].path.samefile(folder / home / "wav/a.wav")


def test_commands_run_only_when_allowed(make, monkeypatch):
    monkeypatch.chdir(make({"a.wav": None, "wav.scp": "a touch ran; cat a.wav |\nb echo oops >&2; false |"}))
    with pytest.raises(AsrkitError, match="wav.scp:1: .*--allow-pipes"):
        read_corpus(".")
    assert not (make({}) / "ran").exists()
    corpus = read_corpus(".", allow_pipes=True)
    assert len(corpus.utterances[0].load(16000)) == 16000
    assert corpus.problems[0].reason.endswith("wav.scp:2: the command failed: oops")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("text", "a x\na y"),
        *(("segments", f"u a 0 1\nv {rest}") for rest in ["a 0", "a x 1", "a nan 1", "a 0 1e99", ""]),
    ],
)
def test_a_bad_line_is_named(make, name, text):
    with pytest.raises(AsrkitError, match=f"{name}:2: "):
        read_corpus(make({"a.wav": None, "wav.scp": "a a.wav", name: text}))
