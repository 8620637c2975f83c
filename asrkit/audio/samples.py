"""Converting sound of any rate, type and number of channels to the mono float32 samples that features are made from."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from asrkit._core.progress import log
from asrkit.errors import AsrkitError

MIN_RATE, MAX_RATE = 1_000, 768_000
MAX_CHANNELS = 64
MAX_AMPLITUDE = 2.0**31
"""Floats on the scale of any integer format are accepted. Their squares still fit a float32."""
BLOCK_FRAMES = 2**17

_MAX_SHORTFALL_SECONDS, _MAX_SHORTFALL_SHARE = 0.2, 0.2
"""Many recorders count a last buffer that they never write. A file that lacks no more than this is not cut off."""
_REVERSED_CORRELATION = -0.5
"""Below this correlation, one channel is taken for another with its polarity reversed."""


def as_samples(array: ArrayLike, sample_rate: int, target_rate: int, channel: int | None = None) -> np.ndarray:
    """Convert an array of sound to mono float32 samples at the rate that a model needs.

    Parameters
    ----------
    array
        Sound of the shape (samples,) or (samples, channels). Floats run from -1 to 1, and integers over the range of
        their type. 64-bit integers, which is what a list of Python's integers becomes, count as 16-bit samples if
        they fit, and otherwise as 32-bit ones.
    sample_rate
        The rate of the array, in hertz.
    target_rate
        The rate of the result, in hertz.
    channel
        The channel to take, counted from 1. By default all channels are averaged.

    Returns
    -------
    numpy.ndarray
        Samples of the shape (samples,), between -1 and 1.

    Examples
    --------
    >>> stereo = np.full((8000, 2), [16384, 0], np.int16)
    >>> as_samples(stereo, 8000, 16000).shape
    (16000,)
    >>> as_samples(stereo, 8000, 8000, channel=1)[:2].tolist()
    [0.5, 0.5]
    """
    return join(convert([to_float(as_frames(array, sample_rate))], sample_rate, target_rate, channel))


def as_frames(array: ArrayLike, sample_rate: int) -> np.ndarray:
    """Check a user's array, and return it with the shape (samples, channels)."""
    samples = np.asarray(array)
    if samples.dtype.kind not in "iuf" or samples.ndim not in (1, 2):
        found = f"{samples.dtype} of the shape {samples.shape}"
        raise AsrkitError(f"Sound must be real numbers of the shape (samples,) or (samples, channels), not {found}.")
    if samples.ndim == 1:
        samples = samples[:, None]
    if samples.shape[1] > MAX_CHANNELS:
        raise AsrkitError(f"Sound must have the shape (samples, channels), not {samples.shape}: transpose the array.")
    check_format(sample_rate, samples.shape[1])
    return samples


def to_float(samples: np.ndarray) -> np.ndarray:
    """Return float32 samples, with integers scaled to lie between -1 and 1."""
    if samples.dtype.kind == "f":
        with np.errstate(over="ignore"):  # `checked` reports an overflow.
            return samples.astype(np.float32, copy=False)
    floats, bits = samples.astype(np.float32), 8 * samples.itemsize
    if bits == 64:
        bits = 16 if np.abs(floats).max(initial=0) <= 2**15 else 32
    floats /= 2 ** (bits - 1)
    return floats - 1 if samples.dtype.kind == "u" else floats


def check_format(sample_rate: int, channels: int, name: str | Path | None = None) -> None:
    """Refuse a sample rate or a number of channels that no real recording has."""
    if not MIN_RATE <= sample_rate <= MAX_RATE:
        raise AsrkitError(f"The sample rate is {sample_rate} Hz, but must be from {MIN_RATE} to {MAX_RATE}.", name)
    if not 1 <= channels <= MAX_CHANNELS:
        raise AsrkitError(f"The audio has {channels} channels, but must have from 1 to {MAX_CHANNELS}.", name)


def is_cut_off(seconds: float, claimed_seconds: float) -> bool:
    """Tell whether a recording is clearly shorter than its header claims."""
    return claimed_seconds - seconds > min(_MAX_SHORTFALL_SECONDS, _MAX_SHORTFALL_SHARE * claimed_seconds)


