import subprocess
import sys

import pytest
from click.testing import CliRunner

import asrkit
from asrkit.cli import main
from asrkit.language import estimate, read_arpa
from tests.toys import RATE, speak


@pytest.fixture
def lm(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("Go left. Go right!\nStop, now.\n")
    (tmp_path / "b.txt").write_text("go home\n")
    (tmp_path / "words.dic").write_text("GO G OW\nup AH P\n")
    (tmp_path / "empty.txt").write_text("...\n")
    return lambda line: CliRunner().invoke(main, ["lm", *line.split()])


def test_estimates_from_several_texts(lm):
    assert lm("a.txt b.txt -o lm.arpa.gz --order 2").exit_code == 0
    expected = estimate([["go", "left"], ["go", "right"], ["stop", "now"], ["go", "home"]], 2)
    model = read_arpa("lm.arpa.gz")
    assert model.words == expected.words
    assert model.arc_costs == pytest.approx(expected.arc_costs, abs=1e-5)


def test_vocabulary_options(lm):
    lm("a.txt -o lm.arpa --vocabulary-limit 1 --extra-words words.dic")
    assert read_arpa("lm.arpa").words[3:] == ("go", "up")


def test_mixes_prunes_and_tests(lm):
    lm("a.txt -o a.arpa")
    lm("b.txt -o b.arpa")
    assert "50.00% of 2 words unknown" in lm("--lm a.arpa --perplexity b.txt").stdout
    result = lm("--lm a.arpa --interpolate b.arpa --weight 0.2 --max-ngrams 12 -o c.arpa --perplexity b.txt")
    assert " 0.00% of 2 words unknown" in result.stdout
    assert len(read_arpa("c.arpa").arc_words) == 12


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("a.txt -o a.txt", 2, "one of the inputs"),
        ("a.txt", 2, "Give -o"),
        ("-o lm.arpa", 2, "TEXT files or --lm"),
        ("empty.txt -o lm.arpa", 1, "no words"),
        ("--lm a.txt -o lm.arpa", 1, "a.txt: not an ARPA model"),
    ],
)
def test_refusals(lm, line, status, message):
    result = lm(line)
    assert result.exit_code == status
    assert message in result.stderr


def test_language_models_load_without_numba_or_lark():
    code = "import sys, asrkit.language; print(sorted({'numba', 'lark'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_text_is_mixed_into_a_model_that_then_hears_its_words(lm, toy_model, tmp_path, rng):
    (tmp_path / "mine.txt").write_text("Kim misak.\n")
    for output in "mine", "mine.arpa":
        assert lm(f"mine.txt --model {toy_model} -o {output}").exit_code == 0
    samples = speak(["kim", "misak", "sumi"], rng)[0]
    for recognizer in asrkit.load("mine"), asrkit.load(toy_model, lm="mine.arpa"):
        assert recognizer.transcribe(samples, RATE).text == "kim misak sumi"
    assert lm("mine.txt --model mine -o mine").exit_code != 0
