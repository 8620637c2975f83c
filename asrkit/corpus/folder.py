"""Audio files beside transcripts of the same name, with a subfolder a speaker."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from asrkit.audio import AUDIO_SUFFIXES
from asrkit.corpus.names import numbered, path_names
from asrkit.corpus.utterance import Corpus, Problem, Utterance
from asrkit.errors import AsrkitError
from asrkit.text import fold, read_text
from asrkit.text.textgrid import Interval, read_textgrid

TRANSCRIPT_SUFFIXES = (".lab", ".txt", ".textgrid")
"""In order of preference."""

_NOT_TRANSCRIPTS = {"readme", "license", "licence", "copying", "lexicon", "dictionary"}
_ALIGNED_TIER = re.compile(r"(?:(?P<speaker>.+) - )?(?P<kind>word|phone|gap)s?", re.IGNORECASE | re.DOTALL)
_UNNAMED_TIERS = {"", "text", "transcript", "transcription", "utterance", "utterances", "sentence", "sentences"}
_PAUSES = {"sil", "sp", "<sil>", "<eps>"}
_TIMED_LABEL = re.compile(r"^[ \t]*+[\d.]++[ \t]++[\d.]++[ \t]++(\S.*)$", re.MULTILINE)


def read_folder(folder: Path, files: list[Path], encoding: str, transcripts: bool) -> Corpus:
    recordings = [path for path in files if path.suffix.lower() in AUDIO_SUFFIXES]
    texts = [path for path in files if path.suffix.lower() in TRANSCRIPT_SUFFIXES]
    beside = defaultdict(list)
    for path in texts:
        beside[_key(path)].append(path)
    subfolders = {path.parent: path.parent.relative_to(folder).as_posix() for path in recordings}
    speakers = set(subfolders.values())
    utterances, problems = [], []
    for name, path in zip(path_names(recordings, folder), recordings, strict=True):
        alone = path.name if name in speakers else name
        whole = Utterance(name, path, alone if path.parent == folder else subfolders[path.parent])
        try:
            utterances += _transcribed(whole, beside.get(_key(path), []), encoding, transcripts)
        except AsrkitError as error:
            if transcripts:
                problems.append(Problem(name, str(error)))
            else:
                utterances.append(whole)
    heard = set(map(_key, recordings))
    for path in texts if transcripts else ():
        if _key(path) not in heard and fold(path.stem) not in _NOT_TRANSCRIPTS:
            problems.append(Problem(path.stem, f"{path}: a transcript with no audio"))
    ids = numbered(utterance.id for utterance in utterances)
    utterances = [replace(each, id=name) for each, name in zip(utterances, ids, strict=True)]
    return Corpus(utterances, problems, recordings + texts)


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
    names = (
        audio.with_suffix(suffix)
        for usual in (".txt", ".lab", ".TextGrid")
        for suffix in (usual, usual.lower(), usual.upper())
    )
    return next(filter(Path.is_file, names), None)


def _key(path: Path) -> tuple[Path, str]:
    return path.parent, fold(path.stem)


def _transcribed(whole: Utterance, candidates: list[Path], encoding: str, transcripts: bool) -> list[Utterance]:
    def rank(path: Path) -> tuple[bool, int]:
        return path.stem != whole.path.stem, TRANSCRIPT_SUFFIXES.index(path.suffix.lower())

    best = min(candidates, key=rank, default=None)
    if best is None or not (transcripts or best.suffix.lower() == ".textgrid"):
        return [whole]
    return read_transcript(whole, best, encoding)


def _from_textgrid(whole: Utterance, path: Path, encoding: str) -> list[Utterance]:
    tiers = read_textgrid(path, encoding)
    named = [(_ALIGNED_TIER.fullmatch(tier.name), tier.intervals) for tier in tiers]
    words = [(name["speaker"], found) for name, found in named if name and name["kind"].lower() == "word"]
    if len(words) == 1:  # an aligner's output, whose intervals are words and not utterances
        return [replace(whole, text=_text([word for word in words[0][1] if word.label not in _PAUSES]))]
    turns = [(speaker or "", turn) for speaker, found in words for turn in _turns(found)]
    if not words:
        turns = [(tier.name, turn) for tier in tiers for turn in tier.intervals]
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


def _turns(words: list[Interval], pause: float = 0.5) -> list[Interval]:
    """Join one speaker's words, except across pauses."""
    runs: list[list[Interval]] = []
    for word in words:
        if word.label not in _PAUSES:
            if not runs or word.start - runs[-1][-1].end > pause:
                runs.append([])
            runs[-1].append(word)
    return [Interval(run[0].start, run[-1].end, _text(run)) for run in runs]


def _text(intervals: list[Interval]) -> str:
    return " ".join(token for interval in intervals for token in interval.label.split())
