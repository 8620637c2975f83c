"""The interface that every front end follows, from samples to frames of features."""

from typing import Any, Protocol

import numpy as np

from asrkit.errors import require


class FrontEnd(Protocol):
    """Anything that turns samples into frames of features, such as `Mfcc` or a pretrained encoder.

    Your own class needs these four attributes and `__call__`, and no base class. To save a model that holds it,
    make it a dataclass and name it with `asrkit.register`. It may be called from several threads at once.
    """

    @property
    def sample_rate(self) -> int:
        """The rate in hertz that audio is resampled to before it is handed over."""

    @property
    def frame_seconds(self) -> float:
        """The time from one frame to the next. Frame t begins at t times this, and lasts as long."""

    @property
    def dimensions(self) -> int:
        """The number of features in a frame."""

    @property
    def context_seconds(self) -> float:
        """How much audio on either side a frame depends on. A stream waits that long before it trusts a frame.

        It is `math.inf` if every frame depends on the whole utterance, as under attention.
        """

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """Turn mono float32 samples between -1 and 1 into an array of shape (frames, dimensions)."""


def check_front_end(front_end: Any) -> None:
    """Raise an error that says what an object lacks to be a front end."""
    for name in ("sample_rate", "frame_seconds", "dimensions", "context_seconds", "__call__"):
        require(hasattr(front_end, name), f"A front end needs `{name}`, and this {type(front_end).__name__} has none.")
    require(1000 <= front_end.sample_rate <= 400_000, "A front end's sample_rate must be from 1 to 400 kHz.")
    require(0.001 <= front_end.frame_seconds <= 0.2, "A front end's frame_seconds must be from 0.001 to 0.2.")


def checked_features(front_end: FrontEnd, samples: np.ndarray) -> np.ndarray:
    """Run a front end, and make sure that it does what it says. A wrong frame rate would shift every time."""
    expected = len(samples) / front_end.sample_rate / front_end.frame_seconds
    if expected < 2:  # so that no front end has to cope with less than its window
        return np.zeros((0, front_end.dimensions), np.float32)
    features = np.asarray(front_end(samples), np.float32)
    require(
        features.shape[1:] == (front_end.dimensions,),
        f"The front end gave the shape {features.shape}, but it must give (frames, {front_end.dimensions}).",
    )
    require(
        abs(len(features) - expected) <= 2 + 0.1 / front_end.frame_seconds,
        f"The front end gave {len(features)} frames, but its frame_seconds means {expected:.0f} for this audio.",
    )
    require(np.isfinite(features).all(), "The front end gave features that are not finite.")
    return features
