import numpy as np
import pytest

import asrkit


@pytest.fixture
def recognizer(toy_model):
    return asrkit.load(toy_model)


@pytest.fixture
def rng():
    return np.random.default_rng(7)
