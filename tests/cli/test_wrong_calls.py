"""Calls that are refused before any work, which is why the files here need no real content."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from asrkit.cli import main
from asrkit.ready import BUNDLED


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("c").mkdir()
    for name in ("a.wav", "b.wav", "a.txt", "file", "a.slf", "c/a.wav", "c/a.txt"):
        Path(name).write_text("mine")
    return lambda line, *more: CliRunner().invoke(main, [*line.split(), *more], catch_exceptions=False)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("decode a.wav --partial --format json", "--partial"),
        ("decode - --partial", "--partial"),
        ("decode a.wav --rate 16000", "--rate"),
        ("decode a.wav --no-reject", "--no-reject"),
        ("decode a.wav --grammar file --no-reject --lm file", "--lm"),
        ("decode a.wav --grammar file --rescore file", "--rescore"),
        ("decode - --scheduler nowhere", "--scheduler"),
        ("decode a.wav --scheduler nowhere -j 2", "--jobs"),
        ("decode a.wav --encoding latin-1", "--encoding"),
        ("decode c --allow-pipes", "--allow-pipes"),
        ("decode a.wav --overwrite", "--overwrite"),
        ("decode a.wav --lexicon file --lexicon a.txt", "--lexicon"),
        ("decode a.wav -o x --lattices x", "--lattices"),
        ("decode a.wav --lattices x.slf", ".slf"),
        ("decode a.wav -o x.xml", ".xml"),
        ("decode a.wav b.wav -o x.srt", "one recording"),
        ("align a.wav --phones --format srt", "--phones"),
        ("align a.wav --lm file", "--lm"),
        ("align c --text a.txt", "--text"),
        ("align a.wav --report x.pdf", ".pdf"),
        ("spot a.wav -k go --format json -o x.csv", ".csv"),
        ("lm --lm file --order 2 -o x", "--order"),
        ("lm --lm file --verbatim -o x", "--verbatim"),
        ("lm file --verbatim --language it -o x", "--language"),
        ("lm file --weight 0.5 -o x", "--weight"),
        ("lm file -o x.bz2", ".bz2"),
        ("crossval c --test-share 0.1", "--test-share"),
        ("crossval c --splits 2 --folds 3", "--folds"),
        ("crossval c --grammar file --lm file", "--lm"),
        ("export c -o x.csv", ".csv"),
        ("adapt c -o x.zip", ".zip"),
        ("plot lattice a.slf --channel 1 -o x.png", "--channel"),
        ("plot alignment b.wav --encoding latin-1 -o x.png", "--encoding"),
    ],
)
def test_a_wrong_call_is_named_and_exits_with_2(run, line, named):
    result = run(line)
    assert result.exit_code == 2 and named in result.stderr.splitlines()[-1]
    assert not list(Path().glob("x*"))


@pytest.mark.parametrize("line", ["decode b.wav -o", "lm file -o", "export c -o", "align a.wav --report"])
@pytest.mark.parametrize("output", ["a.txt", "c/a.wav"])
def test_no_command_replaces_a_transcript_or_a_recording(run, line, output):
    assert "would overwrite" in run(line, output).stderr
    assert Path(output).read_text() == "mine"


def test_the_bundled_model_is_no_destination(run):
    assert "overwrite the bundled model" in run("train c -o", str(BUNDLED)).stderr


def test_a_read_only_model_is_refused_before_training(run):
    Path("model").mkdir()
    Path("model/model.json").write_text('{"asrkit_format": 1}')
    Path("model/model.json").chmod(0o444)
    assert "read-only" in run("train c -o model").stderr
