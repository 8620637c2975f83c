"""Telling the layout of a corpus from what it holds, and joining several corpora into one."""

import os
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from asrkit.corpus.folder import read_folder
from asrkit.corpus.kaldi import kaldi_listing, read_kaldi
from asrkit.corpus.lhotse import read_cut_set
from asrkit.corpus.librispeech import is_listing, read_librispeech
from asrkit.corpus.manifest import is_manifest, read_manifest
from asrkit.corpus.names import number_repeats, path_names
from asrkit.corpus.transcripts import read_transcript, transcript_beside
from asrkit.corpus.utterance import Corpus, Problem, Utterance
from asrkit.errors import AsrkitError, UsageError, require
from asrkit.text import fold


def read_corpus(
    path: str | Path | Iterable[Any],
    *,
    encoding: str = "utf-8",
    channel: int | None = None,
    allow_pipes: bool = False,
    transcripts: bool = True,
    tiers: Collection[str] | None = None,
) -> Corpus:
    """List the utterances of a corpus, whichever of the usual layouts it has. The audio is read later, on demand.

    Parameters
    ----------
    path : str, Path or lhotse.CutSet
        A folder of recordings; a CSV, TSV or JSON Lines manifest; lhotse's cuts; a Kaldi data directory, or its
        feats.scp to use the features there in place of the audio.
    encoding : str
        The encoding of text files with no byte-order mark.
    channel : int, optional
        Use only this channel, counted from 1. Utterances that the corpus puts on another channel are left out.
    allow_pipes : bool
        Run the shell commands in wav.scp or in a CutSet. Give this only for a corpus that you trust.
    transcripts : bool
        False is for decoding: no transcript is needed, and a TextGrid in a folder does not split its recording.
    tiers : collection of str, optional
        The tiers of TextGrids and ELAN documents that hold speech. By default all do but notes, translations and such.

    Returns
    -------
    Corpus
        The utterances, and the problems of the entries that could not be used.

    Examples
    --------
    >>> [utterance.id for utterance in read_corpus("sample_audio")]
    ['train', 'weather', 'window']
    """
    if not isinstance(path, str | os.PathLike):
        return _checked_tiers(_on_channel(read_cut_set(path, allow_pipes), channel, None), tiers)
    return _checked_tiers(_read_corpus(Path(path), encoding, channel, allow_pipes, transcripts, tiers), tiers)


def as_corpus(corpus: str | Path | Iterable[Any]) -> Corpus:
    """Turn whatever a user may give as a corpus into one: a path, utterances, or lhotse's cuts."""
    if isinstance(corpus, Corpus):
        return corpus
    if isinstance(corpus, str | os.PathLike):
        return read_corpus(corpus)
    items: list[Any] = list(corpus)
    return Corpus(items) if all(isinstance(each, Utterance) for each in items) else read_cut_set(items)


def _read_corpus(
    path: Path, encoding: str, channel: int | None, allow_pipes: bool, transcripts: bool, tiers: Collection[str] | None
) -> Corpus:
    require(not isinstance(tiers, str), "Give the tiers as a list of names.")
    if not path.exists():
        raise AsrkitError("There is no such file or folder.", path)
    if listing := kaldi_listing(path):
        corpus = read_kaldi(listing, encoding, allow_pipes, transcripts)
    elif path.is_dir():
        files = _files_below(path)
        if any(map(is_listing, files)):
            corpus = read_librispeech(path, files, encoding, transcripts)
        else:
            corpus = read_folder(path, files, encoding, transcripts, tiers)
    elif is_manifest(path):
        corpus = read_manifest(path, encoding)
    else:
        raise AsrkitError("This is not a corpus. Give a folder, or a .csv, .tsv or .jsonl manifest.", path)
    if not corpus.utterances:
        cause = f" {corpus.problems[0].reason}" if corpus.problems else ""
        raise AsrkitError(f"There are no recordings here that can be used.{cause}", path)
    return _on_channel(corpus, channel, path)


