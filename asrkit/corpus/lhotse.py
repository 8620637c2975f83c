"""lhotse's cuts, from a manifest or from a CutSet. lhotse itself is never imported.

A cut is a span of a recording, and holds supervisions: spans with a text and a speaker, timed from the cut's start.
Each supervision becomes an utterance, and so does a cut that has none.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from asrkit.audio import MAX_SECONDS
from asrkit.corpus.arrays import IN_MEMORY, ArrayUtterance
from asrkit.corpus.names import number_repeats, speakers_of
from asrkit.corpus.utterance import Corpus, Problem, Utterance, find_audio, folders_to_search
from asrkit.errors import AsrkitError, require
from asrkit.text.files import numbered_lines
from asrkit.text.tables import parse_objects

Record = dict[str, Any]

_ROUNDING_SECONDS = 1e-3


class _NeedsLhotse(AsrkitError):
    """A cut's audio is more than a span of one file."""


def holds_cuts(text: str) -> bool:
    """Tell whether the text of a JSON or JSON Lines file begins with a cut."""
    try:
        first = json.JSONDecoder().raw_decode(text.lstrip("[ \t\n"))[0]
    except (ValueError, RecursionError):
        return False
    return isinstance(first, dict) and str(first.get("type")).endswith("Cut")


def is_cut(item: object) -> bool:
    """Tell whether an object is one of lhotse's cuts."""
    return hasattr(item, "supervisions") and hasattr(item, "load_audio")


def read_cut_manifest(text: str, path: Path) -> Corpus:
    """Read cuts as `CutSet.to_file` writes them."""
    places, utterances, problems = folders_to_search(path), [], []
    for line, cut in _records(text, path):
        try:
            utterances += list(_in_files(cut, places))
        except _NeedsLhotse as error:
            advice = "To use it, load the cuts with lhotse, and give the CutSet to asrkit in Python."
            problems.append(Problem(str(cut.get("id")), str(AsrkitError(f"{error} {advice}", path, line))))
        except AsrkitError as error:
            problems.append(Problem(str(cut.get("id")), str(AsrkitError(str(error), path, line))))
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else "a value is of the wrong kind"
            raise AsrkitError(f"This is not a cut as lhotse writes them: {cause}.", path, line) from None
    return _corpus(utterances, problems, [path])


def read_cut_set(cuts: Iterable[Any], allow_pipes: bool = False) -> Corpus:
    """Read lhotse's own objects. lhotse loads the audio of those that are mixed, perturbed or in memory."""
    utterances, problems = [], []
    for cut in cuts:
        require(is_cut(cut), f"Give a path, utterances or lhotse's cuts, not {type(cut).__name__} objects.")
        record = cut.to_dict()
        try:
            try:
                utterances += list(_in_files(record, [Path()]))
            except _NeedsLhotse:
                is_safe = allow_pipes or not _runs_a_command(record)
                require(is_safe, "Its audio comes from a shell command. If you trust it, give allow_pipes=True.")
                utterances += _loaded_by_lhotse(cut)
        except AsrkitError as error:
            problems.append(Problem(cut.id, str(error)))
    return _corpus(utterances, problems, [])


def _records(text: str, path: Path) -> Iterable[tuple[int | None, Record]]:
    if not text.lstrip().startswith("["):
        return parse_objects(numbered_lines(text), path)
    try:
        return [(None, cut) for cut in json.loads(text)]
    except json.JSONDecodeError as error:
        raise AsrkitError(f"This is not valid JSON: {error.msg}.", path, error.lineno) from None


