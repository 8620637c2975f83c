"""What a linguist does with the aligner, from the command line."""

import csv
import io
import json
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
import srt
from click.testing import CliRunner
from praatio import textgrid as praat

from asrkit.cli import main
from tests.annotations import elan, textgrid
from tests.toys import NOISE, RATE, speak


@pytest.fixture
def run(toy_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ASRKIT_MODEL", str(toy_model))

    def invoke(command, status=0):
        result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def interview(tmp_path, rng):
    """Two people who speak partly at once, each on a channel of their own. Returns their turns and their words."""
    samples, turns, words = rng.normal(0, NOISE, (8 * RATE, 2)), {}, {}
    for channel, speaker, start, text in [(1, "Ann", 1.5, "kim mask sumi"), (0, "Bo", 0.5, "asu ku mask")]:
        sound, spans = speak(text.split(), rng)
        samples[int(start * RATE) :][: len(sound), channel] = sound
        turns[speaker], words[speaker] = [(start, round(start + len(sound) / RATE, 2), text)], start + np.array(spans)
    soundfile.write(tmp_path / "talk.wav", samples, RATE)
    return turns, words


@pytest.fixture
def spans(tmp_path, rng):
    samples, spans = speak(["kim", "mask", "sumi", "asu"], rng)
    soundfile.write(tmp_path / "a.wav", samples, RATE)
    (tmp_path / "a.txt").write_text("kim mask sumi asu")
    return spans


def test_an_interview_keeps_its_tiers_and_gains_those_of_each_speaker(run, interview, tmp_path):
    turns, words = interview
    turns["Ann"] = [(*turns["Ann"][0][:2], "kim {LG} mask sumi")]
    (tmp_path / "talk.TextGrid").write_text(textgrid({**turns, "tones": [(1, "H*")], "notes": [(6, 7, "a door")]}, 8))
    run("align talk.wav -o out.TextGrid --doubts")
    grid = praat.openTextgrid(tmp_path / "out.TextGrid", False)
    assert "|".join(grid.tierNames) == (
        "Ann|Bo|tones|notes|Ann - words|Ann - phones|Ann - unplaced|Ann - doubts|Bo - words|Bo - phones|Bo - doubts"
    )
    labels = [grid.getTier(name).entries[0].label for name in ("tones", "notes", "Ann - unplaced")]
    assert grid.maxTimestamp == 8 and labels == ["H*", "a door", "{LG}"]
    for speaker, truth in words.items():
        np.testing.assert_allclose([each[:2] for each in grid.getTier(f"{speaker} - words").entries], truth, atol=0.03)
    if shutil.which("praat"):
        (tmp_path / "count.praat").write_text('Read from file: "out.TextGrid"\nwriteInfo: do("Get number of tiers")')
        assert subprocess.check_output(["praat", "--no-pref-files", "--run", "count.praat"], text=True) == "11"

    run("align talk.wav --text out.TextGrid --tiers Bo -o again.TextGrid")
    assert praat.openTextgrid(tmp_path / "again.TextGrid", False).tierNames == (*grid.tierNames, "words", "phones")


@pytest.mark.parametrize("suffix", ["eaf", "TextGrid"])
def test_elan_output_keeps_what_was_there(run, interview, tmp_path, suffix):
    turns, words = interview
    origin = 250 if suffix == "eaf" else 0
    (tmp_path / f"talk.{suffix}").write_text(elan(turns, "talk.wav", origin) if origin else textgrid(turns, 8))
    run("align talk.wav -o out.eaf")
    root = ElementTree.parse(tmp_path / "out.eaf").getroot()
    order = ["HEADER", "TIME_ORDER", "TIER", "LINGUISTIC_TYPE", "CONSTRAINT"]
    assert [each.tag for each in root] == sorted((each.tag for each in root), key=order.index)
    assert root.find("HEADER/MEDIA_DESCRIPTOR").get("MEDIA_URL").endswith("/talk.wav")
    ids = [each.get("ANNOTATION_ID") for each in root.findall("TIER/ANNOTATION/*")]
    assert len(set(ids)) == len(ids)
    times = {slot.get("TIME_SLOT_ID"): (int(slot.get("TIME_VALUE")) + origin) / 1000 for slot in root.iter("TIME_SLOT")}
    for speaker, truth in words.items():
        found = root.findall(f"TIER[@TIER_ID='{speaker} - words'][@PARTICIPANT='{speaker}']/*/*")
        assert [each[0].text for each in found] == turns[speaker][0][2].split()
        spans = [(times[each.get("TIME_SLOT_REF1")], times[each.get("TIME_SLOT_REF2")]) for each in found]
        np.testing.assert_allclose(spans, truth, atol=0.03)
    kept = "TIER[@TIER_ID='English@A'][@PARENT_REF='tx@A']" if origin else "TIER[@TIER_ID='Ann']"
    assert root.findtext(f"{kept}/*/*/*") == ("what it means" if origin else "kim mask sumi")
    assert "--overwrite" in run("align talk.wav -o out.eaf", 1).stderr


def test_subtitles_keep_their_cues_and_get_new_times(run, spans, tmp_path):
    texts = ["ANN: <i>kim</i>\nmask!", "[music]", "- BO: sumi — asu"]
    cues = (f"{n}\n00:01:0{n},000 --> 00:01:0{n},900\n{text}\n\n" for n, text in enumerate(texts, 1))
    (tmp_path / "old.srt").write_text("".join(cues))
    new = list(srt.parse(run("align a.wav --text old.srt --format srt").stdout))
    assert [cue.content for cue in new] == texts
    times = [time.total_seconds() for cue in new for time in (cue.start, cue.end)]
    assert times == sorted(times) and times[3] - times[2] > 0.2
    np.testing.assert_allclose([times[0], *times[4:]], [spans[0][0], spans[2][0], spans[3][1]], atol=0.03)
    assert "\nANN: kim\nmask!\n" in run("align a.wav --text old.srt --format vtt").stdout
    rows = list(csv.DictReader(io.StringIO(run("align a.wav --text old.srt --format csv").stdout)))
    timed = [(row["speaker"], row["word"]) for row in rows if row["start"]]
    assert timed == [("ANN", "kim"), ("ANN", "mask!"), ("BO", "sumi"), ("BO", "asu")]


def phones(result):
    return [" ".join(phone["phone"] for phone in word["phones"]) for word in json.loads(result.stdout)["words"]]


def test_a_lexicon_in_ipa_goes_first_and_keeps_its_symbols(run, spans, tmp_path):
    (tmp_path / "a.txt").write_text("one mask two <unk> three")
    (tmp_path / "ipa").write_text("one\tˈ kʰ ɪ ˥˩ ɱ\ntwo\tʃ ʊm iː\nthree\tɑ R u\n<unk>\tspn\n", "utf-8")
    (tmp_path / "map").write_text("R s")
    result = run("align a.wav --lexicon ipa --phone-map map")
    assert phones(result) == ["ˈkʰ ɪ˥˩ ɱ", "m a s k", "ʃ ʊm iː", "", "ɑ R u"]
    found = [(word["start"], word["end"]) for word in json.loads(result.stdout)["words"] if word["phones"]]
    np.testing.assert_allclose(found, spans, atol=0.03)


@pytest.mark.parametrize("option", ["--spelling", "--lexicon"])
def test_a_spelling_table_stands_in_for_a_lexicon(run, spans, tmp_path, option):
    (tmp_path / "a.txt").write_text("Кйим маск, суми асу.", "utf-8")
    (tmp_path / "table").write_text("к k\nйи i\nи i\nм m\nа a\nс s\nу u", "utf-8")
    assert phones(run(f"align a.wav {option} table")) == ["k i m", "m a s k", "s u m i", "a s u"]


def test_unknown_words_are_written_to_edit_and_then_used(run, spans, tmp_path):
    (tmp_path / "a.txt").write_text("ANN: kim [laughs] maks, sumi asu")
    run("check a.wav --unknown new.dict")
    assert (tmp_path / "new.dict").read_text() == "maks\tm a k s\n"
    (tmp_path / "new.dict").write_text("maks\tm a s k\n")
    assert "--overwrite" in run("check a.wav --unknown new.dict", 1).stderr
    assert phones(run("align a.wav --lexicon new.dict")) == ["", "k i m", "", "m a s k", "s u m i", "a s u"]


def test_a_wrong_phone_is_scored_low_and_the_true_one_is_named(run, spans, tmp_path):
    (tmp_path / "lexicon").write_text("sumi s a m i")
    table = run("align a.wav --lexicon lexicon --pronunciation --phones --format csv").stdout
    rows = sorted(csv.DictReader(io.StringIO(table)), key=lambda row: float(row["pronunciation"]))
    assert [(row["word"], row["phone"], row["heard"]) for row in rows if row["heard"]] == [("sumi", "a", "u")]
    assert 0 <= float(rows[0]["pronunciation"]) < 0.5 < float(rows[1]["pronunciation"]) <= 1


def test_a_phone_loop_hears_what_is_no_word(run, tmp_path, rng):
    soundfile.write(tmp_path / "a.wav", speak(["mask", "sumik"], rng)[0], RATE)
    assert run("decode a.wav --phone-loop").stdout.split() == list("masksumik")


def test_boundary_errors_against_a_hand_calculation(run, tmp_path):
    for folder in ("truth", "found"):
        (tmp_path / folder).mkdir()
    truth = [(1, 2, "Go,"), (2, 3, "on"), (3, 4, "sil"), (4, 5, "now"), (5, 6, "lost")]
    (tmp_path / "truth/a.TextGrid").write_text(textgrid({"words": truth}, 6))
    (tmp_path / "found/all.ctm").write_text("a 1 0.97 1.04 go\na 1 2.01 1.03 on\na 1 3.5 0.2 um\na 1 3.99 1.01 now\n")
    figures = json.loads(run("score --boundaries truth found --json").stdout)["words"]
    expected = {"boundaries": 5, "unmatched": 1, "mean_ms": 18, "within_20_ms": 0.6}
    expected |= {"bias_after_pause_ms": -20, "bias_before_pause_ms": 40}
    assert {key: figures[key] for key in expected} == pytest.approx(expected)


def test_boundaries_of_json_against_a_textgrid(run, spans):
    run("align a.wav -o a.jsonl"), run("align a.wav -o out.TextGrid")
    figures = json.loads(run("score --boundaries out.TextGrid a.jsonl --json").stdout)
    assert figures["phones"]["boundaries"] == 18 and figures["phones"]["mean_ms"] < 1


@pytest.mark.parametrize(
    "command",
    [
        "align a.wav --doubts",
        "align a.wav --tiers Ann",
        "align a.wav --phone-map a.txt",
        "align a.wav --pronunciation --format srt",
        "decode a.wav --phone-loop --grammar a.txt",
        "score a.txt a.txt --boundaries --errors",
        "check a.wav --overwrite",
        "train . -o new --lexicon a.txt --spelling a.txt",
    ],
)
def test_an_option_that_does_not_apply_is_a_wrong_call(run, spans, command):
    assert "applies only" in run(command, 2).stderr
