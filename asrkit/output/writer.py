"""Writing transcripts in any of the formats, each as soon as the format allows."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from asrkit._core.progress import log
from asrkit._core.storage.outputs import OutputGuard
from asrkit._core.storage.suffixes import require_suffix
from asrkit.errors import UsageError
from asrkit.output.destination import OutputFolder, names_folder, open_output, write_text
from asrkit.output.elan import eaf
from asrkit.output.lines import ctm_lines, json_line, text_lines, trn_lines
from asrkit.output.subtitles import srt, vtt
from asrkit.output.table import csv_lines
from asrkit.output.textgrid import textgrid
from asrkit.transcript import Transcript

FORMATS = {
    "text": ".txt",
    "json": ".jsonl",
    "ctm": ".ctm",
    "trn": ".trn",
    "csv": ".csv",
    "textgrid": ".TextGrid",
    "eaf": ".eaf",
    "srt": ".srt",
    "vtt": ".vtt",
}
"""The name of each format, with its usual suffix."""

_OTHER_SUFFIXES = {"text": (".lab",), "json": (".json", ".ndjson"), "ctm": (".txt",), "trn": (".txt",)}
_WITH_TIERS, _SUBTITLES = {"textgrid": textgrid, "eaf": eaf}, {"srt": srt, "vtt": vtt}
_DOCUMENTS = (*_WITH_TIERS, *_SUBTITLES)
"""The formats in which a file holds one recording."""


def format_for(output: str | Path | None, default: str = "text") -> str:
    """Find the format that a file's suffix names.

    Parameters
    ----------
    output : str, Path or None
        The name of the file. Letter case does not matter.
    default : str
        The result for a suffix that names none of `FORMATS`.

    Returns
    -------
    str
        A key of `FORMATS`.
    """
    suffix = Path(output or "").suffix.lower()
    return next((name for name in FORMATS if suffix in map(str.lower, _suffixes(name))), default)


def write_transcripts(
    transcripts: Iterable[Transcript],
    format: str,
    output: str | Path | None,
    several: bool,
    inputs: Iterable[str | Path | None] = (),
    phones: bool = False,
    *,
    overwrite: bool = False,
    recordings: Collection[str] = (),
    doubts: bool = False,
) -> None:
    """Write the results of recognition or alignment to a file, a folder or standard output.

    The destination is checked before the first transcript is taken. A recording, a model's file, a read-only
    file or a transcript beside its audio is never replaced, and an old file stays if there is nothing to write
    or if `transcripts` raises an error.

    Parameters
    ----------
    transcripts : iterable of Transcript
        The results. Only JSON shows the partial results of a stream.
    format : {"text", "json", "ctm", "trn", "csv", "textgrid", "eaf", "srt", "vtt"}
        The format. The suffix of `output` must not name another.
    output : str, Path or None
        A file, or a folder for TextGrids, ELAN documents or subtitles. None and "-" are standard output.
    several : bool
        Whether there may be several utterances. If so, lines of text begin with ids, and TextGrids and
        subtitles go into the folder `output`, unless it has their suffix.
    inputs : iterable of str or Path
        Further files and folders that must not be replaced.
    phones : bool
        Whether a CTM or a CSV table lists phones in place of words.
    overwrite : bool
        Whether to replace a file that people may have corrected: a TextGrid, or subtitles beside their recording.
    recordings : collection of str
        The `source` of each transcript to come, if known, so that the files of a folder can be checked first.
    doubts : bool
        Whether a TextGrid or an ELAN document gets a tier of the stretches that are most likely to be wrong.

    Examples
    --------
    >>> from asrkit import Transcript, Word
    >>> from asrkit.output import write_transcripts
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> result = Transcript("call", (Word("hello", 0.5, 0.9),), channel=2)
    >>> with TemporaryDirectory() as folder:
    ...     write_transcripts([result], "ctm", path := Path(folder, "call.ctm"), several=False)
    ...     print(path.read_text(), end="")
    call 2 0.500 0.400 hello
    """
    if format not in FORMATS:
        raise UsageError(f"There is no format {format!r}. Choose from {', '.join(FORMATS)}.")
    if phones and format not in ("ctm", "csv"):
        raise UsageError("--phones applies only to the formats ctm and csv. JSON and TextGrids always have phones.")
    if doubts and format not in _WITH_TIERS:
        raise UsageError("--doubts adds a tier, so it applies only to the formats textgrid and eaf.")
    if isinstance(transcripts, Sequence):
        recordings = [transcript.source for transcript in transcripts]
    path = None if output is None or str(output) == "-" else Path(output)
    guard, recordings = OutputGuard(inputs, overwrite), dict.fromkeys(recordings)
    wanted = (transcript for transcript in transcripts if transcript.final or format == "json")
    is_folder = output and path and (names_folder(output) or (several and format_for(path) != format))
    if output and is_folder and format in _DOCUMENTS:
        folder = OutputFolder(output, FORMATS[format], guard, recordings)
        for recording in _by_recording(wanted):
            with open_output(folder.file_for(recording[0].source)) as file:
                write_text(file, _document(recording, format, doubts))
        return
    if output and path:
        if names_folder(output):
            raise UsageError(
                f"A folder takes --format textgrid, eaf, srt or vtt, and {format} goes in one file.", output
            )
        guard.check(path)
        require_suffix(path, _suffixes(format), format)
    _require_one_recording(recordings, format)
    first = list(islice(wanted, 1))
    if not first and path and path.is_file():
        log.warning(f"There are no results, so {path} stays as it was.")
        return
    with open_output(path) as file:
        for text in _texts(chain(first, wanted), format, several, phones, doubts):
            write_text(file, text)


def _suffixes(format: str) -> tuple[str, ...]:
    return FORMATS[format], *_OTHER_SUFFIXES.get(format, ())


def _texts(transcripts: Iterable[Transcript], format: str, several: bool, phones: bool, doubts: bool) -> Iterable[str]:
    match format:
        case "text":
            return (text_lines(transcript, several) for transcript in transcripts)
        case "json":
            return map(json_line, transcripts)
        case "trn":
            return map(trn_lines, transcripts)
        case "csv":
            return csv_lines(transcripts, phones)
        case "ctm":
            recordings = (ctm_lines(recording, phones) for recording in _by_recording(transcripts))
            return sorted(recordings) if several else recordings  # sclite requires that order.
    recording: list[Transcript] = []
    for transcript in transcripts:
        recording.append(replace(transcript, lattice=None))
        _require_one_recording({recording[0].source, transcript.source}, format)
    return [_document(recording, format, doubts)] if recording else []


def _document(recording: Sequence[Transcript], format: str, doubts: bool) -> str:
    return _WITH_TIERS[format](recording, doubts) if format in _WITH_TIERS else _SUBTITLES[format](recording)


def _by_recording(transcripts: Iterable[Transcript]) -> Iterator[list[Transcript]]:
    """Yield a whole recording at once. Spans of recordings wait until the end, since they may come in any order."""
    waiting = defaultdict(list)
    for transcript in transcripts:
        if transcript.recording:
            waiting[transcript.recording].append(replace(transcript, lattice=None))
        else:
            yield [transcript]
    yield from (waiting[recording] for recording in sorted(waiting))


def _require_one_recording(recordings: Collection[str], format: str) -> None:
    if format in _DOCUMENTS and len(recordings) > 1:
        raise UsageError(f"One {format} file holds one recording. For several, name a folder with -o.")
