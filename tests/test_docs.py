"""The manual's examples run, in the order of their page. Blocks marked `console` or `py` need more than a test has."""

import inspect
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import asrkit

ROOT = Path(__file__).parents[1]
NAMES = ("transcribing", "aligning", "commands", "training", "research", "scoring", "architecture")
PAGES = ["README.md", *(f"docs/{name}.md" for name in NAMES)]


def run_examples(page):
    """Run a page's blocks in the working folder, and return the names that its Python has defined."""
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    assert blocks
    names = {}
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        else:
            subprocess.run(["sh", "-e", "-c", code], check=True)
    return names


@pytest.mark.parametrize("page", PAGES)
def test_examples(page, toy_corpus, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_audio", tmp_path / "sample_audio")
    shutil.copytree(toy_corpus, tmp_path / "corpus")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    run_examples(page)


def test_the_lesson_gives_the_figures_and_the_pictures_that_it_shows(corpora, tmp_path, monkeypatch):
    (tmp_path / "fsdd").symlink_to(corpora / "fsdd")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = run_examples("docs/lesson.md")
    names["plt"].close("all")
    found = names["comparison"]
    assert (found.a.rate, found.b.rate) == pytest.approx((0.07, 0.06), abs=0.011) and found.p_value > 0.05
    assert names["heard"][names["example"]] == names["said"][names["example"]]
    assert {each.name for each in tmp_path.glob("*.png")} == {each.name for each in ROOT.glob("docs/images/lesson-*")}


def test_the_api_reference_has_every_public_name():
    listed = re.findall(r"^::: asrkit\.(\w+)$", (ROOT / "docs/api.md").read_text(), re.MULTILINE)
    assert set(listed) == {name for name in asrkit.__all__ if not inspect.ismodule(getattr(asrkit, name))}


def test_the_bundled_model_on_real_speech(corpora):
    corpus = list(asrkit.read_corpus(corpora / "librispeech-sample"))[::2]
    heard = {each.id: each.text for each in asrkit.load().transcribe_corpus(corpus)}
    assert asrkit.error_rate({each.id: each.text for each in corpus}, heard).rate < 0.22
