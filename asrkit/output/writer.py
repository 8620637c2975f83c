"""Writing transcripts in any format, each as soon as it can be."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from asrkit.errors import AsrkitError
from asrkit.output.destination import OutputFolder, open_output, refuse_overwrite, write_text
from asrkit.output.lines import ctm_lines, json_line, text_line, trn_line
from asrkit.output.subtitles import srt, vtt
from asrkit.output.textgrid import textgrid
from asrkit.transcript import Transcript

FORMATS = {
    "text": ".txt",
    "json": ".jsonl",
    "ctm": ".ctm",
    "trn": ".trn",
    "textgrid": ".TextGrid",
    "srt": ".srt",
    "vtt": ".vtt",
}
"""Each with its suffix."""

_DOCUMENTS = {"textgrid": textgrid, "srt": srt, "vtt": vtt}
"""The formats that hold one recording a file."""


def format_for(output: str | Path | None, default: str = "text") -> str:
    """The format that a file's suffix names."""
    formats = {suffix.lower(): name for name, suffix in FORMATS.items()} | {".json": "json"}
    return formats.get(Path(output or "").suffix.lower(), default)


def write_transcripts(
    transcripts: Iterable[Transcript],
    format: str,
    output: str | Path | None,
    several: bool,
    inputs: Iterable[str | Path | None] = (),
    phones: bool = False,
) -> None:
    """Write to `output`, or to standard output if that is None or -.

    With `several` utterances, text has ids, and TextGrids and subtitles go into the folder `output`, unless
    its suffix is theirs. `inputs` are never overwritten, which is checked before the first transcript is
    taken. `phones` makes a CTM list phones. Only JSON shows a stream's partial results.
    """
    if format not in FORMATS:
        raise AsrkitError(f"unknown format {format!r}: choose from {', '.join(FORMATS)}")
    path = None if output is None or str(output) == "-" else Path(output)
    protected = [Path(each) for each in inputs if each]
    wanted = (transcript for transcript in transcripts if transcript.final or format == "json")
    ends_in_slash = str(output).endswith(("/", os.sep))
    if path and format in _DOCUMENTS and (ends_in_slash or path.is_dir() or (several and format_for(path) != format)):
        folder = OutputFolder(path, FORMATS[format], protected)
        for recording in _by_recording(wanted):
            with open_output(folder.file_for(recording[0].source)) as file:
                write_text(file, _DOCUMENTS[format](recording))
        return
    if ends_in_slash:
        raise AsrkitError(f"is a folder, which takes --format textgrid, srt or vtt; {format} goes in one file", output)
    refuse_overwrite(path, protected)
    with open_output(path) as file:
        for text in _texts(wanted, format, several, phones):
            write_text(file, text)


def _texts(transcripts: Iterable[Transcript], format: str, several: bool, phones: bool) -> Iterable[str]:
    match format:
        case "text":
            return (text_line(transcript, several) for transcript in transcripts)
        case "json":
            return map(json_line, transcripts)
        case "trn":
            return map(trn_line, transcripts)
        case "ctm":
            recordings = (ctm_lines(recording, phones) for recording in _by_recording(transcripts))
            return sorted(recordings) if several else recordings  # sclite requires that order
    recording = _only_recording(transcripts, format)
    return [_DOCUMENTS[format](recording)] if recording else []


def _by_recording(transcripts: Iterable[Transcript]) -> Iterator[list[Transcript]]:
    """Whole recordings come at once. Spans wait until the end, since they may come in any order."""
    waiting = defaultdict(list)
    for transcript in transcripts:
        if transcript.recording:
            waiting[transcript.recording].append(replace(transcript, lattice=None))
        else:
            yield [transcript]
    yield from (waiting[recording] for recording in sorted(waiting))


def _only_recording(transcripts: Iterable[Transcript], format: str) -> list[Transcript]:
    recording: list[Transcript] = []
    for transcript in transcripts:
        if recording and transcript.source != recording[0].source:
            raise AsrkitError(f"a {format} file holds one recording: for several, name a folder with -o")
        recording.append(replace(transcript, lattice=None))
    return recording
