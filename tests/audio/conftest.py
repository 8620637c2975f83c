import av
import numpy as np
import pytest


@pytest.fixture(scope="session")
def sweep():
    """A rising tone, known exactly at any rate, of which no two stretches are alike."""

    def make(rate, seconds=1.0):
        time = np.arange(round(rate * seconds)) / rate
        return 0.5 * np.sin(2 * np.pi * (200 * time + 600 * time**2 / seconds))

    return make


@pytest.fixture(scope="session")
def encode():
    def write(path, codec, samples, rate=48000, layout="mono", **options):
        with av.open(str(path), "w", options=options) as container:
            stream = container.add_stream(codec, rate=rate, layout=layout)
            channels = np.atleast_2d(samples).astype(np.float32)
            frame = av.AudioFrame.from_ndarray(channels.T.reshape(1, -1).copy(), format="flt", layout=layout)
            frame.sample_rate, frame.pts = rate, 0
            container.mux([*stream.encode(frame), *stream.encode(None)])
        return path

    return write
