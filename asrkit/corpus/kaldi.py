"""A Kaldi data directory, as in "Data preparation" of Kaldi's manual.

It has `wav.scp` or `feats.scp`, and may have `text`, `utt2spk`, `segments`, `reco2file_and_channel` and `frame_shift`.
"""

import unicodedata
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from asrkit.audio import MAX_SECONDS, audio_info
from asrkit.corpus.columns import parse_channel
from asrkit.corpus.feats_scp import read_feats_scp
from asrkit.corpus.names import speakers_of
from asrkit.corpus.utterance import Corpus, Problem, Utterance
from asrkit.corpus.wav_scp import read_wav_scp
from asrkit.errors import AsrkitError
from asrkit.text import read_table

_TABLES = ("wav.scp", "feats.scp", "frame_shift", "text", "utt2spk", "spk2utt", "segments", "reco2file_and_channel")


class _Segment(NamedTuple):
    recording: str
    start: float = 0.0
    end: float | None = None
    channel: int | None = None


def kaldi_listing(path: Path) -> Path | None:
    """Return the wav.scp or the feats.scp that a path stands for, if any. A folder that has both stands for audio."""
    if path.suffix.lower() == ".scp" and path.is_file():
        return path
    return next((path / name for name in ("wav.scp", "feats.scp") if (path / name).is_file()), None)


def read_kaldi(listing: Path, encoding: str, allow_pipes: bool, transcripts: bool) -> Corpus:
    """Read the data directory that holds a listing, and find its audio or its features."""
    folder = listing.parent
    texts = _values(folder / "text", encoding) if transcripts else {}
    named = _values(folder / "utt2spk", encoding)
    read = _with_audio if "wav" in listing.name.lower() else _with_features
    found = read(listing, encoding, allow_pipes)
    listed = dict.fromkeys([each.id for each in found] + [each.id for each in found.problems])
    speakers = speakers_of({key: named.get(key, "") for key in listed})
    utterances = [replace(each, speaker=speakers[each.id], text=texts.get(each.id)) for each in found]
    lost = [Problem(key, f"{folder / 'text'}: This transcript has no audio.") for key in texts if key not in listed]
    return Corpus(utterances, [*found.problems, *lost], [listing, *(folder / name for name in _TABLES), *found.files])


def _with_features(scp: Path, encoding: str, allow_pipes: bool) -> Corpus:
    """Each matrix is a whole utterance. `segments` only tells where in its recording that begins."""
    found, problems = read_feats_scp(scp, encoding)
    segments, sides = _read_segments(scp.parent, encoding), _read_sides(scp.parent, encoding)
    utterances = []
    for each in found:
        recording, start, _, _ = segments.get(each.id, _Segment(each.id))
        name, side = sides.get(recording, (recording if each.id in segments else "", ""))
        utterances.append(replace(each, start=start, offset=start, recording=name, channel_label=side))
    return Corpus(utterances, problems, list({each.path for each in found}))


def _with_audio(scp: Path, encoding: str, allow_pipes: bool) -> Corpus:
    folder = scp.parent
    recordings, audio_files = read_wav_scp(scp, encoding, allow_pipes)
    segmented = (folder / "segments").exists()
    segments = _read_segments(folder, encoding) if segmented else {key: _Segment(key) for key in recordings}
    sides = _read_sides(folder, encoding)
    channels = _channels_of_sides(sides, recordings)
    utterances, problems = [], []
    for key, (recording, start, end, channel) in segments.items():
        audio = recordings.get(recording, f"{scp} does not list its recording {recording!r}.")
        if isinstance(audio, str):
            problems.append(Problem(key, audio))
        elif end is not None and end <= start:
            problems.append(
                Problem(key, f"Its segment ends at {end:g} s, which is not after its start at {start:g} s.")
            )
        else:
            name, side = sides.get(recording, (recording if segmented else "", ""))
            utterance = Utterance(key, audio, "", None, start, end, name)
            utterances.append(replace(utterance, channel=channel or channels.get(recording), channel_label=side))
    return Corpus(utterances, problems, audio_files)


def read_kaldi_texts(folder: Path, encoding: str) -> list[Utterance]:
    """Read the utterances of `text`, without looking for their audio."""
    segments, sides = _read_segments(folder, encoding), _read_sides(folder, encoding)
    utterances = []
    for key, (_, text) in read_table(folder / "text", encoding).items():
        recording, start, end, channel = segments.get(key, _Segment(key))
        name, side = sides.get(recording, (recording, ""))
        utterances.append(Utterance(key, folder, key, text, start, end, name, channel, side))
    return utterances


def _optional_table(path: Path, encoding: str) -> dict[str, tuple[int, str]]:
    return read_table(path, encoding) if path.exists() else {}


def _values(path: Path, encoding: str) -> dict[str, str]:
    return {key: value for key, (_, value) in _optional_table(path, encoding).items()}


def _read_segments(folder: Path, encoding: str) -> dict[str, _Segment]:
    """Read lines of UTTERANCE RECORDING START END [CHANNEL]. Kaldi counts these channels from 0."""
    segments = {}
    for key, (line, rest) in _optional_table(path := folder / "segments", encoding).items():
        try:
            recording, first, last, *more = unicodedata.normalize("NFC", rest).split()
            start, end = (float(time.replace(",", ".")) for time in (first, last))
            if not (0 <= start <= MAX_SECONDS and -1 <= end <= MAX_SECONDS) or len(more) > 1:
                raise ValueError
            channel = parse_channel(more[0], first=0) if more else None
        except ValueError:
            message = "The line needs an utterance, a recording, a start and an end in seconds, and at most a channel."
            raise AsrkitError(message, path, line) from None
        segments[key] = _Segment(recording, start, None if end == -1 else end, channel)
    return segments


def _read_sides(folder: Path, encoding: str) -> dict[str, tuple[str, str]]:
    """Read the file name and the side, such as A or B, under which NIST's scoring tools know each recording."""
    sides = {}
    for key, (line, rest) in _optional_table(path := folder / "reco2file_and_channel", encoding).items():
        if len(fields := unicodedata.normalize("NFC", rest).split()) != 2:
            raise AsrkitError("The line needs a recording, a file name and a channel, such as A or B.", path, line)
        sides[key] = fields[0], fields[1]
    return sides


def _channels_of_sides(sides: dict[str, tuple[str, str]], recordings: dict[str, Path | str]) -> dict[str, int]:
    """Choose the channel to read for each side whose audio still has several.

    Usually wav.scp has already picked the side, and recipes with no sides at all call every recording A or 1.
    """
    uses = Counter(recordings.values())
    channels = {}
    for key, (_, side) in sides.items():
        if isinstance(audio := recordings.get(key), Path):
            with suppress(AsrkitError):  # A side may have any name, and bad audio is reported when it is used.
                channel = parse_channel(side)
                if channel and (channel > 1 or uses[audio] > 1) and audio_info(audio).channels > 1:
                    channels[key] = channel
    return channels