def _in_files(cut: Record, places: list[Path]) -> Iterator[Utterance]:
    """Yield a cut's utterances as spans of audio files. A supervision is whole, even if the cut has only a part."""
    if cut["type"] in ("MixedCut", "PaddingCut"):
        raise _NeedsLhotse("The cut is mixed or padded.")
    if not (recording := cut.get("recording")):
        raise AsrkitError("The cut has no recording.")
    if changes := [each["name"] for each in recording.get("transforms") or () if each["name"] != "Resample"]:
        raise _NeedsLhotse(f"The cut's audio is altered by {changes[0]}.")
    supervisions = cut.get("supervisions") or [{"start": 0, "duration": cut["duration"], "channel": cut["channel"]}]
    for each in supervisions:
        start, duration = float(each["start"]), float(each["duration"])
        is_inside = start > -_ROUNDING_SECONDS and start + duration < float(cut["duration"]) + _ROUNDING_SECONDS
        name = str(cut["id"] if len(supervisions) == 1 and is_inside else each["id"])
        start = round(start + float(cut["start"]), 6)
        require(-_ROUNDING_SECONDS < start < start + duration <= MAX_SECONDS, "The times are no span of the recording.")
        channels = _as_set(cut["channel"])
        file, channel = _file_of(recording, channels & _as_set(each.get("channel", 0)) or channels, places)
        utterance = Utterance(name, file, *_speaker_and_text(each), channel=channel)
        if start > 0 or duration < float(recording["duration"]) - _ROUNDING_SECONDS or channel:
            end = round(start + duration, 6)
            utterance = replace(utterance, start=max(start, 0.0), end=end, recording=str(recording["id"]))
        yield utterance


def _file_of(recording: Record, channels: set[int], places: list[Path]) -> tuple[Path, int | None]:
    """Return the file that holds some channels of a recording, and the one to read if it has others too."""
    for source in recording["sources"]:
        if channels == set(source["channels"]) or (len(channels) == 1 and channels < set(source["channels"])):
            if source["type"] != "file":
                raise _NeedsLhotse(f"The cut's audio is no file, but of the type {source['type']!r}.")
            if (file := find_audio(source["source"], places)) is None:
                raise AsrkitError(f"There is no file {source['source']!r}.")
            return file, None if channels == set(source["channels"]) else source["channels"].index(min(channels)) + 1
    raise _NeedsLhotse("The cut's channels are neither one channel nor one whole file.")


def _loaded_by_lhotse(cut: Any) -> list[Utterance]:
    """Return a cut's utterances, with times that count from the start of the cut."""
    whole = ArrayUtterance(cut.id, IN_MEMORY, "", read=partial(_samples_of, cut), sample_rate=cut.sampling_rate)
    utterances: list[Utterance] = []
    for each in cut.supervisions:
        is_inside = each.start > -_ROUNDING_SECONDS and each.end < cut.duration + _ROUNDING_SECONDS
        require(is_inside, f"The cut has only a part of the supervision {each.id}. Use trim_to_supervisions.")
        speaker, text = _speaker_and_text(vars(each))
        part = replace(whole, speaker=speaker, text=text, start=max(each.start, 0), end=each.end)
        utterances.append(part if len(cut.supervisions) == 1 else replace(part, id=each.id, recording=cut.id))
    return utterances or [whole]


def _samples_of(cut: Any) -> np.ndarray:
    return cut.load_audio().T


def _runs_a_command(value: Any) -> bool:
    """Tell whether lhotse would start a program for any source in a record, as it does for a URL such as "pipe:cat"."""
    if isinstance(value, dict):
        is_pipe = value.get("type") == "url" and str(value.get("source")).startswith("pipe:")
        return is_pipe or value.get("type") == "command" or any(map(_runs_a_command, value.values()))
    return isinstance(value, list) and any(map(_runs_a_command, value))


def _as_set(channels: int | list[int]) -> set[int]:
    return set(channels) if isinstance(channels, list) else {channels}


def _speaker_and_text(supervision: Record) -> tuple[str, str | None]:
    speaker, text = supervision.get("speaker"), supervision.get("text")
    return "" if speaker is None else str(speaker), None if text is None else " ".join(str(text).split())


def _corpus(utterances: list[Utterance], problems: list[Problem], files: list[Path]) -> Corpus:
    """Keep a supervision only once, however many cuts overlap it, and make the ids unique."""
    spans: dict[object, Utterance] = {}
    for each in utterances:
        audio = each.audio_file or id(each)
        spans.setdefault((audio, each.start, each.end, each.channel, each.speaker, each.text), each)
    named = dict(zip(number_repeats(each.id for each in spans.values()), spans.values(), strict=True))
    speakers = speakers_of({name: each.speaker for name, each in named.items()})
    kept = [replace(each, id=name, speaker=speakers[name]) for name, each in named.items()]
    return Corpus(kept, problems, [*files, *filter(None, (each.audio_file for each in kept))])
