import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
import soundfile
from click.testing import CliRunner

import asrkit
from asrkit.cli import main


@pytest.fixture
def run(toy_model, toy_corpus, tmp_path, monkeypatch):
    shutil.copytree(toy_corpus / "s0", tmp_path / "corpus" / "s0")
    monkeypatch.chdir(tmp_path)
    return lambda command, *arguments, **more: CliRunner().invoke(
        main, [command, "--model", str(toy_model), *arguments], catch_exceptions=False, **more
    )


@pytest.fixture
def said(toy_corpus):
    return (toy_corpus / "s0" / "s0-0.txt").read_text()


ONE = "corpus/s0/s0-0.wav"


def test_one_file_prints_the_words_and_nothing_else(run, said):
    assert run("decode", ONE).stdout == said + "\n"


def test_the_batch_goes_on_after_a_failure(run, said, tmp_path):
    (tmp_path / "bad.wav").write_text("not audio")
    result = run("decode", "bad.wav", ONE, "absent.wav")
    assert (result.exit_code, result.stdout) == (1, f"s0-0 {said}\n")
    assert "bad.wav" in result.stderr and "absent.wav" in result.stderr


def test_a_file_does_not_depend_on_its_neighbours(run):
    alone = run("decode", ONE, "--format", "json").stdout
    assert run("decode", ONE, "corpus/s0/s0-1.wav", "--format", "json", "-j", "2").stdout.startswith(alone)


def test_a_corpus_decodes_into_what_score_reads_with_lattices(run, tmp_path):
    assert run("decode", "corpus", "-o", "out.ctm", "--lattices", "lattices").exit_code == 0
    assert "0.00%" in CliRunner().invoke(main, ["score", "corpus", "out.ctm"]).stdout
    assert (
        asrkit.read_slf(next(tmp_path.rglob("s0-0.slf"))).oracle_errors((tmp_path / "corpus/s0/s0-0.txt").read_text())
        == 0
    )


def test_rescoring_applies_the_larger_model(run, said):
    assert CliRunner().invoke(main, ["lm", "corpus/s0/s0-0.txt", "--order", "4", "-o", "big.arpa"]).exit_code == 0
    assert run("decode", ONE, "--rescore", "big.arpa").stdout == said + "\n"


def test_standard_input(run, said, tmp_path):
    assert run("decode", "-", input=(tmp_path / ONE).read_bytes()).stdout == said + "\n"
    assert run("decode", "-", ONE).exit_code == 2


def test_grammars(run, tmp_path):
    (tmp_path / "phrases").write_text("usiuk sikau\n")
    assert run("decode", ONE, "--grammar", "phrases").stdout == "\n"
    assert run("decode", ONE, "--grammar", "phrases", "--no-reject").stdout == "usiuk sikau\n"


@pytest.mark.parametrize(
    "arguments",
    [
        ("decode", ONE, "-o", ONE),
        ("decode", "-o", ONE, "corpus/s0/s0-1.wav"),
        ("decode", "corpus", "-o", "corpus/s0/s0-0.txt"),
        ("align", ONE, "-o", "corpus/s0/s0-0.txt"),
        ("adapt", "corpus", "-o", "corpus"),
    ],
)
def test_no_input_is_overwritten(run, tmp_path, arguments):
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert run(*arguments).exit_code == 1
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_align_and_spot(run, said):
    aligned = json.loads(run("align", ONE, "--text", "corpus/s0/s0-0.txt").stdout)
    assert (aligned["text"], aligned["gaps"]) == (said, [])
    found = json.loads(run("spot", ONE, "--keyword", said.split()[0]).stdout)["words"]
    assert found[0]["start"] == pytest.approx(aligned["words"][0]["start"], abs=0.03)


def test_a_wrong_path_is_named_and_spares_the_output(run, tmp_path):
    (tmp_path / "old.json").write_text("old")
    assert "lost.wav: There is no such file" in run("align", "lost.wav", "-o", "old.json").stderr
    assert (tmp_path / "old.json").read_text() == "old"


def test_phones_that_the_model_lacks_are_one_summary(run, tmp_path):
    (tmp_path / "lexicon").write_text("kim k i m\nbox Q X\nxi X i")
    (line,) = (line for line in run("align", ONE, "--lexicon", "lexicon").stderr.splitlines() if "lacks" in line)
    assert "2 pronunciations" in line and line.endswith(": Q X")


