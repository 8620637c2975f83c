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

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from asrkit.audio.decoders import open_audio
from asrkit.audio.files import read_span
from asrkit.audio.samples import BLOCK_FRAMES, as_frames, checked, to_float

_FRAME_SECONDS = 0.032
_STRETCH_SECONDS = 1200
_BAND_EDGES = (200, 330, 470, 620, 800, 1000, 1250, 1550, 1900, 2300, 2800, 3400)
"""In hertz. They cover the telephone band, which leaves out hum and hiss."""
_SILENCE = 1e-11
"""The power of a band that counts as no sound at all. It is about that of the dither of 16-bit samples."""
_MIN_FRAMES = 8
"""A level or a lead counts only if this many frames reach it, so that a click decides nothing."""
_ABOVE_NOISE_DB, _BELOW_PEAK_DB = 11, 25
"""A band may hold speech if it is this far above its noise, and at most this far below its peak."""
_MAX_DELAY_FRAMES = 6
_MARGIN_FRAMES = 30
"""How far before and after its speech a channel is correlated with another."""
_DECAY_DB = 1.0
"""For each frame, which is a reverberation time of two seconds."""
_MIN_CORRELATION, _MAX_LEADS_DB = 0.5, 16
"""Two channels within both limits hold one source."""
_RELIABLE_FRAMES = 50
_MIN_LEAD_DB = 4
"""Each channel must lead by this much. A bump against one of two microphones makes only that one lead."""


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
        return _compare(_gathered(read_span(audio, start, end, source)), audio.sample_rate, source)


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
    return _compare(
        (to_float(frames[at : at + BLOCK_FRAMES]) for at in range(0, len(frames), BLOCK_FRAMES)), sample_rate
    )


