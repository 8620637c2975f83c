"""One pass through each library that asrkit depends on. CI repeats it on the lowest and the newest versions."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import numpy as np
import pytest
import soundfile

import asrkit
from tests.toys import RATE, WORDS, speak

ROOT = Path(__file__).parents[1]
WEATHER = ROOT / "sample_audio" / "weather.wav"


def test_every_public_name_can_be_imported():
    assert [name for name in asrkit.__all__ if not hasattr(asrkit, name)] == []
    assert asrkit.language.Grammar is asrkit.Grammar


def test_exactly_the_imported_libraries_are_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    optional = extras["plot"] + extras["cluster"] + extras["serve"]
    declared = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"] + optional}
    modules = set()
    for path in Path(asrkit.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module.partition(".")[0])
    providers = packages_distributions()
    imported = {providers.get(module, [module])[0] for module in modules - sys.stdlib_module_names - {"asrkit"}}
    assert {name.lower().replace("_", "-") for name in imported} == declared


def test_the_bundled_model_transcribes_aligns_and_draws(tmp_path):
    recognizer = asrkit.load()
    text = recognizer.transcribe(WEATHER).text
    assert "this morning" in text
    aligned = recognizer.align(WEATHER, text)
    assert [word.word for word in aligned.words] == text.split()
    asrkit.plot_alignment(WEATHER, aligned).savefig(tmp_path / "weather.png")
    assert (tmp_path / "weather.png").read_bytes().startswith(b"\x89PNG")


def test_the_librosa_preset_matches_librosa():
    import librosa

    samples, rate = soundfile.read(WEATHER, dtype="float32")
    expected = librosa.feature.mfcc(y=samples, sr=rate).T
    np.testing.assert_allclose(asrkit.Mfcc.librosa(rate)(samples), expected, atol=0.01)


@pytest.fixture(scope="module")
def small_model(toy_corpus):
    return asrkit.train(asrkit.read_corpus(toy_corpus), until="tri")


@pytest.mark.parametrize("estimator", [None, "logistic", "svm", "pls"])
def test_a_model_is_trained_fitted_saved_and_used(small_model, toy_corpus, tmp_path, estimator):
    model = asrkit.fit(toy_corpus, small_model, estimator) if estimator else small_model
    model.save(tmp_path / "model")
    samples, _ = speak(WORDS, np.random.default_rng(1))
    heard = asrkit.load(tmp_path / "model").transcribe(samples, sample_rate=RATE).text
    assert asrkit.error_rate({"toy": " ".join(WORDS)}, {"toy": heard}).rate < 0.2
