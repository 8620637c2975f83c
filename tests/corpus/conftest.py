import numpy as np
import pytest
import soundfile


@pytest.fixture
def make(tmp_path):
    """Write files from their names and contents. None is a second of sound."""

    def write(files):
        for name, content in files.items():
            (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                soundfile.write(path, np.linspace(0, 0.5, 16000), 16000, format="WAV")
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path

    return write
