import numpy as np
import pytest
import soundfile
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
    assert "wav.scp:2: There is no file 'lost.wav'" in corpus.problems[0].reason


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
    assert corpus.problems[0].reason.endswith("wav.scp:2: The command failed: oops")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("text", "a x\na y"),
        ("reco2file_and_channel", "a call A\nb call"),
        *(
            ("segments", f"u a 0 1\nv {rest}")
            for rest in ["a 0", "a x 1", "a nan 1", "a 0 1e99", "", "a 0 1 x", "a 0 1 0 0"]
        ),
    ],
)
def test_a_bad_line_is_named(make, name, text):
    with pytest.raises(AsrkitError, match=f"{name}:2: "):
        read_corpus(make({"a.wav": None, "wav.scp": "a a.wav", name: text}))


def levels(corpus):
    return [round(float(each.load(16000).mean()), 2) for each in corpus]


@pytest.fixture
def stereo(tmp_path):
    soundfile.write(tmp_path / "two.wav", np.tile([0.125, 0.5], (16000, 1)), 16000)


def test_the_channels_of_segments_count_from_zero(make, stereo):
    corpus = read_corpus(make({"wav.scp": "r two.wav", "segments": "u r 0 1 0\nv r 0 1 1\nw r 0 1"}))
    assert levels(corpus) == [0.12, 0.5, 0.31]


def test_a_side_picks_a_channel_only_where_there_are_several(make, stereo):
    tables = {"wav.scp": "m a.wav\nl two.wav\nr two.wav", "reco2file_and_channel": "m old B\nl call A\nr call B"}
    corpus = read_corpus(make({"a.wav": None} | tables))
    assert [(each.source, each.channel_label) for each in corpus] == [("old", "B"), ("call", "A"), ("call", "B")]
    assert levels(corpus) == [0.25, 0.12, 0.5]


def test_places_in_an_archive(make, stereo, tmp_path):
    first, second = ((make({"a.wav": None}) / name).read_bytes() for name in ("a.wav", "two.wav"))
    archive = b"u " + first + b"v " + second + b"w " + first[:100]
    offsets = {"u": 2, "v": len(first) + 4, "w": len(archive) - 100, "x": 3, "y": 10**14}
    table = "".join(f"{key} wav.ark:{offset}\n" for key, offset in offsets.items())
    corpus = read_corpus(make({"wav.ark": archive, "wav.scp": table}))
    assert levels(corpus) == [0.25, 0.31] and tmp_path / "wav.ark" in corpus.files
    assert [problem.id for problem in corpus.problems if "Kaldi archive" in problem.reason] == ["w", "x", "y"]
