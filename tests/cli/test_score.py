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
        ("a go\na left", "hyp:2: the id 'a'"),
        ("go (a)\nno (b)\nlost", "hyp:3: expected words"),
        ("a 1 0.1 0.1 go\na 1 0.2 0.1 on\na 1 0.3", "hyp:3: expected a recording"),
        ("go (a)\nno { um / @ } (b)", "hyp:2: sclite's alternatives"),
        ("a 1 * * <ALT_BEGIN>", "hyp:1: sclite's alternatives"),
        ('{"id": "a"}', "hyp:1: expected an"),
    ],
)
def test_mistakes_are_named(score, text, message):
    result = score(REFERENCE | {"hyp": text}, "ref", "hyp")
    assert result.exit_code == 1 and message in result.stderr


def test_numba_is_not_started(tmp_path):
    (path := tmp_path / "ref").write_text("a go")
    command = [sys.executable, "-X", "importtime", "-m", "asrkit", "score", path, path]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "rapidfuzz" in imports and "numba" not in imports
