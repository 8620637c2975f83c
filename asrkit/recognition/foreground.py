"""Keeping talk in the background out of a command, where it would fill optional slots and delay the end.

The scores of silence are raised. Everywhere that is by a little, so that a word must fit as speech does. It is by much
more where the sound is far quieter than the speech around it.
"""

import numpy as np

from asrkit.acoustic_model import AcousticModel
from asrkit.features.voice_activity import running_maximum

LEAST_GAIN, SPEECH_GAIN, QUIET_GAIN = 200.0, 800.0, 1700.0
"""Log-likelihoods over silence in a second: what any word needs, what marks speech, and what a quiet word needs."""
QUIETER_DB = 12.0, 22.0
"""Between these distances below the loudest speech nearby, the gain that a word needs rises."""
SYLLABLE_SECONDS, NEARBY_SECONDS = 0.12, 4.0


def favouring_silence(scores: np.ndarray, decibels: np.ndarray, acoustic: AcousticModel) -> np.ndarray:
    """Return new scores. `decibels` is the power of the audio in equal steps, over the same time as the scores."""
    step, silence, scores = acoustic.frame_seconds, acoustic.phones.silence_states, scores.copy()
    if len(scores) and len(decibels):
        decibels = decibels[np.arange(len(scores)) * len(decibels) // len(scores)]
        is_speech = scores.max(axis=1) - scores[:, silence].max(axis=1) > SPEECH_GAIN * step
        loudest = running_maximum(np.where(is_speech, decibels, -np.inf), round(NEARBY_SECONDS / step))
        below = (loudest - running_maximum(decibels, round(SYLLABLE_SECONDS / step))).clip(0)
        scores[:, silence] += step * np.interp(below, QUIETER_DB, (LEAST_GAIN, QUIET_GAIN))[:, None]
    return scores
