"""Finding which channel of an interview has each speaker's own microphone.

While only one speaker talks, their own channel is louder, against the other channels, than while anyone else does.
That comparison does not depend on the gain of each channel, or on the order of the tiers.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from asrkit._core.ragged import runs_of
from asrkit.audio import audio_info, read_audio
from asrkit.errors import AsrkitError
from asrkit.text.annotation import Interval

_STEP_SECONDS, _LONGEST_SPAN_SECONDS, _MOST_SPANS, _LEAST_SECONDS_ALONE = 0.05, 3.0, 8, 0.3
_LEAST_LEAD_DB, _LEAST_RISE_DB = 6.0, 3.0


def speaker_channels(path: Path, turns: Sequence[tuple[str, Interval]]) -> dict[str, int]:
    """Return the channel of each speaker who has one of their own. `turns` has everyone's, in the tiers' order."""
    speakers = list(dict.fromkeys(speaker for speaker, _ in turns))
    try:
        return _channels(path, turns, speakers) if len(speakers) > 1 else {}
    except (AsrkitError, OSError):  # Whatever reads the audio next will say what is wrong with it.
        return {}


def _channels(path: Path, turns: Sequence[tuple[str, Interval]], speakers: list[str]) -> dict[str, int]:
    rate, count, duration = audio_info(path)
    if count < 2:
        return {}
    talking = np.zeros((len(speakers), int(duration / _STEP_SECONDS)), bool)
    for speaker, (start, end, _) in turns:
        talking[speakers.index(speaker), round(max(start, 0) / _STEP_SECONDS) : round(end / _STEP_SECONDS)] = True
    alone = talking & (talking.sum(axis=0) == 1)
    is_heard_alone = alone.sum(axis=1) * _STEP_SECONDS >= _LEAST_SECONDS_ALONE

    def levels(steps: np.ndarray) -> np.ndarray:
        """Return the level of each channel in decibels, in the longest runs of those steps."""
        powers = [np.zeros(count)]
        for first, end in sorted(runs_of(steps).tolist(), key=lambda run: run[0] - run[1])[:_MOST_SPANS]:
            span = first * _STEP_SECONDS, min(end * _STEP_SECONDS, first * _STEP_SECONDS + _LONGEST_SPAN_SECONDS)
            powers.append(np.array([read_audio(path, rate, *span, channel + 1).var() for channel in range(count)]))
        return 10 * np.log10(np.sum(powers, axis=0) / max(len(powers) - 1, 1) + 1e-12)

    if not is_heard_alone.any():
        # The sound cannot tell, so Montreal Forced Aligner's rule holds: the tiers are in the order of the channels.
        start, end, _ = turns[0][1]
        span = max(start, 0), min(end, start + _LONGEST_SPAN_SECONDS)
        first, second = (read_audio(path, rate, *span, channel) for channel in (1, 2))
        are_alike = np.square(first - second).sum() <= 0.1 * np.square(first + second).sum()
        is_even = len(speakers) % count == 0 and not are_alike
        return {name: place * count // len(speakers) + 1 for place, name in enumerate(speakers) if is_even}
    heard = np.array([levels(own) for own in np.where(is_heard_alone[:, None], alone, talking)])
    balance = heard - heard.mean(axis=1, keepdims=True)
    leads = balance - (balance.max(axis=0) + balance.min(axis=0)) / 2
    # A dead channel also gains on the others when the speaker is quieter. But it is faint, and it never rises.
    is_live = (heard > heard.min(axis=0) + _LEAST_RISE_DB) | (heard > heard.max(axis=1, keepdims=True) - _LEAST_LEAD_DB)
    best = leads.argmax(axis=1)
    # With two channels, their difference swings four times as far as a lead, from one speaker to the other.
    found = {
        name: int(channel) + 1
        for number, (name, channel) in enumerate(zip(speakers, best, strict=True))
        if 4 * leads[number, channel] >= _LEAST_LEAD_DB and is_live[number, channel]
    }
    return found if len(set(found.values())) > 1 else {}
