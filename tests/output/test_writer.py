import csv
import json
import random
import re
import shutil
import subprocess
from dataclasses import replace

import av
import pytest
import srt
from hypothesis import given, settings
from hypothesis import strategies as st

from asrkit.errors import AsrkitError
from asrkit.evaluation import error_rate, read_texts
from asrkit.output import FORMATS, format_for, write_transcripts
from asrkit.text import id_field
from asrkit.text.textgrid import read_textgrid
from asrkit.transcript import Phone, Transcript, Word


def said(name, text, start=0.0, **fields):
    words = [Word(word, start + n / 2, start + n / 2 + 0.4, 0.9) for n, word in enumerate(text.split())]
    return Transcript(name, tuple(words), start, start + len(words) / 2, **fields)


def never():
    pytest.fail("work was begun")
    yield


PHONES = (Phone("ʃ", 0.1, 0.15, -1.5, 0.01, 0.02), Phone("i", 0.15, 0.3, float("-inf")))
ALIGNED = Transcript(
    "a", (Word('"Shé"', 0.1, 0.3, score=-1.0, phones=PHONES), Word("no", None, None, phones=())), 0, 1, gaps=((0.5, 1),)
)
TALK = [said("t2", "no", 2, recording="t", speaker="Bo"), said("t1", "go on", 1, recording="t", speaker="Ann")]


@pytest.mark.parametrize(
    ("transcripts", "format", "several", "expected"),
    [
        ([said("a", "go é")], "text", False, "go é\n"),
        ([said("a", "g", final=False), said("a", "")], "text", False, "\n"),
        ([said("a b", "go"), said("c\udce9", "")], "text", True, "a_b go\nc\\udce9\n"),
        ([said("a (1)", "go"), said("c", "")], "trn", True, "go (a__1_)\n (c)\n"),
        (TALK, "ctm", True, "t 1 1.000 0.400 go 0.900\nt 1 1.500 0.400 on 0.900\nt 1 2.000 0.400 no 0.900\n"),
        ([said("b", "g"), said("a", "n")], "ctm", True, "a 1 0.000 0.400 n 0.900\nb 1 0.000 0.400 g 0.900\n"),
        ([Transcript("a", (Word("next train", 0, 1),))], "ctm", False, "a 1 0.000 1.000 next_train\n"),
        ([ALIGNED], "ctm", False, 'a 1 0.100 0.200 "Shé"\n'),
        ([said("a", "<b>&", 3661)], "vtt", False, "WEBVTT\n\n01:01:01.000 --> 01:01:01.400\n&lt;b&gt;&amp;\n\n"),
    ],
)
def test_standard_output(capsysbinary, transcripts, format, several, expected):
    write_transcripts(transcripts, format, None, several)
    assert capsysbinary.readouterr().out == expected.encode()


def test_json(capsys):
    write_transcripts([said("one", "go"), ALIGNED, TALK[0]], "json", None, True)
    one, aligned, span = map(json.loads, capsys.readouterr().out.splitlines())
    assert one == {"id": "one", "text": "go", "words": [{"word": "go", "start": 0, "end": 0.4, "confidence": 0.9}]}
    assert aligned["gaps"] == [{"start": 0.5, "end": 1}]
    assert aligned["words"][1] == {"word": "no", "start": None, "end": None, "phones": []}
    first, second = aligned["words"][0]["phones"]
    assert list(first.values()) == ["ʃ", 0.1, 0.15, -1.5, 0.01, 0.02] and second["score"] is None
    assert (span["recording"], span["speaker"], span["start"]) == ("t", "Bo", 2)


def test_a_ctm_of_phones(capsys):
    write_transcripts([ALIGNED], "ctm", None, False, phones=True)
    assert capsys.readouterr().out == "a 1 0.100 0.050 ʃ\na 1 0.150 0.150 i\n"


@pytest.mark.parametrize("format", ["text", "json", "trn", "ctm"])
def test_each_result_is_out_before_the_next_is_made(capfd, format):
    def results():
        yield said("a", "go")
        assert "go" in capfd.readouterr().out

    write_transcripts(results(), format, None, several=format != "ctm")


