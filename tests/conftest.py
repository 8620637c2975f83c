import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import asrkit


@pytest.fixture(scope="session")
def corpora():
    """A folder that holds an4/, fsdd/, librispeech-sample/ and audio-formats/."""
    if "ASRKIT_CORPORA" not in os.environ:
        pytest.skip("ASRKIT_CORPORA is not set")
    return Path(os.environ["ASRKIT_CORPORA"])


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASRKIT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def toy_corpus(tmp_path_factory):
    from tests.toys import write_corpus

    return write_corpus(tmp_path_factory.mktemp("toy") / "corpus")


@pytest.fixture(scope="session")
def toy_model(toy_corpus, tmp_path_factory):
    """The folder of a model of the toy language, trained through every stage."""
    from asrkit.training import recipe

    folder = tmp_path_factory.mktemp("toy") / "model"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recipe, "RECIPE", [replace(stage, fewest_minutes=0) for stage in recipe.RECIPE])
        recipe.train(toy_corpus).save(folder)
    return folder


@pytest.fixture
def recognizer(toy_model):
    return asrkit.load(toy_model)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def every_stage(monkeypatch):
    """Lets a tiny corpus go through every stage of training."""
    from asrkit.training import recipe

    monkeypatch.setattr(recipe, "RECIPE", [replace(stage, fewest_minutes=0) for stage in recipe.RECIPE])