def read_inputs(
    paths: Iterable[str | Path],
    *,
    encoding: str = "utf-8",
    channel: int | None = None,
    allow_pipes: bool = False,
    transcripts: bool = True,
    text: Path | None = None,
    tiers: Collection[str] | None = None,
) -> Corpus:
    """Join corpora and single audio files into one corpus, as the commands do with their arguments.

    Parameters
    ----------
    paths : iterable of str or Path
        Corpora and audio files. Each file is its own speaker, and its transcript is the one beside it.
    encoding, channel, allow_pipes, transcripts, tiers
        As for `read_corpus`.
    text : Path, optional
        The transcript of a single audio file, in place of the one beside it.

    Returns
    -------
    Corpus
        The utterances in order. Among several inputs, one that cannot be read becomes a problem.
    """
    inputs = [Path(path) for path in paths]
    if allow_pipes and not any(map(kaldi_listing, inputs)):
        raise UsageError("--allow-pipes applies only to a Kaldi data directory, which has a wav.scp.")
    names = path_names(inputs)
    parts = []
    for name, path in zip(names, inputs, strict=True):
        try:
            if is_corpus(path) or not path.exists():
                parts.append(_read_corpus(path, encoding, channel, allow_pipes, transcripts, tiers))
            else:
                transcript = text or (transcript_beside(path, bool(tiers)) if transcripts else None)
                recording = _one_recording(Utterance(name, path, name), transcript, encoding, tiers)
                parts.append(_on_channel(recording, channel, path))
        except AsrkitError as error:
            if len(inputs) == 1:
                raise
            parts.append(Corpus([], [Problem(name, str(error))], [path]))
    return _checked_tiers(parts[0] if len(parts) == 1 else _join(parts, names), tiers)


def is_corpus(path: Path) -> bool:
    """Tell a corpus from a single audio file.

    Parameters
    ----------
    path : Path
        One of the inputs that a user named.

    Returns
    -------
    bool
        True for a folder, and for a file with the suffix of a manifest or of a Kaldi listing.
    """
    return path.is_dir() or is_manifest(path) or path.suffix.lower() == ".scp"


def _checked_tiers(corpus: Corpus, tiers: Collection[str] | None) -> Corpus:
    """Each file may have only some of the chosen tiers. One that no file has is a mistake."""
    if tiers is None or not corpus.utterances:
        return corpus
    annotations = {each.annotation: None for each in corpus if each.annotation}
    names = {fold(tier.name): tier.name for annotation in annotations for tier in annotation.tiers}
    if not names:
        raise UsageError("--tiers applies only to TextGrids and ELAN documents, and no text here is one.")
    if lacking := [name for name in tiers if fold(name) not in names]:
        raise AsrkitError(f"There is no tier {lacking[0]!r}. The tiers are: {', '.join(list(names.values())[:30])}.")
    return corpus


def _on_channel(corpus: Corpus, channel: int | None, path: Path | None) -> Corpus:
    """Select a channel. An utterance on another one is left out, because its words are not spoken on this one."""
    if channel is None:
        return corpus
    utterances = [replace(each, channel=channel) for each in corpus if each.channel in (None, channel)]
    if not utterances:
        raise AsrkitError(f"No utterance is on channel {channel}. Leave out --channel to use those listed.", path)
    return replace(corpus, utterances=utterances)


def _one_recording(whole: Utterance, transcript: Path | None, encoding: str, tiers: Collection[str] | None) -> Corpus:
    if transcript is None:
        return Corpus([whole], files=[whole.path])
    return Corpus(read_transcript(whole, transcript, encoding, tiers), files=[whole.path, transcript])


def _join(parts: list[Corpus], names: list[str]) -> Corpus:
    """Join corpora, keeping the ids, speakers and recordings of different corpora apart."""
    ids, speakers, recordings = (
        _unique_labels([[getattr(utterance, field) for utterance in part] for part in parts], names)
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


def _unique_labels(labels: list[list[str]], names: list[str]) -> dict[tuple[int, str], str]:
    """Map each input's index and label to a unique label. One that several inputs use gets its input's name."""
    keys = [(index, label) for index, own in enumerate(labels) for label in dict.fromkeys(own)]
    users = Counter(label for _, label in keys)
    new = (label if users[label] == 1 or label == names[i] else f"{names[i]}/{label}" for i, label in keys)
    return dict(zip(keys, number_repeats(new), strict=True))


def _files_below(folder: Path) -> list[Path]:
    """List all files that are not hidden, in order. Links are followed, each folder once."""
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
