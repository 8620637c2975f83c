"""A folder of recordings, with a subfolder for each speaker.

The transcripts lie beside the recordings under the same names, or in a metadata file as Hugging Face's audio folders
and LJSpeech have it.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from asrkit.audio import AUDIO_SUFFIXES
from asrkit.corpus.manifest import read_manifest
from asrkit.corpus.names import number_repeats, path_names
from asrkit.corpus.transcripts import SUFFIXES_BESIDE_AUDIO, TRANSCRIPT_SUFFIXES, read_transcript, suffixes_in_order
from asrkit.corpus.utterance import Corpus, Problem, Utterance
from asrkit.errors import AsrkitError
from asrkit.text import fold

_SUFFIXES = [suffix.lower() for suffix in SUFFIXES_BESIDE_AUDIO]
_USUAL_SUFFIXES = {suffix.lower() for suffix in TRANSCRIPT_SUFFIXES}
_METADATA_NAMES = ("metadata.csv", "metadata.tsv", "metadata.jsonl")
_NOT_TRANSCRIPTS = {"readme", "license", "licence", "copying", "lexicon", "dictionary"}


def read_folder(
    folder: Path, files: list[Path], encoding: str, transcripts: bool, tiers: Collection[str] | None = None
) -> Corpus:
    """Read the `files` below a folder. Without `transcripts`, every recording is kept whole."""
    recordings = _whole_recordings(folder, [path for path in files if path.suffix.lower() in AUDIO_SUFFIXES])
    texts = [path for path in files if path.suffix.lower() in _SUFFIXES]
    metadata = [path for path in files if path.name.lower() in _METADATA_NAMES]
    beside = defaultdict(list)
    for path in texts if transcripts else ():
        beside[_stem(path)].append(path)
    listed, problems = _read_metadata(metadata, recordings, encoding)
    if not transcripts or all(_stem(whole.path) in beside for whole in recordings):
        problems = []  # The metadata may be about something else, and no text is needed from it.
    utterances = []
    owned = [whole.path for whole in recordings] + [path for path in texts if path.suffix.lower() in _USUAL_SUFFIXES]
    for whole in recordings:
        rows, candidates = listed.get(whole.path, []), beside.get(_stem(whole.path))
        one = rows[0] if len(rows) == 1 and not rows[0].recording else whole
        if not transcripts:
            utterances.append(one)
        elif not candidates or (_best(whole, candidates).suffix.lower() not in _USUAL_SUFFIXES and rows):
            utterances += rows or [whole]
        else:
            owned.append(transcript := _best(whole, candidates, bool(tiers)))
            try:
                utterances += read_transcript(one, transcript, encoding, tiers)
            except AsrkitError as error:
                problems.append(Problem(whole.id, str(error)))
    with_audio = {_stem(whole.path) for whole in recordings}
    for path in texts if transcripts else ():
        is_transcript = path.suffix.lower() in _USUAL_SUFFIXES and fold(path.stem) not in _NOT_TRANSCRIPTS
        if is_transcript and _stem(path) not in with_audio:
            problems.append(Problem(path.stem, f"{path}: This transcript has no audio."))
    ids = number_repeats(utterance.id for utterance in utterances)
    utterances = [replace(each, id=name) for each, name in zip(utterances, ids, strict=True)]
    return Corpus(utterances, problems, list(dict.fromkeys(owned + metadata)))


def _whole_recordings(folder: Path, paths: list[Path]) -> list[Utterance]:
    """Name each recording and its speaker. A recording at the top of the folder is its own speaker."""
    subfolders = {path.parent: path.parent.relative_to(folder).as_posix() for path in paths}
    speakers = set(subfolders.values())
    return [
        Utterance(name, path, subfolders[path.parent] if path.parent != folder else own_speaker)
        for name, path in zip(path_names(paths, folder), paths, strict=True)
        for own_speaker in [path.name if name in speakers else name]
    ]


def _read_metadata(
    metadata: list[Path], recordings: list[Utterance], encoding: str
) -> tuple[dict[Path, list[Utterance]], list[Problem]]:
    """Return the utterances that the metadata files list for each recording, and the problems of those files."""
    known = {whole.path.absolute(): whole for whole in recordings} if metadata else {}
    listed: dict[Path, list[Utterance]] = {}
    problems: list[Problem] = []
    for path in metadata:
        try:
            corpus = read_manifest(path, encoding, known)
        except AsrkitError as error:
            problems.append(Problem(path.name, str(error)))
            continue
        problems += corpus.problems
        rows = defaultdict(list)
        for utterance in corpus:
            if whole := known.get(utterance.path):
                rows[whole.path].append(replace(utterance, path=whole.path))
            else:
                reason = f"{path}: {utterance.path} is not among the folder's recordings. Give this file as the corpus."
                problems.append(Problem(utterance.id, reason))
        listed.update(rows)  # The same list may be there in two formats.
    return listed, problems


def _stem(path: Path) -> tuple[Path, str]:
    """Return what a recording and its transcript have in common."""
    return path.parent, fold(path.stem)


def _best(whole: Utterance, transcripts: list[Path], tiers_first: bool = False) -> Path:
    order = [suffix.lower() for suffix in suffixes_in_order(tiers_first)]
    return min(transcripts, key=lambda path: (path.stem != whole.path.stem, order.index(path.suffix.lower())))
