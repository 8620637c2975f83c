"""From any rate, type and number of channels to the one form that features are made from."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from asrkit.errors import AsrkitError

MIN_RATE, MAX_RATE = 1_000, 768_000
MAX_CHANNELS = 64
MAX_AMPLITUDE = 2.0**31
"""Floats on the scale of any integer format pass; their squares still fit a float32."""
BLOCK_FRAMES = 2**17

_OPPOSED = -0.5
"""The correlation below which one channel is taken for another with its polarity reversed."""


def as_samples(array: ArrayLike, sample_rate: int, target_rate: int, channel: int | None = None) -> np.ndarray:
    """Convert an array of shape (samples,) or (samples, channels).

    Integers are scaled by the range of their type. 64-bit integers, which is what a list of Python's
    becomes, count as 16-bit samples if they fit, and else as 32-bit ones.
    """
    return join(convert([to_float(as_frames(array, sample_rate))], sample_rate, target_rate, channel))


def as_frames(array: ArrayLike, sample_rate: int) -> np.ndarray:
    """Check a user's array, and return it with the shape (samples, channels)."""
    samples = np.asarray(array)
    if samples.dtype.kind not in "iuf" or samples.ndim not in (1, 2):
        found = f"{samples.dtype} of shape {samples.shape}"
        raise AsrkitError(f"expected real numbers of shape (samples,) or (samples, channels), not {found}")
    if samples.ndim == 1:
        samples = samples[:, None]
    if samples.shape[1] > MAX_CHANNELS:
        raise AsrkitError(f"expected the shape (samples, channels), not {samples.shape}: transpose the array")
    check_format(sample_rate, samples.shape[1])
    return samples


def to_float(samples: np.ndarray) -> np.ndarray:
    if samples.dtype.kind == "f":
        with np.errstate(over="ignore"):  # reported by `convert`
            return samples.astype(np.float32, copy=False)
    floats, bits = samples.astype(np.float32), 8 * samples.itemsize
    if bits == 64:
        bits = 16 if np.abs(floats).max(initial=0) <= 2**15 else 32
    floats /= 2 ** (bits - 1)
    return floats - 1 if samples.dtype.kind == "u" else floats


def check_format(sample_rate: int, channels: int, name: str | Path | None = None) -> None:
    if not MIN_RATE <= sample_rate <= MAX_RATE:
        raise AsrkitError(f"the sample rate is {sample_rate} Hz, not between {MIN_RATE} and {MAX_RATE}", name)
    if not 1 <= channels <= MAX_CHANNELS:
        raise AsrkitError(f"has {channels} channels, not between 1 and {MAX_CHANNELS}", name)


def convert(
    blocks: Iterable[np.ndarray],
    sample_rate: int,
    target_rate: int,
    channel: int | None = None,
    name: str | Path | None = None,
) -> Iterator[np.ndarray]:
    """Turn float32 blocks of shape (frames, channels) into mono blocks, none of them empty."""
    mono = _mix(checked(block, channel, name) for block in blocks if len(block))
    return mono if sample_rate == target_rate else _resample(mono, sample_rate, target_rate)


def join(blocks: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.empty(0, np.float32), *blocks])


def checked(block: np.ndarray, channel: int | None = None, name: str | Path | None = None) -> np.ndarray:
    if channel is not None:
        if not 1 <= channel <= block.shape[1]:
            raise AsrkitError(f"there is no channel {channel}: the audio has {block.shape[1]}", name)
        block = block[:, channel - 1 : channel]
    if not (block.min() >= -MAX_AMPLITUDE and block.max() <= MAX_AMPLITUDE):
        raise AsrkitError("some samples are NaN, infinite or far too large", name)
    return block


def _mix(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Average the channels, turning over any that has so far mirrored the loudest and would cancel it."""
    scatter = np.zeros((1, 1))
    for block in blocks:
        if block.shape[1] == 1:
            yield np.ascontiguousarray(block[:, 0])
            continue
        channels = block.T.astype(np.float64, order="C")
        centred = channels - channels.mean(axis=1, keepdims=True)
        scatter = scatter + centred @ centred.T
        energy = scatter.diagonal()
        loudest = energy.argmax()
        signs = np.where(scatter[loudest] < _OPPOSED * np.sqrt(energy * energy[loudest]), -1.0, 1.0)
        signs *= signs[0]  # the polarity must not change when another channel becomes the loudest
        yield (signs @ channels / len(signs)).astype(np.float32)


def _resample(blocks: Iterable[np.ndarray], sample_rate: int, target_rate: int) -> Iterator[np.ndarray]:
    import soxr

    resampler = soxr.ResampleStream(sample_rate, target_rate, 1)
    yield from filter(len, map(resampler.resample_chunk, blocks))
    yield from filter(len, [resampler.resample_chunk(np.empty(0, np.float32), last=True)])
