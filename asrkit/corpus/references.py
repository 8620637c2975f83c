"""Pairing references with hypotheses for scoring. Each side comes from a corpus or from a file of texts."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from asrkit._core.progress import log
from asrkit.corpus.kaldi import kaldi_listing, read_kaldi_texts
from asrkit.corpus.manifest import is_manifest, names_audio
from asrkit.corpus.reader import read_corpus
from asrkit.corpus.transcripts import read_transcript
from asrkit.corpus.utterance import Utterance
from asrkit.errors import AsrkitError
from asrkit.evaluation import edit_distance, scored_words
from asrkit.evaluation.texts import Segment, format_with_ids, joined_text, parse_segments
from asrkit.text import id_field, read_text
from asrkit.text.formats import ELAN, SUBRIP, TEXTGRID, WEBVTT, structured_format

Texts = dict[str, str]
Groups = dict[str, list[Segment]]

_CHANNEL_TURN = re.compile(r"\[channel (\d+)\]")
"""For one recording with several channels, `asrkit decode` starts each turn with this."""
_WORD = re.compile(r"\W*+[^\W\d_]++(?:['’][^\W\d_]++)?+\W*+")
_COMMON_FIRST_WORDS = re.compile(
    r"(?i)the|an|and|but|so|it|it's|i'm|he|she|we|they|you|this|that|there|what|when|how|if|in|to|of|is|was|my|well"
)


class _Side(NamedTuple):
    segments: list[Segment]
    ids_are_guessed: bool = False
    """Kaldi's `text` has no mark that tells its ids from the first words of plain text."""


def read_both_sides(
    reference: Path, hypotheses: Path, encoding: str = "utf-8", ids: bool | None = None
) -> tuple[Texts, Texts]:
    """Return the references and the hypotheses under the same ids, and warn of ids that only one side has.

    Where one side is by recording, as a CTM is, so is the other. `ids=False` compares the two sides as wholes, and
    `ids=True` vouches that lines start with an id even where it looks like a word.
    """
    sides = _read_side(reference, encoding, ids), _read_side(hypotheses, encoding, ids)
    if ids is False:
        said, heard = ({reference.name: _as_one_recording(side.segments)} for side in sides)
    else:
        pairs = [(said, heard) for said in _groupings(sides[0].segments) for heard in _groupings(sides[1].segments)]
        said, heard = max(pairs, key=lambda pair: len(pair[0].keys() & pair[1].keys()))
        if not said:
            raise AsrkitError("There are no transcripts here.", reference)
        if heard and said.keys().isdisjoint(heard):
            examples = f"{min(heard)[:80]!r} here, {min(said)[:80]!r} there"
            raise AsrkitError(f"No id is in the reference ({examples}). For plain text, give --no-ids.", hypotheses)
        if ids is None and _ids_may_be_words(said, heard, *(side.ids_are_guessed for side in sides)):
            message = f"{next(iter(heard))[:80]!r} may be a word or an id. Give --no-ids for plain text, or else --ids."
            raise AsrkitError(message, hypotheses)
    _mention([key for key in said if key not in heard], "References with no hypothesis, counted as deleted")
    _mention([key for key in heard if key not in said], "Hypotheses with no reference, not counted")
    texts = {key: _in_matching_order(said.get(key, []), segments) for key, segments in heard.items()}
    references = {key: texts[key][0] if key in texts else joined_text(segments) for key, segments in said.items()}
    return references, {key: hypothesis for key, (_, hypothesis) in texts.items()}


def _mention(ids: Sequence[str], what: str) -> None:
    if ids:
        log.warning(f"{what}: {len(ids)} ({', '.join(ids[:5])}{', ...' if len(ids) > 5 else ''})")


