"""Viterbi alignment of up to a minute of speech with a text that may have too many words, or too few.

Two kinds of arc are added to the graph of the transcript. A skip is a pause that passes over tokens which were not
spoken. A gap is a garbage model between two tokens: its one state fits any speech fairly well, but no speech as well
as the right words do. Where the text has a tag such as [laughs], a gap is expected, and so is cheap.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from asrkit.acoustic_model import Speech
from asrkit.alignment.background import NormalisedScorer
from asrkit.hmm.context import CENTRE, SILENCE, field
from asrkit.hmm.emissions import Emissions
from asrkit.hmm.phone_set import PhoneSet
from asrkit.hmm.pruned_forward_backward import WIDEST_BEAM, state_posteriors
from asrkit.hmm.state_graph import StateGraph, TranscriptGraph, expand
from asrkit.hmm.word_graph import PAUSE, PronouncedReading, WordGraph, word_graph
from asrkit.lexicon import Lexicon

# These costs are negative log-likelihoods.
GAP_COST, SKIP_COST, SKIP_PER_TOKEN, TAG_COST = 90.0, 90.0, 10.0, 15.0
_SCALE = 0.25  # so that the widest beam spans several gaps and skips
_QUICK_BEAM, _ROUGH_BEAMS, _BEAMS = 30.0, (60.0, 250.0), (100.0, 250.0)
_POOR_FIT = 0.6
"""A frame fits poorly if it costs more than this many times a gap's."""
_CELLS_TO_SPARE = 6_000_000
_OUTLIER_COST = 30.0
"""The most that one frame takes off a score."""
_WORST_FIT = 1.5
"""In the search a frame costs at most this many times a gap's. So one wrong word is placed, with a low score,
while a wrong sentence is not."""
_UNCERTAINTY_SCALE = 0.1
"""Neighbouring frames are not independent, so unscaled posteriors would be far too sure."""
_FARTHEST_MEAN = 12
"""A boundary's mean that is more frames than this from the best path only lies between two rival places."""

PHONE = np.dtype(
    [
        ("token", "i8"),
        ("pronunciation", "i8"),
        ("place", "i8"),  # within the pronunciation
        ("phone", "i8"),
        ("context", "i8"),
        ("start", "i8"),
        ("end", "i8"),
        ("score", "f8"),
        ("start_mean", "f8"),  # The boundaries' means and standard deviations, by forward-backward.
        ("end_mean", "f8"),
        ("start_spread", "f8"),
        ("end_spread", "f8"),
    ]
)


class Alignment(NamedTuple):
    """The result for one chunk, with times in frames."""

    phones: np.ndarray
    """Records of PHONE, in order, without pauses."""
    gaps: np.ndarray
    """For each frame, whether it is speech without text."""
    states: np.ndarray
    """For each frame of a word its state, and otherwise -1."""
    gap_places: np.ndarray
    """For each frame of a gap, the number of the token that follows the gap."""

    @classmethod
    def without_words(cls, gaps: np.ndarray) -> Self:
        return cls(np.zeros(0, PHONE), gaps, np.full(len(gaps), -1), np.full(len(gaps), -1))


