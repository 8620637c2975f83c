"""Finding the places where alignments are most likely to be wrong.

A doubtful stretch is a run of unspoken words, speech without text and words that fit their sound badly.
Stretches are ranked by about how many words are at stake, a word counting more the worse it fits.
"""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice
from statistics import median
from textwrap import shorten
from typing import Literal, NamedTuple

from asrkit.corpus import Problem, Utterance
from asrkit.text import spoken_forms
from asrkit.text.annotation import Interval
from asrkit.transcript import Phone, Transcript

DOUBTFUL_SCORE = -5.0
SHORTEST_INTERVAL = 0.05
"""Text that has no times is shown in a tier for at least this many seconds."""
_USUAL_SCORE, _MOST_ALLOWED, _FEWEST_FOR_MEDIAN = -1.5, 4.0, 6
MAX_KEPT, MAX_LINES = 200, 100
_LINE_WORDS, _LINE_SECONDS = 40, 15
_MAX_LISTED = 5
_CONTEXT_WORDS = 5
_WORD_SECONDS = 0.35
_REASONS = {"unspoken": "text not spoken", "gap": "speech without text", "poor": "poor fit"}


class Piece(NamedTuple):
    """A word, or a gap of speech without text. An unspoken word has no duration, and follows the piece before it."""

    kind: Literal["fine", "poor", "unspoken", "gap"]
    text: str
    start: float
    end: float
    score: float | None = None
    phones: tuple[Phone, ...] = ()
    speaker: str = ""

    @property
    def weight(self) -> float:
        """About how many words are in doubt here."""
        if self.kind == "gap":
            return (self.end - self.start) / _WORD_SECONDS
        return 1.0 if self.score is None else self.score / DOUBTFUL_SCORE


@dataclass(frozen=True)
class Excerpt:
    """Consecutive words and gaps of one utterance, with those before and after them."""

    id: str
    pieces: tuple[Piece, ...]
    before: tuple[Piece, ...] = ()
    after: tuple[Piece, ...] = ()

    @cached_property
    def weight(self) -> float:
        return sum(piece.weight for piece in self.pieces)

    @property
    def place(self) -> str:
        minutes, seconds = divmod(round(self.pieces[0].start, 1), 60)
        return f"{self.id} at {minutes:.0f}:{seconds:04.1f}"

    @property
    def reason(self) -> str:
        kinds = {piece.kind for piece in self.pieces}
        return ", ".join(reason for kind, reason in _REASONS.items() if kind in kinds)

    @property
    def speakers(self) -> str:
        return ", ".join(dict.fromkeys(piece.speaker for piece in self.pieces if piece.speaker))

    def __str__(self) -> str:
        text = shorten(" ".join(piece.text for piece in self.pieces), 50, placeholder=" ...")
        extent = repr(text) if text else f"{self.pieces[-1].end - self.pieces[0].start:.1f} s"
        return f"{self.place}: {self.reason}: {extent}"


