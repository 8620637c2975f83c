"""The two sides of a comparison, each from a corpus or a file of texts, under the same ids."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from asrkit._core.progress import log
from asrkit.corpus.kaldi import read_kaldi_texts
from asrkit.corpus.manifest import is_manifest, names_audio
from asrkit.corpus.reader import read_corpus
from asrkit.corpus.utterance import Utterance
from asrkit.errors import AsrkitError
from asrkit.evaluation import read_texts
from asrkit.text import id_field

Texts = dict[str, str]


def read_both_sides(reference: Path, hypotheses: Path, encoding: str = "utf-8") -> tuple[Texts, Texts]:
    """Warns of ids that only one side has. Where one side is by recording, as a CTM is, so is the other."""
    ways = [_read(path, encoding) for path in (reference, hypotheses)]
    pairs = [(said, heard) for said in ways[0] for heard in ways[1]]
    said, heard = max(pairs, key=lambda pair: bool(pair[0].keys() & pair[1].keys()))
    if not said:
        raise AsrkitError("holds no transcripts", reference)
    if heard and said.keys().isdisjoint(heard):
        examples = f"{min(heard)[:80]!r} here, {min(said)[:80]!r} there"
        raise AsrkitError(f"no id is in the reference ({examples}); for plain text, give --no-ids", hypotheses)
    _mention([key for key in said if key not in heard], "references with no hypothesis, counted as deleted")
    _mention([key for key in heard if key not in said], "hypotheses with no reference, not counted")
    return said, heard


def _mention(ids: Sequence[str], what: str) -> None:
    if ids:
        log.warning(f"{what}: {len(ids)} ({', '.join(ids[:5])}{', ...' if len(ids) > 5 else ''})")


def _read(path: Path, encoding: str) -> list[Texts]:
    """The texts by utterance and, for a corpus, by recording."""
    if (path / "wav.scp").is_file():  # its texts need neither its audio nor its commands
        return _by_id_and_recording(read_kaldi_texts(path, encoding))
    if not path.is_dir() and not (is_manifest(path) and names_audio(path, encoding)):
        return [read_texts(path, encoding)]
    corpus = read_corpus(path, encoding=encoding)
    for problem in corpus.problems:
        log.warning(f"not counted: {problem.reason}")
    return _by_id_and_recording(corpus.utterances)


def _by_id_and_recording(utterances: Sequence[Utterance]) -> list[Texts]:
    texts = {id_field(each.id): each.text for each in utterances if each.text is not None}
    recordings = defaultdict(list)
    for each in sorted(utterances, key=lambda utterance: utterance.start):
        if each.text is not None:
            recordings[id_field(each.source)].append(each.text)
    return [texts, {key: " ".join(parts) for key, parts in recordings.items()}]
