import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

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


ids = st.text("a1é-/(", min_size=1, max_size=3)


@settings(derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck))
@given(st.dictionaries(ids, st.tuples(ids, ids, st.floats(0, 99)), min_size=1), st.data())
def test_tables_agree_whatever_their_order_spacing_and_unicode_form(make, rows, data):
    def table(lines):
        text = "\n".join(data.draw(st.sampled_from([" ", "\t", "  "])).join(map(str, line)) for line in lines)
        return "\n".join(
            data.draw(st.permutations(text.replace("é", "e\u0301", data.draw(st.integers(0, 9))).split("\n")))
        )

    tables = {
        "wav.scp": {(recording, "a.wav") for recording, _, _ in rows.values()},
        "segments": [(key, recording, start, 100) for key, (recording, _, start) in rows.items()],
        "utt2spk": [(key, speaker) for key, (_, speaker, _) in rows.items()],
    }
    corpus = read_corpus(make({"a.wav": None} | {name: table(sorted(lines)) for name, lines in tables.items()}))
    assert {each.id: (each.recording, each.speaker, each.start) for each in corpus} == rows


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