class ChannelComparison:
    """Compares the channels of sound that is given to it a block at a time, and keeps only their levels.

    Parameters
    ----------
    sample_rate
        The rate of the sound, in hertz.
    seconds
        How much of the latest sound is compared.
    """

    def __init__(self, sample_rate: int, seconds: float):
        size = round(_FRAME_SECONDS * sample_rate)
        self._window = (np.hanning(size) / size).astype(np.float32)
        self._edges = [bin for edge in _BAND_EDGES if (bin := round(edge * _FRAME_SECONDS)) <= size // 2]
        self._max_frames = round(seconds / _FRAME_SECONDS)
        self._levels: list[np.ndarray] = []  # in decibels, each of the shape (channels, bands, frames)
        self._waiting: list[np.ndarray] = []

    def add(self, block: np.ndarray) -> None:
        """Take the next float32 samples, of the shape (samples, channels)."""
        samples, size = np.concatenate([*self._waiting, block.T], axis=1), len(self._window)
        count = samples.shape[1] // size
        self._waiting = [samples[:, count * size :]]
        frames = samples[:, : count * size].reshape(len(samples), count, size)
        power = np.abs(np.fft.rfft(frames * self._window)[..., : self._edges[-1]]) ** 2
        bands = np.add.reduceat(power, self._edges[:-1], axis=2).transpose(0, 2, 1)
        self._levels.append(10 * np.log10(bands + _SILENCE, dtype=np.float32))

    def speaking(self) -> tuple[int, ...]:
        """Return the channels that hold any speech, counted from 1."""
        return tuple(sorted(channel for channel, _ in _with_speech(self._latest())))

    def separate(self, known: Collection[int] = ()) -> tuple[int, ...]:
        """Return the channels that hold different speech, as `separate_channels` does, including all `known` ones."""
        kept: dict[int, _Envelope] = {}
        for channel, envelope in _with_speech(self._latest(), known):
            if channel in known or all(map(envelope.differs_from, kept.values())):
                kept[channel] = envelope
        channels = {*kept, *known}
        return tuple(sorted(channels)) if len(channels) > 1 else ()

    def _latest(self) -> np.ndarray:
        if not self._levels:
            return np.empty((0, 0, 0))
        self._levels = [np.concatenate(self._levels, axis=2)[..., -self._max_frames :]]
        return self._levels[0]


def _gathered(blocks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    """Join small blocks, such as a codec's frames, since NumPy is much quicker on large ones."""
    for block in blocks:
        yield np.concatenate([block, *islice(blocks, min(BLOCK_FRAMES // 2 // len(block), 32))])


def _compare(blocks: Iterable[np.ndarray], sample_rate: int, name: str | Path | None = None) -> tuple[int, ...]:
    """Compare overlapping stretches, which bounds the memory, and stop as soon as all channels are known to differ."""
    comparison, waiting = ChannelComparison(sample_rate, _STRETCH_SECONDS), 0
    known: tuple[int, ...] = ()
    for block in blocks:
        comparison.add(checked(block, None, name))
        waiting += len(block)
        if waiting >= _STRETCH_SECONDS * sample_rate / 2:
            known, waiting = comparison.separate(known), 0
            if len(known) == block.shape[1]:
                break
    return comparison.separate(known)


class _Envelope:
    """What the two cues need of one channel, from its levels of the shape (bands, frames)."""

    def __init__(self, levels: np.ndarray):
        peak, noise = _highest(levels)[:, None], np.percentile(levels, 10, axis=1, keepdims=True)
        active = levels > np.maximum(noise + _ABOVE_NOISE_DB, peak - _BELOW_PEAK_DB)
        # Noise rises in one band at a time, and speech in several at once.
        loud = active.sum(axis=0) >= 3
        # A click or a slam only dies away after its start, whereas a syllable goes on rising.
        total = levels.mean(axis=0)
        rising = loud[2:] & loud[1:-1] & loud[:-2] & (total[2:] > np.maximum(total[1:-1], total[:-2]))
        self.has_speech = loud.sum() >= _MIN_FRAMES and rising.any()
        self.speaking = np.convolve(loud, np.ones(2 * _MARGIN_FRAMES + 1))[_MARGIN_FRAMES:-_MARGIN_FRAMES] > 0
        self.speech = np.where(active, levels, np.float32(-200))
        # The neighbouring frames are included because a delay is not a whole number of frames.
        nearby = np.maximum.reduce([np.roll(levels, shift, axis=1) for shift in range(-2, 3)])
        decay = _DECAY_DB * np.arange(levels.shape[1], dtype=np.float32)
        self.reverberant = np.maximum.accumulate(nearby + decay, axis=1) - decay
        self.shape = np.maximum(levels, np.maximum(noise + 3, peak - _BELOW_PEAK_DB))
        self.shape -= self.shape.mean(axis=1, keepdims=True)

    def differs_from(self, other: "_Envelope") -> bool:
        delays = range(-_MAX_DELAY_FRAMES, _MAX_DELAY_FRAMES + 1)
        delay = max(delays, key=lambda delay: np.vdot(self.shape, np.roll(other.shape, delay, axis=1)))
        correlation = max(self._correlation_with(other, delay), other._correlation_with(self, -delay))
        leads = np.median(self._lead_over(other, delay)), np.median(other._lead_over(self, -delay))
        # The correlation of less than a second or two is often low by chance.
        least = _MIN_CORRELATION * min(len(self.speaking) / _RELIABLE_FRAMES, 1)
        return bool(correlation < least or (sum(leads) > _MAX_LEADS_DB and min(leads) > _MIN_LEAD_DB))

    def _correlation_with(self, other: "_Envelope", delay: int) -> float:
        """Correlate only around this channel's speech, so that a copy that drops out for a while is still a copy."""
        mine, theirs = self.shape[:, self.speaking], np.roll(other.shape, delay, axis=1)[:, self.speaking]
        mine, theirs = mine - mine.mean(axis=1, keepdims=True), theirs - theirs.mean(axis=1, keepdims=True)
        return float(np.vdot(mine, theirs) / (np.linalg.norm(mine) * np.linalg.norm(theirs) or 1))

    def _lead_over(self, other: "_Envelope", delay: int) -> np.ndarray:
        return _highest(self.speech - np.roll(other.reverberant, delay, axis=1))


def _with_speech(levels: np.ndarray, preferred: Collection[int] = ()) -> Iterator[tuple[int, _Envelope]]:
    """Yield the channels that hold speech: first the preferred ones, and then from the loudest on."""
    if levels.shape[2] >= _MIN_FRAMES:
        by_loudness = np.argsort(-_highest(levels).mean(axis=1), kind="stable") + 1
        for channel in sorted(by_loudness.tolist(), key=lambda channel: channel not in preferred):
            if (envelope := _Envelope(levels[channel - 1])).has_speech:
                yield channel, envelope


def _highest(values: np.ndarray) -> np.ndarray:
    """Return the highest value that `_MIN_FRAMES` frames reach, along the last axis."""
    return np.partition(values, -_MIN_FRAMES, axis=-1)[..., -_MIN_FRAMES]
