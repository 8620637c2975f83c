"""Looking at neighbouring frames. Deltas, like LDA, are a matrix applied to spliced frames."""

import numpy as np

DELTA_CONTEXT = 4


def splice(features: np.ndarray, context: int) -> np.ndarray:
    """Each frame side by side with `context` frames before and after it, repeating the first and last."""
    frames, dimensions = features.shape
    neighbours = np.arange(frames)[:, None] + np.arange(-context, context + 1)
    return features.take(neighbours, axis=0, mode="clip").reshape(frames, (2 * context + 1) * dimensions)


def delta_matrix(dimensions: int) -> np.ndarray:
    """Takes frames spliced over ±DELTA_CONTEXT to the frame, its slope over ±2, and the slope of that."""
    slope = np.arange(-2, 3) / 10
    taps = [np.pad([1.0], DELTA_CONTEXT), np.pad(slope, 2), np.convolve(slope, slope)]
    return np.kron(np.array(taps), np.eye(dimensions)).astype(np.float32)


def add_deltas(features: np.ndarray) -> np.ndarray:
    """(frames, d) to (frames, 3d), as Kaldi's `add-deltas`."""
    return splice(features, DELTA_CONTEXT) @ delta_matrix(features.shape[1]).T
