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
def noise():
    """Low-passed noise, which survives a lossy codec and in which any stretch can be found again by correlation."""

    def make(rate, seconds):
        white = np.random.default_rng(0).normal(0, 0.2, round(rate * seconds))
        return np.convolve(white, np.hanning(9) / 4, "same")

    return make


@pytest.fixture(scope="session")
def encode():
    def write(path, codec, samples, rate=48000, layout="mono", retime=None, video=False, **options):
        """`retime` maps a packet's time to its new time, or to None to drop it. A video starts at 0."""
        with av.open(str(path), "w", options=options) as container:
            stream = container.add_stream(codec, rate=rate, layout=layout)
            stream.codec_context.bit_rate = 128000 * len(np.atleast_2d(samples))
            packets = []
            if video:
                pictures = container.add_stream("mpeg4", rate=1, width=16, height=16)
                for second in range(8):
                    picture = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8), format="rgb24")
                    picture.pts = second
                    packets += pictures.encode(picture)
                packets += pictures.encode(None)
            channels = np.atleast_2d(samples).astype(np.float32)
            for at in range(0, channels.shape[1], 960):
                block = channels[:, at : at + 960].T.reshape(1, -1).copy()
                frame = av.AudioFrame.from_ndarray(block, format="flt", layout=layout)
                frame.sample_rate, frame.pts = rate, at
                packets += stream.encode(frame)
            for packet in [*packets, *stream.encode(None)]:
                if retime and packet.stream.type == "audio" and packet.pts is not None:
                    if (time := retime(float(packet.pts * packet.time_base))) is None:
                        continue
                    packet.pts = packet.dts = round(time / packet.time_base)
                container.mux(packet)
        return path

    return write
