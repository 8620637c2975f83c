"""Cutting a long recording and its text into chunks that belong together (Moreno and others, 1998).

The recording is recognised with a language model that is biased towards its own text. A run of several words in which
the result agrees with the text is an anchor, and both can safely be cut there.
"""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from asrkit.language import LanguageModel, estimate, interpolate, unigram_model
from asrkit.language.automaton import MARKERS
from asrkit.text import fold

ANCHOR_WORDS = 4
FILLER_WORDS, FILLER_SHARE = 500, 0.1
SHORTEST_SECONDS, USUAL_SECONDS, LONGEST_SECONDS = 4.0, 15.0, 60.0
_EDGE_TOKENS, _FASTEST_TOKENS_A_SECOND = 100, 10


class Cut(NamedTuple):
    """A place where both the recording and the text can be cut, and the frames of the pause there."""

    frame: int
    token: int
    pause: int = 0


class Chunk(NamedTuple):
    frames: slice
    tokens: slice


def biased_model(words: Sequence[str], general: LanguageModel) -> LanguageModel:
    """Make a trigram of the text, mixed with a few common words that absorb any speech which is not in it."""
    own = estimate([words], order=3)
    listed = slice(*general.arc_offsets[:2])
    commonest = np.argsort(general.arc_costs[listed])[:FILLER_WORDS]
    pairs = zip(general.arc_words[listed][commonest], general.arc_costs[listed][commonest], strict=True)
    fillers = {general.words[word]: float(np.exp(-cost)) for word, cost in pairs if word >= len(MARKERS)}
    return interpolate(own, unigram_model(fillers), FILLER_SHARE) if fillers else own


def find_cuts(words: Sequence[str], tokens: Sequence[int], heard: Sequence[tuple[str, int, int]]) -> Iterator[Cut]:
    """Find the places between words inside anchors. `tokens` has the token of each word, and `heard` has frames."""
    # Longest matches first: an edit distance would as soon scatter the text over speech that is not its own.
    matcher = SequenceMatcher(None, _runs(words), _runs([word for word, _, _ in heard]), autojunk=False)
    for written, spoken, runs in matcher.get_matching_blocks():
        for step in range(2, runs + ANCHOR_WORDS - 2) if runs else ():
            (_, _, before), (_, after, _) = heard[spoken + step - 1], heard[spoken + step]
            if tokens[written + step] != tokens[written + step - 1]:
                yield Cut((before + after) // 2, tokens[written + step], after - before)


def _runs(words: Sequence[str]) -> list[tuple[str, ...]]:
    folded = list(map(fold, words))
    return list(zip(*(folded[step:] for step in range(ANCHOR_WORDS)), strict=False))


def most_tokens(seconds: float) -> int:
    """Return how much text is aligned in one piece with so much speech. The memory grows with both."""
    return _EDGE_TOKENS + round(_FASTEST_TOKENS_A_SECOND * seconds)


def chunks(cuts: Sequence[Cut], frames: int, tokens: int, frame_seconds: float) -> Iterator[Chunk]:
    """Divide all the frames and tokens at some of the cuts."""
    shortest, usual, longest = (
        round(each / frame_seconds) for each in (SHORTEST_SECONDS, USUAL_SECONDS, LONGEST_SECONDS)
    )
    for first, last in pairwise([*_chosen(cuts, shortest, usual), Cut(frames, tokens)]):
        if last.frame - first.frame <= longest:
            # Of far too much text before the first anchor, or after the last, only the nearest part can be spoken.
            start, end, room = first.token, last.token, most_tokens((last.frame - first.frame) * frame_seconds)
            if last.token == tokens:
                end = min(end, start + room)
            elif first.frame == 0:
                start = max(start, end - room)
            yield Chunk(slice(first.frame, last.frame), slice(start, end))
            continue
        # With no anchor for so long, only the ends can hold any of the text.
        pieces = (last.frame - first.frame) // (longest // 2)
        bounds = np.linspace(first.frame, last.frame, pieces + 1).astype(int)
        middle = (first.token + last.token) // 2
        opening = slice(first.token, min(first.token + _EDGE_TOKENS, middle if last.token < tokens else last.token))
        closing = slice(max(last.token - _EDGE_TOKENS, opening.stop), last.token)
        if first.frame == 0 and last.token < tokens:  # what precedes the first anchor is spoken just before it
            opening, closing = slice(0, 0), slice(max(0, last.token - _EDGE_TOKENS), last.token)
        texts = [opening, *[slice(0, 0)] * (len(bounds) - 3), closing]
        yield from map(Chunk, map(slice, bounds[:-1].tolist(), bounds[1:].tolist()), texts)


def _chosen(cuts: Sequence[Cut], shortest: int, usual: int) -> Iterator[Cut]:
    """Choose each cut at the longest pause within the usual length after the last, or else at the nearest anchor."""
    last, upcoming = Cut(0, 0), 0
    yield last
    while upcoming < len(cuts):
        end = upcoming + 1
        while end < len(cuts) and cuts[end].frame <= last.frame + usual:
            end += 1
        far_enough = [each for each in range(upcoming, end) if cuts[each].frame >= last.frame + shortest]
        best = max(far_enough, key=lambda each: cuts[each].pause, default=end - 1)
        last, upcoming = cuts[best], best + 1
        yield last
