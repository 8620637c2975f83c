import os
from pathlib import Path

import pytest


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
