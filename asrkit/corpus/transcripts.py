"""The transcript of one recording: plain text, timed labels, subtitles, a TextGrid or an ELAN document."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from asrkit.corpus.tiers import PAUSE_LABELS, utterances_of_tiers
from asrkit.corpus.utterance import Utterance
from asrkit.text.annotation import Annotation
from asrkit.text.elan import parse_elan
from asrkit.text.files import read_text, require_plain_text
from asrkit.text.formats import ELAN, SUBRIP, TEXTGRID, TIMED_LABELS, WEBVTT, structured_format
from asrkit.text.non_speech import on_one_line
from asrkit.text.subtitles import parse_subtitles
from asrkit.text.textgrid import parse_textgrid

TRANSCRIPT_SUFFIXES = (".lab", ".txt", ".TextGrid", ".eaf")
"""The usual suffixes of a transcript beside its recording, in order of preference."""
SUFFIXES_BESIDE_AUDIO = (*TRANSCRIPT_SUFFIXES, ".srt", ".vtt", ".cha", ".trs", ".ass", ".rtf", ".docx", ".doc")
"""All that are looked for. Those after .vtt cannot be read, but naming them helps more than "no transcript" does."""

_TIMED_LABEL = re.compile(r"^[ \t]*+[\d.,]++[ \t]++[\d.,]++(?:[ \t]++(\S.*)|[ \t]*+)$", re.MULTILINE)


def read_transcript(
    whole: Utterance, path: Path, encoding: str = "utf-8", tiers: Collection[str] | None = None
) -> list[Utterance]:
    """Return the recording with its text or, from tiers, its utterances. The content decides the format."""
    text = read_text(path, encoding)
    found, suffix = structured_format(text), path.suffix.lower()
    if annotation := parse_tiers(text, path, whole.path):
        return utterances_of_tiers(whole, annotation, path, tiers)
    if found in (SUBRIP, WEBVTT):
        annotation = parse_subtitles(text)
        spoken = on_one_line("\n".join(caption.text for caption in annotation.captions))
        return [replace(whole, text=spoken, annotation=annotation)]
    if (found == TIMED_LABELS or suffix == ".lab") and not _TIMED_LABEL.sub("", text).strip():
        labels = [label.strip() for label in _TIMED_LABEL.findall(text) if label]
        if found == TIMED_LABELS or len(labels) > 1:
            return [replace(whole, text=" ".join(" ".join(w for w in labels if w not in PAUSE_LABELS).split()))]
    require_plain_text(text, path, "plain text, SRT or WebVTT subtitles, a TextGrid or an ELAN document")
    return [replace(whole, text=on_one_line(text))]


def parse_tiers(text: str, path: Path, audio: Path | None = None) -> Annotation | None:
    """Parse the text of a TextGrid or an ELAN document. Any other text gives None."""
    found = structured_format(text)
    if found == TEXTGRID or (path.suffix.lower() == ".textgrid" and not found):
        return Annotation("textgrid", parse_textgrid(text, path))
    return parse_elan(text, path, audio) if found == ELAN else None


def suffixes_in_order(tiers_first: bool) -> list[str]:
    """List the suffixes of transcripts, best first. Whoever chooses tiers means a file that has some."""
    return sorted(SUFFIXES_BESIDE_AUDIO, key=lambda suffix: tiers_first and suffix not in (".TextGrid", ".eaf"))


def transcript_beside(audio: Path, tiers_first: bool = False) -> Path | None:
    """Find the transcript that has the same name as an audio file."""
    suffixes = (suffix for usual in suffixes_in_order(tiers_first) for suffix in (usual, usual.lower(), usual.upper()))
    return next(filter(Path.is_file, map(audio.with_suffix, suffixes)), None)