class TextGraph(NamedTuple):
    """The HMM of a text, with its gaps and skips. Every pass over the speech can use the same one."""

    words: WordGraph
    graph: TranscriptGraph
    states: np.ndarray
    """The tied states that the graph has. They are the columns of the scores, and gaps have one more."""
    hmm: StateGraph
    """That of `graph`, with those columns in place of states."""
    is_gap: np.ndarray
    """Whether each node belongs to a gap."""
    is_detour: np.ndarray
    """Whether each node belongs to a gap or a skip."""
    first_phones: np.ndarray
    """The number in `graph.phones` of each arc's first phone."""

    @classmethod
    def of(
        cls,
        tokens: Sequence[Sequence[PronouncedReading]],
        lexicon: Lexicon,
        phone_set: PhoneSet,
        tag_places: Sequence[int] = (),
    ) -> Self:
        """Each token is given as the readings that it may have. `tag_places` numbers the tokens that follow a tag."""
        words, penalties, is_gap = _with_gaps_and_skips(word_graph([tokens]), len(tokens))
        for place in tag_places:
            penalties[is_gap & (words.tokens == place)] = TAG_COST
        graph = expand(words, lexicon, phone_set, _SCALE * penalties)
        states, columns = np.unique(graph.hmm.states, return_inverse=True)
        columns[is_gap[graph.arcs]] = len(states)
        hmm = graph.hmm._replace(states=columns.astype(np.int32))
        first_phones = graph.phones[np.diff(graph.arcs, prepend=-1) > 0]
        return cls(words, graph, states, hmm, is_gap[graph.arcs], penalties[graph.arcs] > 0, first_phones)


def force_align(
    text: TextGraph, speech: Speech, phone_set: PhoneSet, scorer: NormalisedScorer, gap_cost: float
) -> Alignment:
    """Align speech with a text. A rough scorer gives only the frames' states, and no phones.

    `gap_cost` is the cost of a frame of speech that has no text. With a well-matched model, the right words cost about
    1.5 a frame, and wrong ones over 10.
    """
    length, parts = len(speech.features), phone_set.states_per_phone
    if length < parts:
        return Alignment.without_words(np.zeros(length, bool))
    words, graph, columns = text.words, text.graph, text.hmm.states
    is_silence = (text.states[:, None] == phone_set.silence_states).any(axis=1)
    scores = np.maximum(scorer.scores(speech, text.states), -_OUTLIER_COST)
    if speech.mute is not None:
        scores[speech.mute] = np.where(is_silence, 0, -_OUTLIER_COST)
    pausing = scores[:, is_silence].max(axis=1)
    scores = np.column_stack([scores, np.maximum(pausing - 0.1, -gap_cost)])
    emissions = Emissions.of_table(np.maximum(scores, -_WORST_FIT * gap_cost))
    nodes = _best_path(text.hmm, emissions, text.is_detour, gap_cost, _ROUGH_BEAMS if scorer.is_rough else _BEAMS)
    if not len(nodes):  # the recording stops within a word that the beam had settled on
        return Alignment.without_words(pausing < -gap_cost)

    spoken = field(graph.contexts[nodes], CENTRE) != SILENCE
    gaps = text.is_gap[nodes] & (pausing < -gap_cost)
    by_frame = gaps, np.where(spoken, graph.hmm.states[nodes], -1), np.where(gaps, words.tokens[graph.arcs[nodes]], -1)
    if scorer.is_rough:
        return Alignment(np.zeros(0, PHONE), *by_frame)

    visits = np.flatnonzero(np.diff(nodes, prepend=-1))
    starts, firsts = visits[::parts], nodes[visits[::parts]]
    phones = np.zeros(len(starts), PHONE)
    phones["token"], phones["phone"] = words.tokens[graph.arcs[firsts]], field(graph.contexts[firsts], CENTRE)
    arcs = graph.arcs[firsts]
    phones["pronunciation"], phones["context"] = words.pronunciations[arcs], graph.contexts[firsts]
    phones["place"] = graph.phones[firsts] - text.first_phones[arcs]
    phones["start"], phones["end"] = starts, np.append(starts[1:], length)
    phones["score"] = np.add.reduceat(scores[np.arange(length), columns[nodes]], starts) / (phones["end"] - starts)
    means, spreads = (each[parts - 1 :: parts] for each in _boundary_moments(columns[nodes[visits]], emissions))
    means = np.append(np.where(abs(means - phones["end"]) < _FARTHEST_MEAN, means, phones["end"])[:-1], length)
    means = np.maximum.accumulate(means)
    phones["start_mean"], phones["end_mean"] = np.append(0, means[:-1]), means
    phones["start_spread"], phones["end_spread"] = np.append(0, spreads[:-1]), spreads
    return Alignment(phones[phones["phone"] != SILENCE], *by_frame)


