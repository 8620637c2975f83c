"""What is on disk after `asrkit train` is stopped, and what the commands that write models refuse to touch."""

import shutil
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner

import asrkit
from asrkit._core.storage import digest
from asrkit.cli import main
from asrkit.training.checkpoints import remove_work_folder, work_folder

SIGNAL_ON_RENAME = """
import os, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
def stop(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith({path!r}) and not sent:
        sent.append(True)
        os.kill(os.getpid(), {signal})
sent = []
sys.addaudithook(stop)
"""
SMALL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def unbroken(toy_corpus):
    return digest(asrkit.train(toy_corpus))


@pytest.fixture
def output(toy_model, tmp_path):
    """It holds an earlier model."""
    return shutil.copytree(toy_model, tmp_path / "output")


@pytest.mark.parametrize(
    ("trouble", "message", "resumes"),
    [
        (SIGNAL_ON_RENAME.format(signal=signal.SIGKILL, path="contexts.npy"), "", False),
        (SIGNAL_ON_RENAME.format(signal=signal.SIGKILL, path="output/model.json"), "", True),
        (SIGNAL_ON_RENAME.format(signal=signal.SIGINT, path="raw.npy"), "Aborted", False),
        (SMALL_DISK, "output.work", False),
    ],
    ids=["killed in training", "killed in saving", "Ctrl-C", "full disk"],
)
def test_the_same_command_finishes_a_stopped_run(toy_corpus, toy_model, unbroken, output, trouble, message, resumes):
    command = ["train", toy_corpus, "-o", output, "--jobs", "2"]
    program = f"{trouble}\nfrom asrkit.__main__ import run; run()"
    stopped = subprocess.run([sys.executable, "-c", program, *command], capture_output=True, text=True)
    assert stopped.returncode and message in stopped.stderr and "Traceback" not in stopped.stderr
    assert digest(asrkit.Model.load(output)) == digest(asrkit.Model.load(toy_model))

    assert ("Resuming" in run(*command).output) == resumes
    assert digest(asrkit.Model.load(output)) == unbroken
    assert list(output.parent.iterdir()) == [output] and not list(output.glob(".*"))


def test_a_second_run_leaves_the_first_alone(toy_corpus, output):
    with work_folder(f"{output}.work") as folder:
        for name in ("speech", "checkpoints"):
            (folder / name).mkdir()
        assert "Another run is working here" in run("train", toy_corpus, "-o", output).output
        remove_work_folder(folder)
        assert (folder / "speech").exists() and (folder / "checkpoints").exists()


def test_a_work_folder_with_a_stray_file_can_be_used_again(tmp_path):
    for _ in range(2):
        with work_folder(tmp_path) as folder:
            (folder / ".DS_Store").touch()
    assert (tmp_path / ".DS_Store").exists()


@pytest.mark.parametrize(
    "line",
    [
        "train corpus -o corpus",
        "train corpus -o corpus/s0/s0-0.txt",
        "train corpus -o notes",
        "adapt corpus --model output -o output",
        "adapt corpus --model output -o corpus/s0",
        "fit corpus --model output -o link",
        "fit corpus -o output",
        "export corpus --model output -o corpus/s0/s0-0.txt",
        "export corpus --model output -o link/model.json",
    ],
)
def test_no_command_overwrites_what_is_not_its_own(toy_corpus, output, tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("asrkit.ready.BUNDLED", output)
    shutil.copytree(toy_corpus / "s0", "corpus/s0")
    shutil.copytree(toy_corpus / "s1", "notes.work")
    (tmp_path / "link").symlink_to(output)
    before, result = contents(tmp_path), run(*line.split())
    assert result.exit_code == 1 and "Error: " in result.output and "Training" not in result.output
    assert contents(tmp_path) == before
