import subprocess
import sys
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.toys import RATE, WORDS, speak

RECIPES = Path(__file__).parents[2] / "recipes"


@pytest.fixture
def run_with_download(tmp_path):
    """Runs a recipe on `tmp_path / "corpus"`, which it has to fetch from a local server."""

    def run(recipe, *arguments):
        with tarfile.open(tmp_path / "master.tar.gz", "w:gz") as archive:
            archive.add(tmp_path / "corpus", "corpus-master")
        url = f"http://127.0.0.1:{server.server_port}/master.tar.gz"
        return subprocess.check_output(
            [sys.executable, RECIPES / recipe / "run.py", "--url", url, *arguments], cwd=tmp_path, text=True
        )

    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield run
        server.shutdown()


def test_an4(run_with_download, tmp_path):
    from asrkit.language import estimate, write_arpa

    rng, etc = np.random.default_rng(0), tmp_path / "corpus" / "etc"
    write_arpa(estimate([WORDS], order=1), etc / "an4.lm")
    (etc / "an4.dic").write_text("".join(f"{word} {' '.join(word)}\n" for word in WORDS))
    for part in ("train", "test"):
        (folder := etc.parent / "wav" / part / "speaker").mkdir(parents=True)
        texts = [rng.permutation(WORDS) for _ in range(10)]
        for number, words in enumerate(texts):
            soundfile.write(folder / f"{number}.wav", speak(words, rng)[0], RATE)
        (etc / f"an4_{part}.fileids").write_text("".join(f"{part}/speaker/{number}\n" for number in range(10)))
        (etc / f"an4_{part}.transcription").write_text("".join(f"<s> {' '.join(words)} </s> (id)\n" for words in texts))
    assert "(0 / 60" in run_with_download("an4", "--until", "mono")


def test_fsdd(run_with_download, tmp_path):
    rng, folder = np.random.default_rng(0), tmp_path / "corpus" / "recordings"
    folder.mkdir(parents=True)
    for take in range(15):
        for digit, word in [(1, "kim"), (2, "as")]:
            soundfile.write(folder / f"{digit}_someone_{take}.wav", speak([word], rng)[0], RATE)
    assert "100.00%" in run_with_download("fsdd", "--official-only")
