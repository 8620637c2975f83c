"""Reading alignments from files, in order to compare their boundaries."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from asrkit._core.progress import log, some
from asrkit.corpus.tiers import ALIGNED_TIER, PAUSE_LABELS
from asrkit.corpus.transcripts import parse_tiers
from asrkit.errors import AsrkitError
from asrkit.evaluation.boundaries import BoundaryErrors, boundary_errors
from asrkit.text import fold, id_field, parse_objects, read_text
from asrkit.text.annotation import Interval
from asrkit.text.files import numbered_lines
from asrkit.text.formats import CTM, JSON, JSON_LINES, structured_format

_LEVELS = {"word": "words", "phone": "phones"}
_SUFFIXES = (".textgrid", ".eaf", ".jsonl", ".json", ".ctm")
_PAUSES = {*PAUSE_LABELS, "h#", "pau"}

Recording = dict[tuple[str, str], list[Interval]]
"""The intervals of each level, such as "words", and speaker."""


def compare_alignments(
    reference: str | Path, hypotheses: str | Path, encoding: str = "utf-8"
) -> dict[str, BoundaryErrors]:
    """Measure the boundaries of one set of alignments against those of another.

    Parameters
    ----------
    reference, hypotheses : str or Path
        Each is a TextGrid, an ELAN document, a CTM file or the JSON of `align`, or a folder of such files. Tiers are
        those named `words` and `phones`, perhaps after a speaker. Recordings are paired by their names.
    encoding : str
        The encoding of files with no byte-order mark.

    Returns
    -------
    dict of str to BoundaryErrors
        Those of "words" and of "phones", if both sides have them.
    """
    truths, found = (_read_side(Path(path), encoding) for path in (reference, hypotheses))
    if len(truths) == len(found) == 1 and not (Path(reference).is_dir() and Path(hypotheses).is_dir()):
        found = dict(zip(truths, found.values(), strict=True))
    elif len(truths.keys() & found.keys()) < len(truths):  # The folders may be laid out differently.
        truths, found = _by_file_name(truths), _by_file_name(found)
    if not truths.keys() & found.keys():
        raise AsrkitError(f"No recording here has the name of one in {reference}.", hypotheses)
    if missing := [name for name in truths if name not in found]:
        log.warning(f"There is no hypothesis for {some(missing, 'recording')}")
    levels = [{level for recording in side.values() for level, _ in recording} for side in (truths, found)]
    if not (shared := [level for level in _LEVELS.values() if level in levels[0] & levels[1]]):
        raise AsrkitError("One side has only words, and the other only phones.", hypotheses)
    return {
        level: boundary_errors(pair for name in truths for pair in _pairs(truths[name], found.get(name, {}), level))
        for level in shared
    }


def _pairs(truth: Recording, found: Recording, level: str) -> Iterator[tuple[list[Interval], list[Interval]]]:
    """Pair the speakers by name or, if their names differ, compare all of them together."""
    one, other = ({key[1]: sorted(side[key]) for key in side if key[0] == level} for side in (truth, found))
    if other.keys() <= one.keys():
        yield from ((intervals, other.get(speaker, [])) for speaker, intervals in one.items())
    else:
        yield sorted(sum(one.values(), [])), sorted(sum(other.values(), []))


def _by_file_name(side: dict[str, Recording]) -> dict[str, Recording]:
    short = {name.rpartition("/")[2]: recording for name, recording in side.items()}
    return short if len(short) == len(side) else side


def _read_side(path: Path, encoding: str) -> dict[str, Recording]:
    files = [path]
    if path.is_dir():
        files = [each for each in sorted(path.rglob("[!.]*")) if each.suffix.lower() in _SUFFIXES and each.is_file()]
    recordings: dict[str, Recording] = {}
    for file in sorted(files, key=lambda each: each.suffix.lower() != ".textgrid"):
        own: dict[str, Recording] = defaultdict(lambda: defaultdict(list))
        stem = file.relative_to(path).with_suffix("").as_posix() if path.is_dir() else file.stem
        for name, level, speaker, interval in _intervals(file, stem, encoding):
            if interval.label.strip().lower() not in _PAUSES:
                own[fold(id_field(name))][level, speaker].append(interval)
        recordings = own | recordings  # The same recording may be there in two formats.
    if not recordings:
        raise AsrkitError("There are no alignments here. Their tiers must be named `words` or `phones`.", path)
    return dict(recordings)


def _intervals(path: Path, name: str, encoding: str) -> Iterator[tuple[str, str, str, Interval]]:
    """Yield the recording, the level and the speaker of each interval in a file, with the interval."""
    text = read_text(path, encoding)
    if annotation := parse_tiers(text, path):
        for tier in annotation.tiers:
            if (match := ALIGNED_TIER.fullmatch(tier.name)) and (level := _LEVELS.get(match["kind"].lower())):
                yield from ((name, level, match["speaker"] or "", interval) for interval in tier.intervals)
    elif structured_format(text) in (JSON, JSON_LINES):
        for line, record in parse_objects(numbered_lines(text), path):
            try:
                name, speaker = str(record.get("recording", record["id"])), str(record.get("speaker", ""))
                units = [("word", word) for word in record["words"] if word["start"] is not None]
                units += [("phone", phone) for _, word in units for phone in word.get("phones", ())]
                for key, unit in units:
                    interval = Interval(float(unit["start"]), float(unit["end"]), str(unit[key]))
                    yield name, _LEVELS[key], speaker, interval
            except (KeyError, TypeError, ValueError):
                raise AsrkitError("This is not an alignment as `asrkit align` writes it.", path, line) from None
    elif structured_format(text) == CTM:
        for line, row in numbered_lines(text):
            try:
                if not row.startswith(";;"):
                    name, channel, *times, label = row.split()[:5]
                    start, length = (float(time.replace(",", ".")) for time in times)
                    yield name, "words", channel, Interval(start, start + length, label)
            except ValueError:
                raise AsrkitError("A line must be RECORDING CHANNEL START DURATION WORD.", path, line) from None
    else:
        raise AsrkitError("This has no boundaries. Give a TextGrid, an ELAN document, a CTM file or JSON.", path)
