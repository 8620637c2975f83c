import shutil

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

import asrkit
from asrkit.cli import main


@pytest.fixture
def plot(toy_model, toy_corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(toy_corpus / "s0" / "s0-0.wav", "bare.wav")
    soundfile.write("silence.wav", np.zeros(16000), 16000)
    (tmp_path / "said.txt").write_text("u1 go left\n")
    (tmp_path / "heard.txt").write_text("u1 no left\n")
    names = {"MODEL": toy_model, "CORPUS": toy_corpus, "AUDIO": toy_corpus / "s0" / "s0-0.wav"}
    return lambda line: CliRunner().invoke(main, ["plot", *(str(names.get(word, word)) for word in line.split())])


@pytest.mark.parametrize(
    ("line", "label"),
    [
        ("alignment AUDIO --model MODEL", "Phones"),
        ("alignment bare.wav --model MODEL --start 0.2 --end 1", "Phones"),
        ("trellis AUDIO --model MODEL", "Best path"),
        ("lattice AUDIO --model MODEL", "100%"),
        ("training MODEL", "mono"),
        ("confusion said.txt heard.txt", "go"),
        ("confusion said.txt heard.txt --letters", "g"),
        ("confusion said.txt heard.txt --no-ids", "u1"),
        ("regions CORPUS a i u --model MODEL --jobs 1", "u"),
    ],
)
def test_each_picture_is_written(plot, tmp_path, line, label):
    result = plot(f"{line} -o out.svg")
    assert result.exit_code == 0, result.output
    assert f"<!-- {label} -->" in (tmp_path / "out.svg").read_text(encoding="utf-8")


def test_a_saved_lattice_needs_no_model(plot, toy_model, tmp_path):
    asrkit.write_slf(asrkit.load(toy_model).transcribe("bare.wav").lattice, "one.slf")
    assert plot("lattice one.slf -o out.PNG").exit_code == 0
    assert (tmp_path / "out.PNG").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("training MODEL -o out.txt", 2, ".png, .svg or .pdf"),
        ("alignment AUDIO --model MODEL --start 99 -o out.png", 1, "nothing to draw"),
        ("trellis silence.wav --model MODEL -o out.png", 1, "needs aligned words"),
        ("lattice said.txt --model MODEL -o out.png", 1, "is not audio"),
        ("regions CORPUS a i x --model MODEL -o out.png", 1, "a i k m s u"),
    ],
)
def test_mistakes_are_named(plot, tmp_path, line, status, message):
    result = plot(line)
    assert result.exit_code == status and message in result.output
    assert not list(tmp_path.glob("out.*"))
