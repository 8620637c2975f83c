"""lhotse writes the manifests here, and says what audio each utterance should have."""

import numpy as np
import pytest
import soundfile

import asrkit
from asrkit.corpus.references import read_both_sides

lhotse = pytest.importorskip("lhotse")


@pytest.fixture
def cuts(rng, tmp_path):
    """A whole mono recording, and a call with a speaker on each channel."""
    soundfile.write(tmp_path / "one.wav", rng.uniform(-0.5, 0.5, 8000), 8000)
    soundfile.write(tmp_path / "call.flac", rng.uniform(-0.5, 0.5, (32000, 2)), 8000)
    recordings = [lhotse.Recording.from_file(tmp_path / name) for name in ("one.wav", "call.flac")]
    rows = [("u", "one", 0, 1, 0, "café", "ann"), ("a", "call", 0.5, 2, 0, "hi", "bo"), ("b", "call", 2, 1, 1, "yes")]
    supervisions = [lhotse.SupervisionSegment(*row[:6], speaker=(*row, None)[6]) for row in rows]
    return lhotse.CutSet.from_manifests(
        lhotse.RecordingSet.from_recordings(recordings), lhotse.SupervisionSet.from_segments(supervisions)
    ).to_eager()


@pytest.mark.parametrize("name", ["cuts.jsonl.gz", "cuts.json", None])
@pytest.mark.parametrize("form", ["whole", "trimmed", "windows", "resampled"])
def test_each_supervision_is_one_utterance(cuts, name, form, tmp_path):
    expected = [each.load_audio()[0] for each in cuts.trim_to_supervisions(keep_overlapping=False)]
    given = {
        "whole": lambda: cuts,
        "trimmed": lambda: cuts.trim_to_supervisions(keep_all_channels=True),
        "windows": lambda: cuts.cut_into_windows(1.5),
        "resampled": lambda: cuts.resample(16000),
    }[form]().to_eager()
    if name:
        given.to_file(tmp_path / name)
    corpus = asrkit.read_corpus(tmp_path / name if name else given)
    spoken = [each for each in corpus if each.text]
    assert not corpus.problems
    assert [(each.text, each.recording, each.start) for each in spoken] == [
        ("café", "", 0),
        ("hi", "call", 0.5),
        ("yes", "call", 2),
    ]
    assert [each.speaker for each in spoken[:2]] == ["ann", "bo"]
    for utterance, samples in zip(spoken, expected, strict=True):
        np.testing.assert_array_equal(utterance.load(8000), samples)


def test_altered_cuts_need_lhotse_itself(cuts, tmp_path):
    one = cuts[0]
    altered = lhotse.CutSet.from_cuts([one.perturb_volume(0.5), one.pad(2, direction="left"), one.move_to_memory()])
    for utterance, cut in zip(asrkit.read_corpus(altered), altered, strict=True):
        assert (utterance.id, utterance.text) == (cut.id, "café")
        np.testing.assert_array_equal(utterance.load(8000), cut.load_audio()[0, -8000:])
    lhotse.CutSet.from_cuts([one, one.perturb_speed(1.1), one.pad(2)]).to_file(tmp_path / "cuts.jsonl")
    corpus = asrkit.read_corpus(tmp_path / "cuts.jsonl")
    assert len(corpus) == 1 and len(corpus.problems) == 2
    assert "cuts.jsonl:2: The cut's audio is altered by Speed" in corpus.problems[0].reason


def test_commands_run_only_if_allowed(cuts, tmp_path):
    command = f"touch {tmp_path}/ran; cat {tmp_path}/one.wav"
    cuts[0].recording.sources = [lhotse.AudioSource("command", [0], command)]
    cuts.to_file(tmp_path / "cuts.jsonl")
    for given in cuts, tmp_path / "cuts.jsonl":
        assert "command" in asrkit.read_corpus(given).problems[0].reason
    assert not (tmp_path / "ran").exists()
    assert len(asrkit.read_corpus(cuts, allow_pipes=True).utterances[0].load(8000)) == 8000


def test_cuts_train_decode_and_are_references(toy_corpus, tmp_path):
    files, made = asrkit.read_corpus(toy_corpus).utterances[:15], []
    for each in files:
        made.append(cut := lhotse.Recording.from_file(each.path).to_cut())
        cut.supervisions = [lhotse.SupervisionSegment("s", cut.id, 0, cut.duration, text=each.text, speaker="ann")]
    cuts = lhotse.CutSet.from_cuts(made)
    heard = {each.id: each.text for each in asrkit.load(asrkit.train(cuts, until="mono")).transcribe_corpus(cuts)}
    assert heard == {each.path.stem: each.text for each in files}
    cuts.to_file(tmp_path / "cuts.jsonl.gz")
    assert read_both_sides(tmp_path / "cuts.jsonl.gz", tmp_path / "cuts.jsonl.gz")[0] == heard


def test_a_damaged_cut_is_named_by_its_line(cuts, tmp_path):
    cuts.to_file(path := tmp_path / "cuts.jsonl")
    first, second = path.read_text().splitlines()
    path.write_text(f"{first}\n{second.replace('sources', 'lost')}")
    with pytest.raises(asrkit.AsrkitError, match="cuts.jsonl:2: .* lacks 'sources'"):
        asrkit.read_corpus(path)
