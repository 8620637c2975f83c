"""The manual's examples run, in the order of their page. Blocks marked `console` or `py` need more than a test has."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import asrkit

ROOT = Path(__file__).parents[1]
PAGES = [
    "README.md",
    *(f"docs/{name}.md" for name in ("transcribing", "aligning", "commands", "training", "reference", "architecture")),
]


@pytest.mark.parametrize("page", PAGES)
def test_examples(page, toy_corpus, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "sample_audio", tmp_path / "sample_audio")
    shutil.copytree(toy_corpus, tmp_path / "corpus")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    assert blocks
    for language, code in blocks:
        if language == "python":
            exec(code, {})
        else:
            subprocess.run(["sh", "-e", "-c", code], check=True)


def test_the_bundled_model_on_real_speech(corpora):
    corpus = list(asrkit.read_corpus(corpora / "librispeech-sample"))[::2]
    heard = {each.id: each.text for each in asrkit.load().transcribe_corpus(corpus)}
    assert asrkit.error_rate({each.id: each.text for each in corpus}, heard).rate < 0.22