@settings(derandomize=True, deadline=None, database=None, max_examples=80)
@given(
    st.dictionaries(st.text("a1é/.", min_size=1), st.lists(st.text('a1é."=<', min_size=1), min_size=1), min_size=1),
    st.sampled_from(["text", "json", "trn", "ctm"]),
)
def test_what_is_written_can_be_scored(tmp_path_factory, words, format):
    texts = {f"({name} )": " ".join(own) for name, own in words.items()}
    path = tmp_path_factory.getbasetemp() / f"hyp{FORMATS[format]}"
    write_transcripts([said(*item) for item in texts.items()], format, path, True)
    assert read_texts(path) == {id_field(name): text for name, text in texts.items()}


def test_a_failure_leaves_the_old_file(tmp_path):
    (path := tmp_path / "out.txt").write_text("old")
    with pytest.raises(ZeroDivisionError):
        write_transcripts((said("a", str(1 / n)) for n in (1, 0)), "text", path, True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_inputs_are_never_overwritten(tmp_path):
    (grid := tmp_path / "a.TextGrid").write_text("mine")
    (link := tmp_path / "link").symlink_to(grid)
    for output, format, source in [
        (grid, "json", grid),
        (link, "text", grid),
        (grid, "text", tmp_path),
        (tmp_path, "textgrid", grid),
    ]:
        with pytest.raises(AsrkitError, match="overwrite the input"):
            write_transcripts(never(), format, output, True, [source])
    write_transcripts([said("a", "go")], "srt", tmp_path, True, [grid])
    assert grid.read_text() == "mine" and (tmp_path / "a.srt").exists()


def test_each_id_gets_a_file_inside_the_folder(tmp_path):
    ids = [
        "a/1",
        "A/1",
        "a/1",
        "a/1",
        "../up",
        f"{tmp_path}/root",
        "..",
        "..\\b",
        "a.b",
        "a.c",
        "é" * 300,
        "x/" * 3000,
        "\0",
    ]
    write_transcripts([said(name, "go") for name in ids] + TALK, "vtt", tmp_path / "out", True)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(files) == len(ids) + 1 and all(path.is_relative_to(tmp_path / "out") for path in files)
    assert (tmp_path / "out/a/1.vtt").exists()
    assert re.findall("<v .*", (tmp_path / "out/t.vtt").read_text()) == ["<v Ann>go on", "<v Bo>no"]


def test_a_link_does_not_lead_out_of_the_folder(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/a").symlink_to(tmp_path)
    with pytest.raises(AsrkitError, match="leads out"):
        write_transcripts([said("a/1", "go")], "srt", tmp_path / "out", True)


def test_one_document_holds_one_recording():
    with pytest.raises(AsrkitError, match="name a folder"):
        write_transcripts([said("a", "go"), said("b", "no")], "srt", None, True)


def test_a_slash_asks_for_a_folder(tmp_path):
    with pytest.raises(AsrkitError, match="json goes in one file"):
        write_transcripts([], "json", f"{tmp_path}/out/", several=True)
    write_transcripts([said("a", "go")], "srt", f"{tmp_path}/new/", False)
    assert (tmp_path / "new/a.srt").is_file()


def test_suffixes():
    assert [format_for(f"a{suffix.upper()}") for suffix in FORMATS.values()] == list(FORMATS)
    assert (format_for("a.json"), format_for(None), format_for("folder", "textgrid")) == ("json", "text", "textgrid")


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_subtitles_are_short_and_complete(tmp_path, format):
    text = " ".join(["a", "considerable", "sentence.", "Dr.", "Who"] + ["considerably", "longer"] * 30)
    write_transcripts([said("a", text)], format, path := tmp_path / f"a.{format}", False)
    with av.open(str(path)) as container:
        cues = [(bytes(cue).decode(), cue.duration * cue.time_base) for cue in container.demux() if cue.size]
    assert " ".join(cue for cue, _ in cues).split() == text.split()
    assert cues[0][0] == "a considerable sentence." and cues[1][0].startswith("Dr. Who")
    assert all(seconds <= 7 and re.fullmatch(r".{1,42}(\n.{1,42})?", cue) for cue, seconds in cues)


def test_markup_stays_text_in_srt(capsys):
    write_transcripts([said("a", "<i> {\\an8} -->")], "srt", None, False)
    (cue,) = srt.parse(capsys.readouterr().out)
    assert cue.content.replace("\u2060", "") == "<i> {\\an8} -->" and not re.search(r"<i|\{\\|-->", cue.content)


def test_textgrid_tiers(tmp_path):
    overlapping = replace(TALK[0], words=(Word("a", 2, 2.5), Word("b", 2.4, 3), Word("c", 3, 3)))
    write_transcripts([overlapping, TALK[1]], "textgrid", path := tmp_path / "t.TextGrid", True)
    assert read_textgrid(path) == [
        ("Bo - words", [(2, 2.5, "a"), (2.5, 3, "b c")]),
        ("Ann - words", [(1, 1.4, "go"), (1.5, 1.9, "on")]),
    ]


@pytest.mark.skipif(not shutil.which("praat"), reason="needs Praat")
@pytest.mark.parametrize(
    ("transcript", "labels"),
    [(ALIGNED, ["", '"Shé"', "", "", "ʃ", "i", "", "", "no", "", "speech without text"]), (said("a", ""), [""])],
)
def test_praat_reads_the_textgrid(tmp_path, transcript, labels):
    write_transcripts([transcript], "textgrid", tmp_path / "a.TextGrid", False)
    (tmp_path / "labels.praat").write_text("""
        Read from file: "a.TextGrid"
        for tier to do("Get number of tiers")
            for interval to do("Get number of intervals...", tier)
                appendInfoLine: do$("Get label of interval...", tier, interval)
            endfor
        endfor
        Save as short text file: "b.TextGrid"
    """)
    command = ["praat", "--no-pref-files", "--utf8", "--run", tmp_path / "labels.praat"]
    assert subprocess.check_output(command, encoding="utf-8").splitlines() == labels
    assert read_textgrid(tmp_path / "b.TextGrid") == read_textgrid(tmp_path / "a.TextGrid")


@pytest.mark.skipif(not shutil.which("sctk"), reason="needs sclite")
@pytest.mark.parametrize("format", ["trn", "ctm"])
def test_sclite_accepts_and_agrees(tmp_path, format):
    draw = random.Random(0)
    references = {f"s-{n:02}": " ".join(draw.choices("abcdefghij", k=12)) for n in range(50)}
    heard = [
        said(name, " ".join(draw.choice([word] * 8 + ["", "b", f"{word} c"]) for word in text.split()))
        for name, text in references.items()
    ]
    heard[3] = said(heard[3].id, "")
    write_transcripts(heard, format, path := tmp_path / "hyp", True)
    kind, line = ("trn", "{1} ({0})\n") if format == "trn" else ("stm", "{0} 1 s 0 99 {1}\n")
    (tmp_path / "ref").write_text("".join(line.format(*item) for item in references.items()))
    command = ["sctk", "sclite", "-r", tmp_path / "ref", kind, "-h", path, format, "-i", "rm", "-o", "rsum", "stdout"]
    counts = re.findall(r"\d+", re.search(r"\| Sum .*", subprocess.check_output(command, text=True))[0])
    ours = error_rate(references, read_texts(path))
    assert [int(counts[n]) for n in (1, 3, 4, 5)] == [ours.words, ours.substitutions, ours.deletions, ours.insertions]


CALL = Transcript(
    "call", (Word("hi", 0, 1, channel=2), Word("oh", 0.5, 1.5, channel=1), Word("no", 1.5, 2, channel=1)), end=2
)


@pytest.mark.parametrize(
    ("format", "several", "expected"),
    [
        ("text", False, "[channel 2] hi\n[channel 1] oh no\n"),
        ("text", True, "call-channel1 oh no\ncall-channel2 hi\n"),
        ("trn", False, "oh no (call-channel1)\nhi (call-channel2)\n"),
        ("ctm", False, "call 1 0.500 1.000 oh\ncall 1 1.500 0.500 no\ncall 2 0.000 1.000 hi\n"),
        ("json", False, '{"word": "hi", "start": 0.0, "end": 1.0, "channel": 2}'),
        ("csv", False, '"call","call","","2",1,"hi"'),
        ("srt", False, "00:00:01,000\n[channel 2] hi\n\n2\n00:00:00,500 --> 00:00:02,000\n[channel 1] oh no\n"),
        ("vtt", False, "<v channel 2>hi\n\n00:00:00.500 --> 00:00:02.000\n<v channel 1>oh no\n"),
    ],
)
def test_every_format_says_which_channel_is_which(capsys, format, several, expected):
    write_transcripts([CALL], format, None, several)
    assert expected in capsys.readouterr().out


def test_each_channel_has_a_tier(tmp_path):
    write_transcripts([CALL], "textgrid", path := tmp_path / "call.TextGrid", False)
    assert read_textgrid(path) == [
        ("channel 1 - words", [(0.5, 1.5, "oh"), (1.5, 2, "no")]),
        ("channel 2 - words", [(0, 1, "hi")]),
    ]


def test_a_table_of_phones_or_words(capsys):
    later = (Word("=1,", 0.3, 0.4, phones=(Phone("w", 0.3, 0.4),)), Word("a", 0.6, 0.7, phones=(Phone("ə", 0.6, 0.7),)))
    transcript = replace(ALIGNED, words=ALIGNED.words + later, speaker="@ann")

    def table(phones, *columns):
        write_transcripts([transcript], "csv", None, False, phones=phones)
        rows = csv.DictReader(capsys.readouterr().out.splitlines())
        return [tuple(row[column] for column in columns) for row in rows]

    assert table(True, "word", "previous_phone", "phone", "next_phone", "start", "duration", "score") == [
        ('"Shé"', "", "ʃ", "i", "0.1", "0.05", "-1.5"),
        ('"Shé"', "ʃ", "i", "w", "0.15", "0.15", ""),
        ("no", "", "", "", "", "", ""),
        ("'=1,", "i", "w", "", "0.3", "0.1", ""),
        ("a", "", "ə", "", "0.6", "0.1", ""),
    ]
    assert table(False, "file", "speaker", "phones", "next_phone", "end")[0] == ("a", "'@ann", "ʃ i", "w", "0.3")


def test_untimed_marks_stay_with_their_own_sentence(capsys):
    times = {"Really": (0, 1), "Never": (3, 4)}
    words = tuple(
        Word(token, *times.get(token, (None, None)))
        for token in ["«", "Really", "?", "»", "—", "Never", "[sighs]", "."]
    )
    write_transcripts([Transcript("a", words, end=5)], "srt", None, False)
    cues = [(cue.start.seconds, cue.end.seconds, cue.content) for cue in srt.parse(capsys.readouterr().out)]
    assert cues == [(0, 1, "« Really ? »"), (3, 4, "— Never [sighs] .")]


@pytest.mark.parametrize("timed_share", [0, 0.03, 0.5, 0.9])
def test_subtitles_keep_every_token_in_order(capsys, timed_share):
    draw, words, now = random.Random(1), [], 0.0
    for token in draw.choices(["a", "longer", "sentence.", "?", "—", "(", "[laughs]"], k=400):
        start = now + draw.choice([0, 0, 2])
        words.append(Word(token, start, now := start + 0.3) if draw.random() < timed_share else Word(token, None, None))
    write_transcripts([transcript := Transcript("a", tuple(words), end=now + 1)], "srt", None, False)
    cues = list(srt.parse(capsys.readouterr().out))
    assert " ".join(cue.content for cue in cues).split() == transcript.text.split()
    assert all(cue.start < cue.end and cue.content.count("\n") < 2 for cue in cues)


@pytest.mark.skipif(not shutil.which("sctk"), reason="needs sclite")
def test_sclite_matches_the_sides_of_a_call(tmp_path):
    sides = [
        said(f"call-{side}", text, start, recording="call", channel_label=side)
        for side, text, start in [("B", "no thanks", 0), ("A", "good day", 0.2), ("B", "bye", 3)]
    ]
    write_transcripts(sides, "ctm", path := tmp_path / "hyp.ctm", True)
    (stm := tmp_path / "ref.stm").write_text("call A ann 0 9 good day\ncall B bo 0 9 no thanks bye\n")
    command = ["sctk", "sclite", "-r", stm, "stm", "-h", path, "ctm", "-o", "rsum", "stdout"]
    counts = re.findall(r"\d+", re.search(r"\| Sum .*", subprocess.check_output(command, text=True))[0])
    assert list(map(int, counts[:6])) == [2, 5, 5, 0, 0, 0]
