"""Telling a recording with different speech on its channels from stereo of one source.

Let L_a(t) be the level of channel a in one frequency band, in decibels. Two cues are used, as in the detection of
crosstalk in meetings (Wrigley and others, "Speech and crosstalk detection in multichannel audio", 2005).

The envelope correlation is that of L_a and L_b over all bands, at the best delay. It is high for one source, whatever
the gain, polarity or codec, and near zero for two people who speak at once.

The interchannel level difference finds people who take turns, even if each microphone also hears the other:

    lead_ab(t) = L_a(t) - max over u <= t of (L_b(u) - decay * (t - u))

The decay allows for reverberation. If one source reaches the channels with a gain g between them, lead_ab stays below
g and lead_ba below -g, so the sum of the two highest leads is near zero. If each channel has a speaker of its own, each
leads at some time, however briefly, and the sum is large.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from asrkit.audio.decoders import open_audio
from asrkit.audio.files import read_span
from asrkit.audio.samples import BLOCK_FRAMES, as_frames, checked, to_float

_FRAME_SECONDS = 0.032
_BAND_EDGES = (200, 330, 470, 620, 800, 1000, 1250, 1550, 1900, 2300, 2800, 3400)
"""In hertz. They cover the telephone band, which leaves out hum and hiss."""
_SILENCE = 1e-11
"""The power of a band that counts as no sound at all. It is about that of the dither of 16-bit samples."""
_MIN_FRAMES = 8
"""A level or a lead counts only if this many frames reach it, so that a click decides nothing."""
_ABOVE_NOISE_DB, _BELOW_PEAK_DB = 11, 25
"""A band may hold speech if it is this far above its noise, and at most this far below its peak."""
_MAX_DELAY_FRAMES = 6
_DECAY_DB = 1.0
"""For each frame, which is a reverberation time of two seconds."""
_MIN_CORRELATION, _MAX_LEAD_DB = 0.5, 16
"""Two channels within both limits hold one source."""


def separate_channels(source: str | Path, start: float = 0.0, end: float | None = None) -> tuple[int, ...]:
    """Find the channels of a file that hold different speech, and so must be recognised one by one.

    The average of the two sides of a telephone call is nonsense wherever both people speak. The average of two
    microphones that hear one speaker is as good as either.

    Parameters
    ----------
    source
        The path of an audio or video file.
    start, end
        The span to examine, in seconds. By default it is the whole file.

    Returns
    -------
    tuple of int
        Two or more channels, counted from 1, without those that are empty or repeat a louder one. The tuple is empty
        if the average of all channels is the right thing to recognise.

    Examples
    --------
    >>> separate_channels("sample_audio/weather.wav")
    ()
    """
    with open_audio(source) as audio:
        if audio.channels == 1:
            return ()
        blocks = (checked(block, None, source) for block in read_span(audio, start, end, source))
        return distinct_channels(band_levels(blocks, audio.sample_rate, audio.channels))


def separate_channels_of(samples: ArrayLike, sample_rate: int) -> tuple[int, ...]:
    """Find the channels of an array that hold different speech, as `separate_channels` does for a file.

    Parameters
    ----------
    samples
        Integers or floats of the shape (samples,) or (samples, channels).
    sample_rate
        Their rate in hertz.

    Returns
    -------
    tuple of int
        Two or more channels, counted from 1, or an empty tuple if the average of all channels is right.
    """
    frames = as_frames(samples, sample_rate)
    if frames.shape[1] == 1:
        return ()
    blocks = (checked(to_float(frames[at : at + BLOCK_FRAMES])) for at in range(0, len(frames), BLOCK_FRAMES))
    return distinct_channels(band_levels(blocks, sample_rate, frames.shape[1]))


def band_levels(blocks: Iterable[np.ndarray], sample_rate: int, channels: int) -> np.ndarray:
    """Return the level of each band in each frame, in decibels, with the shape (channels, bands, frames)."""
    size = round(_FRAME_SECONDS * sample_rate)
    window = (np.hanning(size) / size).astype(np.float32)
    edges = [edge for edge in np.round(np.multiply(_BAND_EDGES, _FRAME_SECONDS)).astype(int) if edge <= size // 2]
    levels = [np.empty((channels, len(edges) - 1, 0), np.float32)]
    waiting = np.empty((channels, 0), np.float32)
    for block in blocks:
        waiting = np.concatenate([waiting, block.T], axis=1)
        if count := waiting.shape[1] // size:
            frames, waiting = waiting[:, : count * size].reshape(channels, count, size), waiting[:, count * size :]
            power = np.abs(np.fft.rfft(frames * window)[..., : edges[-1]]) ** 2
            bands = np.add.reduceat(power, edges[:-1], axis=2).transpose(0, 2, 1)
            levels.append(10 * np.log10(bands + _SILENCE, dtype=np.float32))
    return np.concatenate(levels, axis=2)


class _Envelope:
    """What the two cues need of one channel, from its levels of the shape (bands, frames)."""

    def __init__(self, levels: np.ndarray):
        peak, noise = _highest(levels)[:, None], np.percentile(levels, 10, axis=1, keepdims=True)
        active = levels > np.maximum(noise + _ABOVE_NOISE_DB, peak - _BELOW_PEAK_DB)
        # Noise rises in one band at a time, and speech in several at once.
        self.has_speech = (active.sum(axis=0) >= 3).sum() >= _MIN_FRAMES
        self.speech = np.where(active, levels, np.float32(-200))
        # The neighbouring frames are included because a delay is not a whole number of frames.
        nearby = np.maximum.reduce([np.roll(levels, shift, axis=1) for shift in range(-2, 3)])
        decay = _DECAY_DB * np.arange(levels.shape[1], dtype=np.float32)
        self.reverberant = np.maximum.accumulate(nearby + decay, axis=1) - decay
        self.shape = np.maximum(levels, np.maximum(noise + 3, peak - _BELOW_PEAK_DB))
        self.shape -= self.shape.mean(axis=1, keepdims=True)
        self.shape /= np.linalg.norm(self.shape) or 1

    def differs_from(self, other: "_Envelope") -> bool:
        delays = range(-_MAX_DELAY_FRAMES, _MAX_DELAY_FRAMES + 1)
        correlation, delay = max((np.vdot(self.shape, np.roll(other.shape, delay, axis=1)), delay) for delay in delays)
        leads = self._lead_over(other, delay) + other._lead_over(self, -delay)
        return bool(correlation < _MIN_CORRELATION or np.median(leads) > _MAX_LEAD_DB)

    def _lead_over(self, other: "_Envelope", delay: int) -> np.ndarray:
        return _highest(self.speech - np.roll(other.reverberant, delay, axis=1))


def distinct_channels(levels: np.ndarray) -> tuple[int, ...]:
    """Go through the channels from the loudest, and keep each that differs from all that were kept before."""
    if levels.shape[2] < _MIN_FRAMES:
        return ()
    kept: dict[int, _Envelope] = {}
    for channel in np.argsort(-_highest(levels).mean(axis=1), kind="stable").tolist():
        envelope = _Envelope(levels[channel])
        if envelope.has_speech and all(map(envelope.differs_from, kept.values())):
            kept[channel + 1] = envelope
    return tuple(sorted(kept)) if len(kept) > 1 else ()


def _highest(values: np.ndarray) -> np.ndarray:
    """Return the highest value that `_MIN_FRAMES` frames reach, along the last axis."""
    return np.partition(values, -_MIN_FRAMES, axis=-1)[..., -_MIN_FRAMES]
