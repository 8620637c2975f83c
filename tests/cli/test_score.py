import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from asrkit.cli import main

REFERENCE = {"ref": "a Go left, now\nb stop\n"}


@pytest.fixture
def score(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, *arguments):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        return CliRunner().invoke(main, ["score", *arguments], catch_exceptions=False)

    return run


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("ref", REFERENCE),
        ("ref", {"ref": "<s> GO LEFT NOW </s> (a)\r\nSTOP (b -12)\r\n"}),
        ("c", {"c/a.wav": "", "c/a.txt": "go left now", "c/b.wav": "", "c/b.lab": "stop"}),
        ("c", {"c/wav.scp": "a false |", "c/text": REFERENCE["ref"]}),
        (
            "c.jsonl",
            {
                "a.wav": "",
                "b.wav": "",
                "c.jsonl": '{"wav":"a.wav","text":"go left now"}\n{"wav":"b.wav","text":"stop"}',
            },
        ),
    ],
)
@pytest.mark.parametrize(
    "hypotheses",
    [
        {"hyp": "b\na go right now\n"},
        {"hyp": "go right now (a)\n (b)\n"},
        {"hyp": ";; note\na 1 0.5 0.1 now\na 1 0.1 0.1 go 0.9\na 1 0.2 0.1 right\n"},
        {"hyp.jsonl": '{"id": "a", "text": "go right now", "words": []}\n{"id": "b", "text": ""}'},
    ],
)
def test_any_two_formats(score, name, reference, hypotheses):
    result = score(reference | hypotheses, name, *hypotheses)
    assert result.stdout.startswith("WER 50.00% (2 / 4: 1 substituted, 1 deleted, 0 inserted;")


def test_a_ctm_is_compared_by_recording(score):
    corpus = {"c/wav.scp": "r r.wav", "c/text": "u left\nv go", "c/segments": "u r 2 3\nv r 0 1"}
    result = score(corpus | {"hyp": "r 1 0.1 0.1 go\nr 1 2.1 0.1 left"}, "c", "hyp", "--json")
    rate = json.loads(result.stdout)["wer"]
    assert (rate["errors"], rate["words"]) == (0, 2)


def test_the_channels_of_a_ctm_do_not_mix(score):
    files = {"ref": "r go on yes", "hyp": "r A 0.1 0.1 go\nr A 0.5 0.1 on\nr B 0.3 0.1 yes"}
    assert score(files, "ref", "hyp").stdout.startswith("WER 0.00%")


def test_errors_side_by_side_and_ids_on_one_side(score):
    result = score(REFERENCE | {"hyp": "a uh go lift now\nz what"}, "ref", "hyp", "--errors")
    assert result.stdout.startswith(
        "a\nref: ** go left now\nhyp: uh go lift now\n     I     S\n\nb\nref: stop\nhyp: ****"
    )
    assert "counted as deleted: 1 (b)" in result.stderr and "not counted: 1 (z)" in result.stderr


def test_plain_text(score):
    assert score({"ref": "go\nleft", "hyp": "no left"}, "ref", "hyp", "--no-ids").stdout.startswith("WER 50.00%")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("go left", "--no-ids"),
        ("a 1 ann 0.0 1.0 go\na 1 ann 1.0 2.0 on\na 1 ann", "hyp:3: An STM line"),
        ('<?xml version="1.0"?>\n<ANNOTATION_DOCUMENT>', "hyp:2: This ELAN document is damaged"),
        ("a go\na left", "hyp:2: The id 'a'"),
        ("go (a)\nno (b)\nlost", "hyp:3: A TRN line"),
        ("a 1 0.1 0.1 go\na 1 0.2 0.1 on\na 1 0.3", "hyp:3: A CTM line"),
        ("go (a)\nno { um / @ } (b)", "hyp:2: sclite's alternatives"),
        ("a 1 * * <ALT_BEGIN>", "hyp:1: sclite's alternatives"),
        ('{"id": "a"}', "hyp:1: The object needs an"),
    ],
)
def test_mistakes_are_named(score, text, message):
    result = score(REFERENCE | {"hyp": text}, "ref", "hyp")
    assert result.exit_code == 1 and message in result.stderr


def test_numba_is_not_started(tmp_path):
    (path := tmp_path / "ref").write_text("u1 go")
    command = [sys.executable, "-X", "importtime", "-m", "asrkit", "score", path, path]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "rapidfuzz" in imports and "numba" not in imports


def counts(result):
    rate = json.loads(result.stdout)["wer"]
    return rate["errors"], rate["words"]