class Doubts:
    """A record of where the alignments of a corpus are most likely to be wrong.

    It counts the results as they pass, and keeps only what a summary and `write_report` show, so that its
    memory does not grow with the length of the speech.

    Parameters
    ----------
    corpus : iterable of Utterance
        The utterances that will be aligned. The report takes its sound from them.

    Examples
    --------
    >>> import asrkit
    >>> doubts = asrkit.Doubts([])
    >>> doubts.note(asrkit.Transcript("one", (asrkit.Word("go", 1.0, 1.4, score=-9.0),)))
    >>> print(doubts.worst[0])
    one at 0:01.0: poor fit: 'go'
    """

    def __init__(self, corpus: Iterable[Utterance]):
        self.utterances = {utterance.id: utterance for utterance in corpus}
        self.failures: list[Problem] = []
        self.worst: list[Excerpt] = []
        """The most doubtful stretches, worst first, up to MAX_KEPT of them."""
        self.opening: list[Excerpt] = []
        """The first MAX_LINES lines of the text, doubtful or not."""
        self.aligned = self.stretches = 0
        self.kinds: Counter[str] = Counter()

    def noting(self, results: Iterable[Transcript | Problem]) -> Iterator[Transcript | Problem]:
        """Record each result on its way to another consumer.

        Parameters
        ----------
        results : iterable of Transcript or Problem
            What `Recognizer.align_corpus` yields.

        Yields
        ------
        Transcript or Problem
            The same results.
        """
        for result in results:
            self.note(result)
            yield result

    def note(self, result: Transcript | Problem) -> None:
        """Record one result.

        Parameters
        ----------
        result : Transcript or Problem
            The alignment of an utterance, or the reason why it failed.
        """
        if isinstance(result, Problem):
            self.failures.append(result)
            return
        pieces = tuple(_pieces(result))
        found = list(_doubtful_runs(result.id, pieces))
        self.aligned += 1
        self.stretches += len(found)
        self.kinds.update(piece.kind for piece in pieces)
        self.opening += islice(_lines(result.id, pieces), MAX_LINES - len(self.opening))
        if found:
            self.worst = heapq.nlargest(MAX_KEPT, self.worst + found, key=lambda doubt: doubt.weight)

    def totals(self) -> list[str]:
        """Count the utterances, words and gaps so far.

        Returns
        -------
        list of str
            Lines for people to read.
        """
        kinds, failed = self.kinds, len(self.failures)
        return [
            f"Aligned {self.aligned} of {self.aligned + failed}; {failed} failed.",
            f"Words: {kinds['fine'] + kinds['poor']} placed, of which {kinds['poor']} fit poorly; "
            f"{kinds['unspoken']} not spoken. Stretches of speech without text: {kinds['gap']}.",
        ]

    def summary(self) -> list[str]:
        """Give the totals, and list the few most doubtful stretches.

        Returns
        -------
        list of str
            Lines for people to read.
        """
        listed = [f"  {doubt}" for doubt in self.worst[:_MAX_LISTED]]
        heading = f"Most doubtful ({len(listed)} of {self.stretches}):"
        return self.totals() + ([heading, *listed] if listed else [])


def doubtful_intervals(transcript: Transcript) -> Iterator[Interval]:
    """Yield each doubtful stretch of an alignment, with its reasons as the label."""
    for run in _doubtful_runs(transcript.id, tuple(_pieces(transcript))):
        yield Interval(run.pieces[0].start, run.pieces[-1].end, run.reason).widened(SHORTEST_INTERVAL)


def _doubtful_score(transcript: Transcript) -> float:
    """Under a model of another language all words score lower, and only those below their fellows are of interest."""
    scores = [word.score for word in transcript.words if word.score is not None]
    lower = _USUAL_SCORE - median(scores) if len(scores) >= _FEWEST_FOR_MEDIAN else 0.0
    return DOUBTFUL_SCORE - min(max(lower, 0.0), _MOST_ALLOWED)


def _pieces(transcript: Transcript) -> Iterator[Piece]:
    """Yield the words and gaps in order, but not what nobody expects to hear, such as a dash or [laughs]."""
    gaps = [Piece("gap", "", start, end, speaker=transcript.speaker) for start, end in reversed(transcript.gaps or ())]
    unplaced = " ".join(word.word for word in transcript.words if word.start is None)
    silent = {token.written for token in spoken_forms(unplaced, (), None) if not any(token.readings)}
    now, least = transcript.start, _doubtful_score(transcript)
    for word in transcript.words:
        speaker = word.speaker or transcript.speaker
        if word.start is not None and word.end is not None:
            while gaps and gaps[-1].start < word.start:
                yield gaps.pop()
            poor, now = (word.score or 0) < least, word.end
            yield Piece("poor" if poor else "fine", word.word, word.start, now, word.score, word.phones or (), speaker)
        elif word.is_speech and word.word not in silent:
            yield Piece("unspoken", word.word, now, now, speaker=speaker)
    yield from reversed(gaps)


def _doubtful_runs(id: str, pieces: tuple[Piece, ...]) -> Iterator[Excerpt]:
    end = 0
    for fine, group in groupby(pieces, key=lambda piece: piece.kind == "fine"):
        run = tuple(group)
        start, end = end, end + len(run)
        if not fine:
            before, after = pieces[max(0, start - _CONTEXT_WORDS) : start], pieces[end : end + _CONTEXT_WORDS]
            yield Excerpt(id, run, before, after)


def _lines(id: str, pieces: tuple[Piece, ...]) -> Iterator[Excerpt]:
    first = 0
    for last, piece in enumerate(pieces):
        is_full = last - first == _LINE_WORDS or piece.end - pieces[first].start > _LINE_SECONDS
        if last > first and (is_full or (piece.text and piece.speaker != pieces[first].speaker)):
            yield Excerpt(id, pieces[first:last])
            first = last
    if pieces:
        yield Excerpt(id, pieces[first:])
