"""The text of one recording, from a .lab, .txt or .TextGrid file."""

import re
from dataclasses import replace
from pathlib import Path

from asrkit.corpus.utterance import Utterance
from asrkit.text import read_text
from asrkit.text.textgrid import Interval, read_textgrid

TRANSCRIPT_SUFFIXES = (".lab", ".txt", ".TextGrid")
"""In order of preference."""

_ALIGNED_TIER = re.compile(r"(?:(?P<speaker>.+) - )?(?P<kind>word|phone|gap)s?", re.IGNORECASE | re.DOTALL)
_UNNAMED_TIERS = {"", "text", "transcript", "transcription", "utterance", "utterances", "sentence", "sentences"}
_PAUSES = {"sil", "sp", "<sil>", "<eps>"}
_PAUSE_BETWEEN_TURNS = 0.5
_TIMED_LABEL = re.compile(r"^[ \t]*+[\d.]++[ \t]++[\d.]++[ \t]++(\S.*)$", re.MULTILINE)


def read_transcript(whole: Utterance, path: Path, encoding: str = "utf-8") -> list[Utterance]:
    """A recording with its text from a .txt or .lab file, or its utterances from a TextGrid."""
    if path.suffix.lower() == ".textgrid":
        return _from_textgrid(whole, path, encoding)
    text = read_text(path, encoding)
    if path.suffix.lower() == ".lab":  # in HTK's form, each line is a start, an end and a label
        labels = _TIMED_LABEL.findall(text)
        if len(labels) > 1 and not _TIMED_LABEL.sub("", text).strip():
            text = " ".join(label for label in labels if label.strip() not in _PAUSES)
    return [replace(whole, text=" ".join(text.split()))]


def transcript_beside(audio: Path) -> Path | None:
    """The transcript of the same name as a file that was named on its own."""
    suffixes = (suffix for usual in TRANSCRIPT_SUFFIXES for suffix in (usual, usual.lower(), usual.upper()))
    return next(filter(Path.is_file, map(audio.with_suffix, suffixes)), None)


def _from_textgrid(whole: Utterance, path: Path, encoding: str) -> list[Utterance]:
    tiers = [(_ALIGNED_TIER.fullmatch(tier.name), tier) for tier in read_textgrid(path, encoding)]
    words = [(name["speaker"], tier.intervals) for name, tier in tiers if name and name["kind"].lower() == "word"]
    if len(words) == 1:  # an aligner's output, whose intervals are words and not utterances
        return [replace(whole, text=_text([word for word in words[0][1] if word.label not in _PAUSES]))]
    turns = [(speaker or "", turn) for speaker, found in words for turn in _turns(found)]
    if not words:
        turns = [(tier.name, turn) for aligned, tier in tiers if not aligned for turn in tier.intervals]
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
        )
        for number, (speaker, turn) in enumerate(turns, 1)
    ] or [whole]


def _turns(words: list[Interval]) -> list[Interval]:
    """Join one speaker's words, except across pauses."""
    runs: list[list[Interval]] = []
    for word in words:
        if word.label not in _PAUSES:
            if not runs or word.start - runs[-1][-1].end > _PAUSE_BETWEEN_TURNS:
                runs.append([])
            runs[-1].append(word)
    return [Interval(run[0].start, run[-1].end, _text(run)) for run in runs]


def _text(intervals: list[Interval]) -> str:
    return " ".join(token for interval in intervals for token in interval.label.split())
