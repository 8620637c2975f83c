"""The transcript of one recording: plain text, timed labels, subtitles or a TextGrid."""

import re
from dataclasses import replace
from pathlib import Path

from asrkit.corpus.tiers import PAUSE_LABELS, utterances_of_tiers
from asrkit.corpus.utterance import Utterance
from asrkit.text.files import read_text, require_plain_text
from asrkit.text.formats import SUBRIP, TEXTGRID, TIMED_LABELS, WEBVTT, structured_format
from asrkit.text.subtitles import subtitle_text
from asrkit.text.textgrid import parse_textgrid

TRANSCRIPT_SUFFIXES = (".lab", ".txt", ".TextGrid")
"""The usual suffixes of a transcript beside its recording, in order of preference."""
SUFFIXES_BESIDE_AUDIO = (*TRANSCRIPT_SUFFIXES, ".srt", ".vtt", ".eaf", ".cha", ".trs", ".ass", ".rtf", ".docx", ".doc")
"""All that are looked for. Those after .vtt cannot be read, but naming them helps more than "no transcript" does."""

_TIMED_LABEL = re.compile(r"^[ \t]*+[\d.,]++[ \t]++[\d.,]++(?:[ \t]++(\S.*)|[ \t]*+)$", re.MULTILINE)


def read_transcript(whole: Utterance, path: Path, encoding: str = "utf-8") -> list[Utterance]:
    """Return the recording with its text or, from a TextGrid, its utterances. The content decides the format."""
    text = read_text(path, encoding)
    found, suffix = structured_format(text), path.suffix.lower()
    if found == TEXTGRID or (suffix == ".textgrid" and not found):
        return utterances_of_tiers(whole, parse_textgrid(text, path))
    if found in (SUBRIP, WEBVTT):
        return [replace(whole, text=subtitle_text(text))]
    if (found == TIMED_LABELS or suffix == ".lab") and not _TIMED_LABEL.sub("", text).strip():
        labels = [label.strip() for label in _TIMED_LABEL.findall(text) if label]
        if found == TIMED_LABELS or len(labels) > 1:
            return [replace(whole, text=" ".join(" ".join(w for w in labels if w not in PAUSE_LABELS).split()))]
    require_plain_text(text, path, "plain text, SRT or WebVTT subtitles, or a TextGrid")
    return [replace(whole, text=" ".join(text.split()))]


def transcript_beside(audio: Path) -> Path | None:
    """Find the transcript that has the same name as an audio file."""
    suffixes = (suffix for usual in SUFFIXES_BESIDE_AUDIO for suffix in (usual, usual.lower(), usual.upper()))
    return next(filter(Path.is_file, map(audio.with_suffix, suffixes)), None)
