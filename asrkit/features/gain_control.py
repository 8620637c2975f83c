"""Automatic gain control, so that nothing loud can hide quieter speech.

Features are normalised to the loudest part of an utterance. After a knock, or beside a much louder speaker, speech
would therefore look like the silence between words. Three steps prevent that, and none changes ordinary speech:

1. Long steady sounds, such as a beep or a dial tone, are turned down to the level of the background.
2. A limiter turns down whatever is far louder than any sustained voice, such as clicks and slammed doors.
3. Stretches that hold a voice, but stay far below the loudest sound, are turned up to its level.
"""

import numpy as np

from asrkit._core.ragged import runs_of
from asrkit.features.voice_activity import VoiceActivity, moving_average, quantile, running_maximum

# Lengths are in frames of 10 ms, which is the rate of VoiceActivity whatever the front end.
_SUSTAINED = 5
_STEADY_REACH, _STEADY_DB, _FOREGROUND_DB = 50, 2.5, 15.0
_HEADROOM_DB, _POWER_HEADROOM_DB = 12.0, 3.0
_LONGEST_NOISE = 150
_CREST_DB = 10.0
"""How far the peaks of a vowel's waveform lie above its mean power."""
_QUIET_DB, _MARGIN = 19.0, 25
_FEWEST_VOICED, _MANY_VOICED, _LEAST_SWING_DB = 15, 100, 12.0


def levelled(samples: np.ndarray, sample_rate: int) -> VoiceActivity:
    """Return the voice activity of the samples after gain control. Its `samples` are the same array if none changed."""
    activity = VoiceActivity.of(samples, sample_rate)
    if len(activity.levels) < 2 * _SUSTAINED:
        return activity
    # The last step is taken twice, for a speaker who is quieter still.
    for step in (_steady_sound_gains, _limiter_gains, _quiet_speech_gains, _quiet_speech_gains):
        if (gains := step(activity)) is not None:
            # A DC offset would turn each change of gain into a click.
            activity = VoiceActivity.of((activity.samples - np.median(activity.samples)) * gains, sample_rate)
        elif step is _quiet_speech_gains:
            break
    return activity


def _voiced_peak(values: np.ndarray, voiced: np.ndarray) -> float:
    """Return the highest value that lasts for several voiced frames in a row, which no click can set."""
    return -running_maximum(np.where(voiced, -values, np.inf), _SUSTAINED // 2).min(initial=np.inf)


def _steady_sound_gains(activity: VoiceActivity) -> np.ndarray | None:
    """Return a gain for each sample, or None if nothing that stands out from the background stays the same for long."""
    steady = activity.powers > quantile(activity.powers, 0.02) + _FOREGROUND_DB
    for measure in activity.powers, activity.levels:
        smooth = moving_average(np.pad(measure, 2, "edge"), 5)
        steady &= running_maximum(smooth, _STEADY_REACH) + running_maximum(-smooth, _STEADY_REACH) < _STEADY_DB
        if not steady.any():
            return None
    if (steady := running_maximum(steady, _STEADY_REACH + _SUSTAINED)).all():
        return None
    decibels = steady * (quantile(activity.powers[~steady], 0.1) - running_maximum(activity.powers, _SUSTAINED))
    if decibels.min() > -_FOREGROUND_DB:
        return None
    return (10 ** (_for_each_sample(activity, decibels.clip(-80, 0)) / 20)).astype(np.float32)


def _limiter_gains(activity: VoiceActivity) -> np.ndarray | None:
    """Return a gain for each sample, or None if nothing is far louder than the voice."""
    # Finding the pitch is slow, and the voice around the loudest frame usually shows that nothing is too loud.
    loudest = activity.powers.argmax()
    for frames in slice(max(loudest - _MARGIN, 0), loudest + _MARGIN), slice(None):
        voiced = activity.voiced(frames)
        level, power = (_voiced_peak(each[frames], voiced) for each in (activity.levels, activity.powers))
        excess = np.maximum(activity.levels - level, activity.powers - power)
        too_loud = (excess > _HEADROOM_DB) & (activity.powers > power + _POWER_HEADROOM_DB)
        if not too_loud.any():
            return None
    # With no voice at all, or with that much noise, the loud part may itself be speech, such as a whisper.
    if power == -np.inf or too_loud.sum() > max(_LONGEST_NOISE, len(excess) // 4):
        return None
    # The gain follows the waveform within milliseconds, so that a click costs as little of a word as it can.
    reach = activity.analysis.sample_rate // 500
    envelope = running_maximum(np.abs(activity.samples - np.median(activity.samples)), reach)
    overshoot = np.maximum(envelope / 10 ** ((power + _CREST_DB) / 20), 1)
    return (overshoot ** (-2 * _for_each_sample(activity, running_maximum(too_loud, _MARGIN)))).astype(np.float32)


def _quiet_speech_gains(activity: VoiceActivity) -> np.ndarray | None:
    """Return a gain for each sample, or None if no speech is far quieter than the loudest sound."""
    levels, decibels = activity.levels, np.zeros(len(activity.levels))
    quiet = running_maximum(levels, _MARGIN) < levels.max() - _QUIET_DB
    for first, end in runs_of(quiet):
        if _holds_quiet_speech(activity, slice(first, end)):
            gain = levels.max() - levels[first:end].max()
            # The gain changes at the quietest frame of each margin, which is between the two sounds.
            before, after = levels[max(0, first - _MARGIN) : first + 1], levels[end - 1 : end + _MARGIN]
            decibels[first - before[::-1].argmin() : end + after.argmin()] = gain
    if not decibels.any():
        return None
    return (10 ** (_for_each_sample(activity, decibels - decibels.max()) / 20)).astype(np.float32)


def _holds_quiet_speech(activity: VoiceActivity, frames: slice) -> bool:
    """Breaths have no voice, hum has no swing, and the soft end of a sentence is short and keeps much of its power."""
    levels, voiced = activity.levels[frames], activity.voiced(frames)
    is_weak = activity.powers[frames].max() < activity.powers.max() - _QUIET_DB
    if voiced.sum() < (_FEWEST_VOICED if is_weak else _MANY_VOICED):
        return False
    return _voiced_peak(levels, voiced) > quantile(levels, 0.1) + _LEAST_SWING_DB


def _for_each_sample(activity: VoiceActivity, values: np.ndarray) -> np.ndarray:
    return np.interp(np.arange(len(activity.samples)), (np.arange(len(values)) + 0.5) * activity.analysis.shift, values)
