"""The front end of a model whose features were computed elsewhere, such as those of Kaldi's feats.scp."""

from dataclasses import dataclass

import numpy as np

from asrkit.errors import AsrkitError

_EDGE_FRAMES = 3


@dataclass(frozen=True)
class Precomputed:
    """Stands for a front end that asrkit does not have. Its model takes utterances of features, and never audio."""

    dimensions: int
    frame_seconds: float

    sample_rate = 16000
    context_seconds = 0.0

    def __str__(self) -> str:
        return f"{self.dimensions} precomputed features every {1000 * self.frame_seconds:.3g} ms"

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        raise AsrkitError(f"This model was trained on {self}, so it cannot take audio. Give it such features.")


def activity_of(features: np.ndarray) -> np.ndarray:
    """Return what serves as the loudness of each frame, from 0 to 1, for features of any kind.

    No column is known to be the energy. But utterances begin and end in silence, so speech is what differs from their
    edges.
    """
    if not len(features):
        return np.zeros(0, np.float32)
    silence = np.median(np.vstack([features[:_EDGE_FRAMES], features[-_EDGE_FRAMES:]]), axis=0)
    distances = np.linalg.norm(features - silence, axis=1)
    return distances / (distances.max() or 1)
