"""Recognising a corpus by what it holds, and joining several."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from asrkit.corpus.folder import read_folder
from asrkit.corpus.kaldi import read_kaldi
from asrkit.corpus.librispeech import is_listing, read_librispeech
from asrkit.corpus.manifest import is_manifest, read_manifest
from asrkit.corpus.names import numbered, path_names
from asrkit.corpus.transcripts import read_transcript, transcript_beside
from asrkit.corpus.utterance import Corpus, Problem, Utterance
from asrkit.errors import AsrkitError


def read_corpus(
    path: str | Path,
    *,
    encoding: str = "utf-8",
    channel: int | None = None,
    allow_pipes: bool = False,
    transcripts: bool = True,
) -> Corpus:
    """Read a Kaldi data directory, a folder of recordings or a manifest. No audio is opened yet.

    `allow_pipes` runs the shell commands in wav.scp. With `transcripts=False`, as for decoding, a
    transcript that is unreadable or has no audio is no problem.
    """
    path = Path(path)
    if not path.exists():
        raise AsrkitError("there is no such file or folder", path)
    if (path / "wav.scp").is_file():
        corpus = read_kaldi(path, encoding, allow_pipes, transcripts)
    elif path.is_dir():
        files = _files_below(path)
        read = read_librispeech if any(map(is_listing, files)) else read_folder
        corpus = read(path, files, encoding, transcripts)
    elif is_manifest(path):
        corpus = read_manifest(path, encoding)
    else:
        raise AsrkitError("expected a corpus: a folder, or a .csv, .tsv or .jsonl manifest", path)
    if not corpus.utterances:
        cause = f" ({corpus.problems[0].reason})" if corpus.problems else ""
        raise AsrkitError(f"holds no recordings that can be used{cause}", path)
    if channel is None:
        return corpus
    return replace(corpus, utterances=[replace(utterance, channel=channel) for utterance in corpus])


def read_inputs(
    paths: Iterable[str | Path],
    *,
    encoding: str = "utf-8",
    channel: int | None = None,
    allow_pipes: bool = False,
    transcripts: bool = True,
    text: Path | None = None,
) -> Corpus:
    """Join corpora and audio files, in order. A file is its own speaker, with `text` or the transcript beside it.

    Among several inputs, one that cannot be read becomes a problem, and the rest are kept.
    """
    inputs = [Path(path) for path in paths]
    names = path_names(inputs)
    read = partial(read_corpus, encoding=encoding, channel=channel, allow_pipes=allow_pipes, transcripts=transcripts)
    parts = []
    for name, path in zip(names, inputs, strict=True):
        try:
            if is_corpus(path) or not path.exists():
                parts.append(read(path))
            else:
                transcript = text or (transcript_beside(path) if transcripts else None)
                parts.append(_one_recording(Utterance(name, path, name, channel=channel), transcript, encoding))
        except AsrkitError as error:
            if len(inputs) == 1:
                raise
            parts.append(Corpus([], [Problem(name, str(error))], [path]))
    return parts[0] if len(parts) == 1 else _join(parts, names)


def is_corpus(path: Path) -> bool:
    return path.is_dir() or is_manifest(path)


def _one_recording(whole: Utterance, transcript: Path | None, encoding: str) -> Corpus:
    if transcript is None:
        return Corpus([whole], files=[whole.path])
    return Corpus(read_transcript(whole, transcript, encoding), files=[whole.path, transcript])


def _join(parts: list[Corpus], names: list[str]) -> Corpus:
    ids, speakers, recordings = (
        _kept_apart([[getattr(utterance, field) for utterance in part] for part in parts], names)
        for field in ("id", "speaker", "source")
    )
    utterances = []
    for index, part in enumerate(parts):
        for each in part:
            own, recording = ids[index, each.id], recordings[index, each.source]
            recording = recording if each.recording or recording != own else ""
            utterances.append(replace(each, id=own, speaker=speakers[index, each.speaker], recording=recording))
    problems = [problem for part in parts for problem in part.problems]
    return Corpus(utterances, problems, [file for part in parts for file in part.files])


def _kept_apart(labels: list[list[str]], names: list[str]) -> dict[tuple[int, str], str]:
    """A new label for each input's index and label. One that several inputs use gets its input's name."""
    keys = [(index, label) for index, own in enumerate(labels) for label in dict.fromkeys(own)]
    users = Counter(label for _, label in keys)
    new = (label if users[label] == 1 or label == names[i] else f"{names[i]}/{label}" for i, label in keys)
    return dict(zip(keys, numbered(new), strict=True))


def _files_below(folder: Path) -> list[Path]:
    """All but hidden files, in order. Links are followed, each folder once."""
    files, visited = [], set()
    for parent, folders, names in os.walk(folder, onerror=_refuse, followlinks=True):
        here = Path(parent)
        if (real := here.resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__MACOSX")
        files += [here / name for name in sorted(names) if not name.startswith(".")]
    return files


def _refuse(error: OSError) -> None:
    raise AsrkitError(str(error.strerror), error.filename)