def check_shortfall(seconds: float, claimed_seconds: float, name: str | Path) -> None:
    """Refuse a recording that is cut off."""
    if is_cut_off(seconds, claimed_seconds):
        raise cut_off_error(f"it holds about {seconds / claimed_seconds:.0%} of the sound that its header claims", name)


def warn_unfinished(name: str | Path) -> None:
    """Warn of audio that breaks off but claims no length. It is not refused, since a recorded broadcast does so too."""
    log.warning("%s: The audio lacks a proper end, so it may have been cut off. All that is there is read.", name)


def cut_off_error(evidence: str, name: str | Path) -> AsrkitError:
    """Make the error for a recording that is cut off."""
    return AsrkitError(f"The audio is cut off: {evidence}. Copy it again, or convert what is there with ffmpeg.", name)


def convert(
    blocks: Iterable[np.ndarray],
    sample_rate: int,
    target_rate: int,
    channel: int | None = None,
    name: str | Path | None = None,
) -> Iterator[np.ndarray]:
    """Turn float32 blocks of the shape (samples, channels) into mono blocks, none of which is empty."""
    mix = Mixer()
    return _resample((mix(checked(block, channel, name)) for block in blocks if len(block)), sample_rate, target_rate)


def match_format(
    blocks: Iterable[np.ndarray], sample_rate: int, target_rate: int, channels: int
) -> Iterator[np.ndarray]:
    """Give blocks another rate and number of channels. Channels are repeated in turn, so mono goes to all of them."""
    wide = (b if b.shape[1] == channels else b.take(range(channels), axis=1, mode="wrap") for b in blocks)
    return _resample(wide, sample_rate, target_rate, channels)


def join(blocks: Iterable[np.ndarray]) -> np.ndarray:
    """Concatenate mono blocks, of which there may be none."""
    return np.concatenate([np.empty(0, np.float32), *blocks])


def checked(block: np.ndarray, channel: int | None = None, name: str | Path | None = None) -> np.ndarray:
    """Return a block, or one channel of it with the shape (samples, 1), if its samples are usable numbers."""
    if channel is not None:
        if not 1 <= channel <= block.shape[1]:
            raise AsrkitError(f"There is no channel {channel}: the audio has {block.shape[1]}, counted from 1.", name)
        block = block[:, channel - 1 : channel]
    if not (block.min() >= -MAX_AMPLITUDE and block.max() <= MAX_AMPLITUDE):
        raise AsrkitError("Some samples are NaN, infinite or far too large.", name)
    return block


class Mixer:
    """Averages the channels of successive blocks. One that has so far mirrored the loudest is inverted first."""

    def __init__(self) -> None:
        self._scatter = np.zeros((1, 1))

    def __call__(self, block: np.ndarray) -> np.ndarray:
        if block.shape[1] == 1:
            return np.ascontiguousarray(block[:, 0])
        channels = block.T.astype(np.float64, order="C")
        centred = channels - channels.mean(axis=1, keepdims=True)
        self._scatter = scatter = self._scatter + centred @ centred.T
        energy = scatter.diagonal()
        loudest = energy.argmax()
        signs = np.where(scatter[loudest] < _REVERSED_CORRELATION * np.sqrt(energy * energy[loudest]), -1.0, 1.0)
        signs *= signs[0]  # The polarity must not change when another channel becomes the loudest.
        return (signs @ channels / len(signs)).astype(np.float32)


def _resample(blocks: Iterable[np.ndarray], sample_rate: int, target_rate: int, *channels: int) -> Iterator[np.ndarray]:
    """Resample mono blocks or, if a number of channels is given, blocks of the shape (samples, channels)."""
    if sample_rate == target_rate:
        yield from blocks
        return
    import soxr

    resampler = soxr.ResampleStream(sample_rate, target_rate, *(channels or [1]))
    yield from filter(len, (resampler.resample_chunk(np.ascontiguousarray(block)) for block in blocks))
    yield from filter(len, [resampler.resample_chunk(np.empty((0, *channels), np.float32), last=True)])
