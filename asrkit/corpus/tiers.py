"""Finding the speakers and utterances of a recording in the tiers of its TextGrid."""

import re
from dataclasses import replace

from asrkit.corpus.utterance import Utterance
from asrkit.text.textgrid import Interval, Tier

_ALIGNED_TIER = re.compile(r"(?:(?P<speaker>.+) - )?(?P<kind>word|phone|gap)s?", re.IGNORECASE | re.DOTALL)
"""The names that Montreal Forced Aligner and asrkit give to the tiers of an alignment."""
_ANNOTATION_TIER = re.compile(
    r"(?<![^\W\d_])(?:note|comment|remark|translation|gloss(?:e(?=s))?|noise|event|tones|syllable|phone|phoneme"
    r"|morpheme|gesture)s?(?![^\W\d_])|^(?:ft|nt|ge|mb|ps|ref)@|^(?:pos|ipa)$",
    re.IGNORECASE,
)
"""Tiers about the speech, and not of it. The short names before an @ are those of Toolbox and ELAN."""
_CHANNEL_NAME = re.compile(r"channel ([1-9]\d?)")
_UNNAMED_TIERS = {"", "text", "transcript", "transcription", "utterance", "utterances", "sentence", "sentences"}
PAUSE_LABELS = {"sil", "sp", "<sil>", "<eps>"}
_SECONDS_BETWEEN_TURNS = 0.5


def utterances_of_tiers(whole: Utterance, tiers: list[Tier]) -> list[Utterance]:
    """Split a whole recording into the utterances that its TextGrid marks, in order of time."""
    named = [(_ALIGNED_TIER.fullmatch(tier.name), tier) for tier in tiers]
    words = [(name["speaker"], tier.intervals) for name, tier in named if name and name["kind"].lower() == "word"]
    if len(words) == 1:  # The intervals of an aligner's output are words, not utterances.
        return [replace(whole, text=_text([word for word in words[0][1] if word.label not in PAUSE_LABELS]))]
    turns = [(speaker or "", turn) for speaker, intervals in words for turn in _join_into_turns(intervals)]
    if not words:
        speech = [tier for aligned, tier in named if not aligned and not _ANNOTATION_TIER.search(tier.name)]
        turns = [(tier.name, turn) for tier in speech for turn in tier.intervals]
    turns = sorted((each for each in turns if each[1].end > max(each[1].start, 0)), key=lambda each: each[1].start)
    return [
        replace(
            whole,
            id=f"{whole.id}-{number:04}",
            speaker=whole.speaker if speaker.lower() in _UNNAMED_TIERS else speaker,
            text=_text([turn]),
            start=max(turn.start, 0.0),
            end=turn.end,
            recording=whole.id,
            channel=int(channel[1]) if (channel := _CHANNEL_NAME.fullmatch(speaker.lower())) else whole.channel,
        )
        for number, (speaker, turn) in enumerate(turns, 1)
    ] or [whole]


def _join_into_turns(words: list[Interval]) -> list[Interval]:
    """Join one speaker's words, except across pauses."""
    runs: list[list[Interval]] = []
    for word in words:
        if word.label not in PAUSE_LABELS:
            if not runs or word.start - runs[-1][-1].end > _SECONDS_BETWEEN_TURNS:
                runs.append([])
            runs[-1].append(word)
    return [Interval(run[0].start, run[-1].end, _text(run)) for run in runs]


def _text(intervals: list[Interval]) -> str:
    return " ".join(token for interval in intervals for token in interval.label.split())
