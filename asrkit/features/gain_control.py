"""Automatic gain control, so that nothing loud can hide quieter speech.

Features are normalised to the loudest part of an utterance. After a knock, or beside a much louder speaker, speech
would therefore look like the silence between words. Two steps prevent that, and neither changes ordinary speech:

1. A limiter turns down whatever is far louder than any sustained voice, such as clicks and slammed doors.
2. Stretches that hold a voice, but stay far below the loudest sound, are turned up to its level.
"""

import numpy as np

from asrkit.features.voice_activity import VoiceActivity

# Lengths are in frames of 10 ms, which is the rate of VoiceActivity whatever the front end.
_SUSTAINED = 5
_HEADROOM_DB, _POWER_HEADROOM_DB = 12.0, 3.0
_LONGEST_NOISE = 150
_QUIET_DB, _QUIET_MARGIN, _QUIET_VOICED = 16.0, 25, 15


def levelled(samples: np.ndarray, sample_rate: int) -> VoiceActivity:
    """Return the voice activity of the samples after gain control. Its `samples` are the same array if none changed."""
    activity = VoiceActivity.of(samples, sample_rate)
    for step in (_limiter_gains, _quiet_speech_gains, _quiet_speech_gains):  # the third finds a still quieter speaker
        decibels = step(activity) if len(activity.levels) > 2 * _SUSTAINED else np.zeros(0)
        if decibels.any():
            activity = VoiceActivity.of(_amplified(activity, decibels - decibels.max()), sample_rate)
        elif step is _quiet_speech_gains:
            break
    return activity


def sustained_peak(values: np.ndarray) -> float:
    """Return the highest value that lasts for several frames in a row, which no click can set."""
    return -_running_maximum(-values, _SUSTAINED // 2).min(initial=np.inf)


def _limiter_gains(activity: VoiceActivity) -> np.ndarray:
    measures = activity.levels, activity.powers
    level, power = (sustained_peak(np.where(activity.voiced, each, -np.inf)) for each in measures)
    excess = np.maximum(activity.levels - level, activity.powers - power).clip(0)
    too_loud = (excess > _HEADROOM_DB) & (activity.powers > power + _POWER_HEADROOM_DB)
    if not 0 < too_loud.sum() <= max(_LONGEST_NOISE, len(excess) // 4) or power == -np.inf:  # It may be a whisper.
        return np.zeros(len(excess))
    return -_running_maximum(excess, 1) * _running_maximum(too_loud, _QUIET_MARGIN)


def _quiet_speech_gains(activity: VoiceActivity) -> np.ndarray:
    levels, gains = activity.levels, np.zeros(len(activity.levels))
    quiet = _running_maximum(levels, _QUIET_MARGIN) < levels.max() - _QUIET_DB
    for first, end in np.flatnonzero(np.diff(quiet, prepend=False, append=False)).reshape(-1, 2):
        if activity.voiced[first:end].sum() >= _QUIET_VOICED:
            gain = levels.max() - levels[first:end].max()
            # The gain changes at the quietest frame of each margin, which is between the two sounds.
            before, after = levels[max(0, first - _QUIET_MARGIN) : first + 1], levels[end - 1 : end + _QUIET_MARGIN]
            first = first and first - before[::-1].argmin()
            gains[first : end + after.argmin()] = gain
    return gains


def _running_maximum(values: np.ndarray, reach: int) -> np.ndarray:
    """The largest value within `reach` places of each."""
    padded = np.concatenate([np.repeat(values[:1], reach), values, np.repeat(values[-1:], reach)])
    width = 1
    while width < 2 * reach + 1:
        step = min(width, 2 * reach + 1 - width)
        padded, width = np.maximum(padded[:-step], padded[step:]), width + step
    return padded


def _amplified(activity: VoiceActivity, decibels: np.ndarray) -> np.ndarray:
    samples, centres = activity.samples, (np.arange(len(decibels)) + 0.5) * activity.analysis.shift
    gains = np.exp(np.interp(np.arange(len(samples)), centres, decibels * np.log(10) / 20), dtype=np.float32)
    return (samples - np.median(samples)) * gains  # a DC offset would turn each change of gain into a click