def _read_side(path: Path, encoding: str, ids: bool | None) -> _Side:
    if listing := kaldi_listing(path):  # Its texts need neither its audio nor its commands.
        return _Side(_segments_of(read_kaldi_texts(listing.parent, encoding)))
    if path.is_dir() or (is_manifest(path) and names_audio(path, encoding)):
        corpus = read_corpus(path, encoding=encoding)
        for problem in corpus.problems:
            log.warning(f"Not counted: {problem.reason}")
        return _Side(_segments_of(corpus))
    text = read_text(path, encoding)
    if format_with_ids(text, path):
        return _Side(parse_segments(text, path))
    if ids is False or structured_format(text) in (SUBRIP, WEBVTT, TEXTGRID, ELAN) or _CHANNEL_TURN.match(text):
        return _Side(_segments_of(read_transcript(Utterance(path.stem, path, ""), path, encoding)))
    return _Side(parse_segments(text, path), ids_are_guessed=True)


def _segments_of(utterances: Iterable[Utterance]) -> list[Segment]:
    segments = []
    for each in utterances:
        if each.text is not None:
            opening, *turns = _CHANNEL_TURN.split(each.text)
            channels = [each.channel_label or str(each.channel or ""), *turns[::2]]
            segments += [
                Segment(id_field(each.id), text, id_field(each.recording), channel, each.start)
                for channel, text in zip(channels, [opening, *turns[1::2]], strict=True)
                if text or not turns
            ]
    return segments


def _groupings(segments: list[Segment]) -> tuple[Groups, Groups]:
    """Group the segments by utterance, and by recording."""
    by_id, by_recording = defaultdict(list), defaultdict(list)
    for segment in segments:
        by_id[segment.id].append(segment)
        by_recording[segment.recording or segment.id].append(segment)
    return dict(by_id), dict(by_recording)


def _as_one_recording(segments: list[Segment]) -> list[Segment]:
    recordings = list(_groupings(segments)[1].values())
    return recordings[0] if len(recordings) == 1 else [Segment("", joined_text(each)) for each in recordings]


def _ids_may_be_words(said: Groups, heard: Groups, guessed_in_reference: bool, guessed_in_hypotheses: bool) -> bool:
    """Tell whether the supposed ids could be the first words of plain text, as `decode` writes it for one file."""
    if not guessed_in_hypotheses or not heard or not all(map(_WORD.fullmatch, heard)):
        return False
    if guessed_in_reference:
        strangers = [key for key in heard if key not in said and len(key) > 1]
        return len(heard) == 1 or bool(strangers) or any(map(_COMMON_FIRST_WORDS.fullmatch, heard))
    # A recording such as yes.wav may be named after its first word.
    key = next(iter(heard))
    first_said, first_heard = (scored_words(joined_text(side.get(key, [])))[:1] for side in (said, heard))
    return len(heard) == 1 and first_said == scored_words(key) != first_heard


def _in_matching_order(said: list[Segment], heard: list[Segment]) -> tuple[str, str]:
    """Join both sides of one utterance or recording.

    A text with no channels may give a conversation turn by turn, or one speaker after the other. The other side's
    channels are put in whichever of the two orders is closer to it.
    """
    heard = _without_excluded_times(said, heard)
    by_channel = joined_text(said), joined_text(heard)
    if sum(len({segment.channel for segment in side}) > 1 for side in (said, heard)) != 1:
        return by_channel
    by_time = joined_text(said, by_channel=False), joined_text(heard, by_channel=False)
    return min(by_channel, by_time, key=lambda texts: edit_distance(*map(scored_words, texts)))


def _without_excluded_times(said: list[Segment], heard: list[Segment]) -> list[Segment]:
    """Leave out the words of a CTM whose middle lies in a segment that the STM excludes, as sclite does."""
    excluded = sorted((_channel_number(each), each.start, each.end) for each in said if each.is_excluded)

    def is_excluded(word: Segment) -> bool:
        channel, middle = _channel_number(word), (word.start + word.end) / 2
        before = bisect_right(excluded, (channel, middle), key=lambda span: span[:2]) - 1
        return word.end > 0 and before >= 0 and excluded[before][0] == channel and middle < excluded[before][2]

    return [word for word in heard if not is_excluded(word)] if excluded else heard


def _channel_number(segment: Segment) -> str:
    return {"A": "1", "B": "2"}.get(segment.channel.upper(), segment.channel)