def _best_path(
    hmm: StateGraph, emissions: Emissions, is_detour: np.ndarray, gap_cost: float, beams: tuple[float, ...]
) -> np.ndarray:
    """Return the node of each frame. `is_detour` marks the nodes of gaps and skips.

    The `beams` that are wide enough for those are far slower, so they are used only if the text seems to need them.
    """
    search = partial(state_posteriors, hmm, emissions, best_path=True, scale=_SCALE)
    nodes = search(beams=(_QUICK_BEAM,)).nodes
    excess = np.cumsum(np.append(0, -emissions.frames[np.arange(len(nodes)), hmm.states[nodes]] - _POOR_FIT * gap_cost))
    worst_stretch = (excess - np.minimum.accumulate(excess)).max()
    if len(nodes) and not is_detour[nodes].any():
        if worst_stretch < SKIP_COST:
            return nodes
        # A detour cannot make up a lag that is much more than this path loses where it fits worst.
        beams = (min(_QUICK_BEAM + _SCALE * worst_stretch, beams[0]), *beams[1:])
    nodes = search(beams=beams).nodes
    if is_detour[nodes].any() and len(nodes) * len(hmm.states) < _CELLS_TO_SPARE:
        return search().nodes  # The beam may have dropped the right gap for words that happened to fit at first.
    return nodes


def _with_gaps_and_skips(words: WordGraph, count: int) -> tuple[WordGraph, np.ndarray, np.ndarray]:
    """Return the graph with the new arcs, the penalty of each arc, and whether each is a gap."""
    pauses = words.pronunciations == PAUSE
    places = words.sources[pauses][np.unique(words.tokens[pauses], return_index=True)[1]]
    # A skip of any length is a few jumps of one octal digit each, and one jump from the start or to the end.
    jumps = [digit * 8**power for power in range(6) for digit in range(1, 8) if digit * 8**power <= count]
    skips = {(first, first + jump) for jump in jumps for first in range(count + 1 - jump)}
    skips |= {(0, last) for last in range(1, count + 1)} | {(first, count) for first in range(count)}
    firsts, lasts = np.array([*sorted(skips), *zip(range(count + 1), range(count + 1), strict=True)]).T
    after_pause = lasts - firsts > 1  # so that the many long skips need no copy for each phone before them
    graph = words._replace(
        sources=np.append(words.sources, places[firsts] + after_pause),
        targets=np.append(words.targets, places[lasts]),
        pronunciations=np.append(words.pronunciations, np.full(len(firsts), PAUSE)),
        tokens=np.append(words.tokens, lasts),
    )
    is_gap, old_arcs = firsts == lasts, np.zeros(len(pauses))
    penalties = np.where(is_gap, GAP_COST, SKIP_COST + SKIP_PER_TOKEN * np.minimum(lasts - firsts, 7))
    return graph, np.append(old_arcs, penalties), np.append(old_arcs, is_gap) > 0


def _boundary_moments(chain: np.ndarray, emissions: Emissions) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the standard deviation of the frame at which each state of a chain ends."""
    count = len(chain)
    hmm = StateGraph.chain(chain, np.ones(count), np.ones(count))
    found = state_posteriors(hmm, emissions, beams=(40.0, WIDEST_BEAM), scale=_UNCERTAINTY_SCALE, least_weight=1e-5)
    leaving = np.maximum(found.weights - found.stays, 0).astype(np.float64)
    mass, total, squares = (
        np.bincount(found.nodes, leaving * found.frames.astype(float) ** power, count) for power in range(3)
    )
    mass = np.maximum(mass, 1e-9)
    variances = np.maximum(squares / mass - (total / mass) ** 2, 0) + 1 / 12  # a boundary lies anywhere in its frame
    return np.where(mass > 0.5, total / mass + 1, np.nan), np.sqrt(variances)
