"""Cutting long recordings into utterances to train on, where a model finds their text in them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import fmean, median

from asrkit._core.progress import log
from asrkit.alignment.aligner import Aligner
from asrkit.alignment.dictionary import Dictionary
from asrkit.corpus import Problem, Utterance
from asrkit.recognition.recordings import run_corpus
from asrkit.transcript import Transcript, Word

SHORTEST_SECONDS, LONGEST_SECONDS = 2.0, 12.0
_MARGIN_SECONDS = 0.3
_WORSE_THAN_USUAL = 2.5
"""A piece whose words score this far below those of the other pieces probably has the wrong text."""


def cut_by_alignment(dictionary: Dictionary, recordings: Sequence[Utterance]) -> tuple[list[Utterance], list[Problem]]:
    """Return the pieces of the recordings that match their text, and the recordings of which none does."""
    pieces, problems = [], []
    results = run_corpus(Aligner(dictionary), recordings, "Cutting")
    for whole, result in zip(recordings, results, strict=True):
        if isinstance(result, Problem):
            problems.append(result)
        elif own := _pieces_of(whole, result):
            kept = sum((each.end or 0) - each.start for each in own) / (result.end - result.start)
            log.info(f"Cut {whole.id} into {len(own):,} utterances, which hold {kept:.0%} of its time")
            pieces += own
        else:
            problems.append(Problem(whole.id, "no stretch of it matches its transcript"))
    return pieces, problems


def _pieces_of(whole: Utterance, aligned: Transcript) -> list[Utterance]:
    """Cut a recording at its pauses, leaving out text that was not spoken and speech that has no text."""
    found = [piece for run, before, after in _matching_runs(aligned) for piece in _cut(run, before, after)]
    scores = [fmean(word.score or 0.0 for word in words) for words, _, _ in found]
    least = median(scores or [0.0]) - _WORSE_THAN_USUAL
    return [
        replace(
            whole,
            id=f"{whole.id}@{start:.2f}",
            speaker=words[0].speaker or whole.speaker,
            text=" ".join(word.word for word in words),
            start=start,
            end=end,
            recording=whole.source,
        )
        for (words, start, end), score in zip(found, scores, strict=True)
        if score >= least and end - start >= SHORTEST_SECONDS / 2
    ]


def _span(word: Word) -> tuple[float, float]:
    return word.start or 0.0, word.end or 0.0


def _matching_runs(aligned: Transcript) -> Iterator[tuple[list[Word], float, float]]:
    """Yield each run of one speaker's placed words with no gap in it, and the limits of the pauses around it."""
    gaps, run = list(reversed(aligned.gaps or ())), list[Word]()
    before = aligned.start
    for word in aligned.words:
        if word.start is None and not word.is_speech:
            continue
        while gaps and word.start is not None and gaps[-1][0] < word.start:
            yield run, before, gaps[-1][0]
            run, before = [], gaps.pop()[1]
        if run and (not word.phones or word.speaker != run[0].speaker):
            yield run, before, _span(run[-1])[1] if word.start is None else word.start
            run, before = [], _span(run[-1])[1]
        if word.phones:
            run.append(word)
        else:
            before = word.end or before
    yield run, before, gaps[-1][0] if gaps else aligned.end


def _cut(words: list[Word], before: float, after: float) -> Iterator[tuple[list[Word], float, float]]:
    """Yield the words, the start and the end of each piece. A cut is at the longest pause that is within reach."""
    spans = [(before, before), *map(_span, words), (after, after)]
    pauses = [(one[1], other[0]) for one, other in pairwise(spans)]  # Pause n is before word n.
    first = 0
    while first < len(words):
        end = first + 1
        while end < len(words) and pauses[end + 1][0] - pauses[first][1] <= LONGEST_SECONDS:
            end += 1
        if end < len(words):
            late = [each for each in range(first + 1, end) if pauses[each][0] - pauses[first][1] >= SHORTEST_SECONDS]
            end = max([end, *late], key=lambda each: pauses[each][1] - pauses[each][0])
        start = max(fmean(pauses[first]), pauses[first][1] - _MARGIN_SECONDS)
        yield words[first:end], start, min(fmean(pauses[end]), pauses[end][0] + _MARGIN_SECONDS)
        first = end
