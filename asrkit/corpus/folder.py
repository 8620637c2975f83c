"""Audio files beside transcripts of the same name, with a subfolder a speaker."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from asrkit.audio import AUDIO_SUFFIXES
from asrkit.corpus.names import numbered, path_names
from asrkit.corpus.transcripts import TRANSCRIPT_SUFFIXES, read_transcript
from asrkit.corpus.utterance import Corpus, Problem, Utterance
from asrkit.errors import AsrkitError
from asrkit.text import fold

_SUFFIXES = [suffix.lower() for suffix in TRANSCRIPT_SUFFIXES]
_NOT_TRANSCRIPTS = {"readme", "license", "licence", "copying", "lexicon", "dictionary"}


def read_folder(folder: Path, files: list[Path], encoding: str, transcripts: bool) -> Corpus:
    recordings = [path for path in files if path.suffix.lower() in AUDIO_SUFFIXES]
    texts = [path for path in files if path.suffix.lower() in _SUFFIXES]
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


def _key(path: Path) -> tuple[Path, str]:
    return path.parent, fold(path.stem)


def _transcribed(whole: Utterance, candidates: list[Path], encoding: str, transcripts: bool) -> list[Utterance]:
    def rank(path: Path) -> tuple[bool, int]:
        return path.stem != whole.path.stem, _SUFFIXES.index(path.suffix.lower())

    best = min(candidates, key=rank, default=None)
    if best is None or not (transcripts or best.suffix.lower() == ".textgrid"):
        return [whole]
    return read_transcript(whole, best, encoding)