def test_train_info_and_adapt(run, said, tmp_path):
    assert CliRunner().invoke(main, ["train", "corpus", "-o", "new"]).exit_code == 0
    assert run("adapt", "corpus", "-o", "adapted").exit_code == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["adapted", "corpus", "new"]
    assert "mono" in CliRunner().invoke(main, ["info", "new"]).stdout
    assert [asrkit.load(name).transcribe(ONE).text for name in ("new", "adapted")] == [said, said]


def test_help_imports_nothing_heavy():
    code = "import sys, asrkit.cli; asrkit.cli.main(['--help'], standalone_mode=False); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("False\n")


@pytest.mark.parametrize("format", ["text", "json", "ctm", "csv", "srt", "textgrid"])
def test_a_run_in_which_every_input_fails_changes_no_file(run, tmp_path, format):
    for name in ("bad.wav", "bad.txt", "old", "old.html"):
        (tmp_path / name).write_text("old")
    for output in ("old", "new"):
        assert run("align", "bad.wav", "--format", format, "-o", output, "--report", "old.html").exit_code == 1
    assert (tmp_path / "old").read_text() == (tmp_path / "old.html").read_text() == "old"
    assert not (tmp_path / "new").exists()


def test_aligning_again_needs_overwrite(run, tmp_path):
    (grid := tmp_path / "grids" / "s0-0.TextGrid").parent.mkdir()
    grid.write_text("corrected")
    call = ("align", ONE, "--format", "textgrid", "-o", "grids")
    assert run(*call).exit_code == 1 and grid.read_text() == "corrected"
    assert run(*call, "--overwrite").exit_code == 0 and "phones" in grid.read_text()


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_saves_the_live_transcript(toy_model, toy_corpus, tmp_path, said, name):
    number = getattr(signal, name)
    command = [sys.executable, "-m", "asrkit", "decode", "-", "--model", toy_model, "-o", tmp_path / "live.txt"]
    samples, _ = soundfile.read(toy_corpus / "s0" / "s0-0.wav", dtype="int16")
    rate = soundfile.info(toy_corpus / "s0" / "s0-0.wav").samplerate
    with subprocess.Popen(
        [*command, "--rate", str(rate)], stdin=subprocess.PIPE, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as process:
        process.stdin.write(samples.tobytes() + bytes(1 << 19))  # No pipe holds this much, so the speech was read.
        process.stdin.flush()
        process.send_signal(number)
        assert process.wait(120) == 0
    assert (tmp_path / "live.txt").read_text() == said + "\n"


def test_intents_slots_lists_and_rejections(run, said, tmp_path):
    first, *rest = said.split()
    (tmp_path / "g.jsgf").write_text(f"public <go> = {first} <rest> {{rest}};")
    (tmp_path / "right.txt").write_text(" ".join(rest))
    (tmp_path / "wrong.txt").write_text(" ".join([*rest[:-1], "misak"]))
    options = ONE, "--grammar", "g.jsgf", "--format", "json", "--list"
    right, wrong = (run("decode", *options, f"rest={name}.txt") for name in ("right", "wrong"))
    assert json.loads(right.stdout).items() >= {"intent": "go", "slots": {"rest": " ".join(rest)}}.items()
    assert json.loads(wrong.stdout).items() >= {"text": "", "rejected": True, "heard": said}.items()
    assert f"sounds like: {said}" in wrong.stderr
    assert json.loads(run("decode", *options, "rest=wrong.txt", "--threshold", "0").stdout)["confidence"] < 0.5
    assert "NAME=FILE" in run("decode", *options, "right.txt").stderr
    assert "only with --grammar" in run("decode", ONE, "--list", "rest=right.txt").stderr


def test_hotwords_are_written_as_given(run, said, tmp_path):
    (tmp_path / "hot.txt").write_text(f"{(phrase := ' '.join(said.split()[:2]).title())} 2\n")
    assert run("decode", ONE, "--hotwords", "hot.txt").stdout.startswith(phrase)


def test_spotting_on_standard_input_gives_a_line_for_each_detection(run, said, tmp_path):
    samples, word = soundfile.read(tmp_path / ONE, dtype="<i2")[0], said.split()[1]
    result = run("spot", "-", "--rate", "16000", "--keyword", word, "--false-alarms", "1e4", input=samples.tobytes())
    lines = map(json.loads, result.stdout.splitlines())
    assert [[each["word"] for each in line["words"]] for line in lines] == [[word]] * said.split().count(word)
