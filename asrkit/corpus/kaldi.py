"""A Kaldi data directory: wav.scp, and perhaps text, utt2spk and segments."""

import atexit
import shutil
import subprocess
import tempfile
import unicodedata
from pathlib import Path

from asrkit.audio import MAX_SECONDS
from asrkit.corpus.names import speakers_of
from asrkit.corpus.utterance import Corpus, Problem, Utterance, find_audio
from asrkit.errors import AsrkitError
from asrkit.text import read_table

Span = tuple[str, float, float | None]
"""A recording's id, a start and an end."""


def read_kaldi(folder: Path, encoding: str, allow_pipes: bool, transcripts: bool) -> Corpus:
    def column(name: str) -> dict[str, str]:
        table = read_table(folder / name, encoding) if (folder / name).exists() else {}
        return {key: value for key, (_, value) in table.items()}

    texts = column("text") if transcripts else {}
    named = column("utt2spk")
    recordings = _recordings(folder / "wav.scp", encoding, allow_pipes)
    segmented = (folder / "segments").exists()
    spans = _segments(folder / "segments", encoding) if segmented else {key: (key, 0.0, None) for key in recordings}
    speakers = speakers_of({key: named.get(key, "") for key in spans})
    utterances, problems = [], []
    for key, (recording, start, end) in spans.items():
        audio = recordings.get(recording, f"{folder / 'wav.scp'} does not list its recording {recording!r}")
        if isinstance(audio, str):
            problems.append(Problem(key, audio))
        elif end is not None and end <= start:
            problems.append(Problem(key, f"its segment ends at {end:g} s, not after its start at {start:g} s"))
        else:
            source = recording if segmented else ""
            utterances.append(Utterance(key, audio, speakers[key], texts.get(key), start, end, source))
    problems += [Problem(key, f"{folder / 'text'}: a transcript with no audio") for key in texts if key not in spans]
    tables = [folder / name for name in ("wav.scp", "text", "utt2spk", "spk2utt", "segments")]
    return Corpus(utterances, problems, [*tables, *(each for each in recordings.values() if isinstance(each, Path))])


def read_kaldi_texts(folder: Path, encoding: str) -> list[Utterance]:
    """The utterances of `text`, without looking for their audio."""
    spans = _segments(folder / "segments", encoding) if (folder / "segments").exists() else {}
    utterances = []
    for key, (_, text) in read_table(folder / "text", encoding).items():
        recording, start, end = spans.get(key, ("", 0.0, None))
        utterances.append(Utterance(key, folder, key, text, start, end, recording))
    return utterances


def _recordings(scp: Path, encoding: str, allow_pipes: bool) -> dict[str, Path | str]:
    """The file of each recording, or why there is none."""
    home = scp.parent.resolve()
    places = [Path(), home, home.parent, home.parent.parent]  # recipes keep theirs in data/train
    recordings: dict[str, Path | str] = {}
    outputs = None
    for key, (line, source) in read_table(scp, encoding).items():
        if not source.endswith("|"):
            recordings[key] = find_audio(source, places) or f"{scp}:{line}: there is no file {source!r}"
        elif allow_pipes:
            outputs = outputs or _temporary_folder()
            output = outputs / f"{line}.wav"
            failure = _run(source[:-1], output)
            recordings[key] = f"{scp}:{line}: the command failed: {failure}" if failure else output
        else:
            raise AsrkitError("this is a shell command; if you trust it, give --allow-pipes", scp, line)
    return recordings


def _temporary_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="asrkit-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _run(command: str, output: Path) -> str | None:
    """Returns the command's complaint, if it failed."""
    with output.open("wb") as file:
        done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, stdout=file, stderr=subprocess.PIPE)
    if done.returncode == 0:
        return None
    return done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"exit status {done.returncode}"


def _segments(path: Path, encoding: str) -> dict[str, Span]:
    spans: dict[str, Span] = {}
    for key, (line, rest) in read_table(path, encoding).items():
        try:
            recording, *times = unicodedata.normalize("NFC", rest).split()
            start, end = (float(time.replace(",", ".")) for time in times)
            if not (0 <= start <= MAX_SECONDS and -1 <= end <= MAX_SECONDS):
                raise ValueError
        except ValueError:
            message = "expected an utterance, a recording, and a start and an end in seconds"
            raise AsrkitError(message, path, line) from None
        spans[key] = recording, start, None if end == -1 else end
    return spans