@pytest.mark.parametrize(
    ("reference", "hypothesis"),
    [("He had never been.", "he had never bean"), ("he had\nnever been", "he had never bean")]
    + [("he had\nthe bean", "he had\nthe been"), ("go on\nturn left", "go on\nburn left")],
)
def test_a_first_word_is_not_taken_for_an_id(score, reference, hypothesis):
    result = score({"ref": reference, "hyp": hypothesis}, "ref", "hyp")
    assert result.exit_code == 1 and "--no-ids" in result.stderr
    assert counts(score({}, "ref", "hyp", "--no-ids", "--json")) == (1, 4)


def test_an_id_that_looks_like_a_word(score):
    files = {"c/yes.wav": "", "c/yes.txt": "yes please", "ref": "yes yes please", "hyp": "yes yes please"}
    assert counts(score(files, "ref", "hyp", "--ids", "--json")) == counts(score({}, "c", "hyp", "--json")) == (0, 2)
    assert "--no-ids" in score({"hyp": "yes please"}, "c", "hyp").stderr
    assert counts(score({}, "c", "hyp", "--no-ids", "--json")) == (0, 2)


@pytest.mark.parametrize(
    "hypothesis",
    [
        "1\n00:00:01,000 --> 00:00:02,000\ngo left\n",
        '{"id": "a", "text": "go left"}',
        "a 1 0.1 0.1 go\na 1 0.2 0.1 left",
    ],
)
def test_a_structured_file_is_never_compared_as_plain_words(score, hypothesis):
    assert counts(score({"ref": "Go left.", "hyp": hypothesis}, "ref", "hyp", "--no-ids", "--json")) == (0, 2)


STM = """;; LABEL "F" "Female" ""
call A ann 0.00 1.00 <o,f0,female> go on
call A ann 1.00 2.00 <o,f0,female> IGNORE_TIME_SEGMENT_IN_SCORING
call B bo 0.00 2.00 <o,f0,male> yes sir
"""
TURNS = [("go", 1, 0.1), ("yes", 2, 0.3), ("on", 1, 0.5), ("sir", 2, 1.5)]
TWO_CHANNELS = {
    "ctm": "".join(f"call {channel} {start} 0.1 {word}\n" for word, channel, start in TURNS),
    "json": json.dumps(
        {"id": "call", "text": "go yes on sir", "words": [{"word": w, "channel": c, "start": s} for w, c, s in TURNS]}
    ),
    "text": "call-channel1 go on\ncall-channel2 yes sir",
    "trn": "go on (call-channel1)\nyes sir (call-channel2)",
}


@pytest.mark.parametrize("format", TWO_CHANNELS)
def test_two_channels_against_an_stm(score, format):
    assert counts(score({"ref": STM, "hyp": TWO_CHANNELS[format]}, "ref", "hyp", "--json")) == (0, 4)


def test_an_stm_can_exclude_times_on_one_channel(score):
    assert counts(score({"ref": STM, "hyp": TWO_CHANNELS["ctm"] + "call 1 1.5 0.1 uh"}, "ref", "hyp", "--json")) == (
        0,
        4,
    )


@pytest.mark.parametrize("reference", ["go yes on sir", "go on yes sir"])
@pytest.mark.parametrize("hypothesis", [TWO_CHANNELS["ctm"], "".join(f"[channel {c}] {w}\n" for w, c, _ in TURNS)])
def test_two_channels_against_plain_text_in_either_order(score, reference, hypothesis):
    assert counts(score({"ref": reference, "hyp": hypothesis}, "ref", "hyp", "--no-ids", "--json")) == (0, 4)


def test_two_systems_are_compared(score):
    files = REFERENCE | {"one": "a go right\nb top\n", "two.trn": "go left now (a)\n"}
    lines = score(files, "ref", "one", "two.trn", "--utterances").stdout.splitlines()
    assert lines[0].split()[:3] == ["id", "words", "A:errors"]
    assert [line.split() for line in lines[1:3]] == [list("a321100000"), list("b111001010")]
    assert lines[4].startswith("A WER 75.00%") and lines[5].startswith("B WER 25.00%")
    assert lines[6].startswith("B-A WER -50.00% (95% interval") and "p = 1;" in lines[6]
    found = json.loads(score({}, "ref", "one", "two.trn", "--json").stdout)["wer"]
    assert (found["difference"], found["b_better"], found["b"]["utterances"]["b"]["deletions"]) == (-0.5, 1, 1)


def test_systems_must_be_divided_alike(score):
    files = {"c/wav.scp": "r r.wav", "c/text": "u1 go\nu2 on", "c/segments": "u1 r 0 1\nu2 r 1 2"}
    result = score(files | {"one": "u1 go\nu2 on", "two": "r 1 0.1 0.1 go"}, "c", "one", "two")
    assert result.exit_code == 1 and "by recording" in result.output
