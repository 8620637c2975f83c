"""LibriSpeech's layout: SPEAKER-CHAPTER-NUMBER.flac, listed in SPEAKER-CHAPTER.trans.txt."""

from pathlib import Path

from asrkit.audio import AUDIO_SUFFIXES
from asrkit.corpus.names import path_names
from asrkit.corpus.utterance import Corpus, Problem, Utterance
from asrkit.errors import AsrkitError
from asrkit.text import read_table


def is_listing(path: Path) -> bool:
    """Tell whether a file is one of LibriSpeech's lists of transcripts."""
    return path.name.lower().endswith(".trans.txt")


def read_librispeech(folder: Path, files: list[Path], encoding: str, transcripts: bool) -> Corpus:
    """Read the `files` below a folder that is laid out as LibriSpeech is."""
    listings = list(filter(is_listing, files))
    recordings = [path for path in files if path.suffix.lower() in AUDIO_SUFFIXES]
    present = {(path.parent, path.stem) for path in recordings}
    texts, problems = {}, []
    for listing in listings if transcripts else ():
        try:
            table = read_table(listing, encoding)
        except AsrkitError as error:
            problems.append(Problem(listing.name, str(error)))
            continue
        for key, (line, text) in table.items():
            texts[listing.parent, key] = text
            if (listing.parent, key) not in present:
                problems.append(Problem(key, f"{listing}:{line}: This transcript has no audio."))
    utterances = [
        Utterance(name, path, path.stem.partition("-")[0], texts.get((path.parent, path.stem)))
        for name, path in zip(path_names(recordings, folder), recordings, strict=True)
    ]
    return Corpus(utterances, problems, listings + recordings)
