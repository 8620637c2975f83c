"""The search as Python sees it: a Decoder is built once, and a Search takes one utterance's scores."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from asrkit._core.jit import plain
from asrkit._core.ragged import gather_rows, offsets_of
from asrkit.errors import require
from asrkit.hmm.phone_set import PhoneSet
from asrkit.hmm.tree import Tree
from asrkit.hmm.word_graph import PAUSE
from asrkit.language.automaton import LanguageModel
from asrkit.lattice import NO_WORD, Lattice, Weights
from asrkit.lexicon import Entry, Lexicon
from asrkit.search import viterbi_beam_search
from asrkit.search.building import build_network
from asrkit.search.extension import arcs_of_words, join_models, join_networks
from asrkit.search.look_ahead import RankedModel, rank_model
from asrkit.search.network import CrossWordArcs, Network
from asrkit.search.traceback import word_arcs
from asrkit.search.workspace import BOUNDARY, Space, Workspace

_LOWEST_SCORE = -1e5
_TOKENS_GROWTH, _TOKENS_CAP = 1.4, 100_000  # for each unit of the beam, and at most


@dataclass(frozen=True)
class Beams:
    """How much of the search space to keep, in the language model's natural-log units."""

    beam: float = 11.5
    most_tokens: int = 5000
    lattice: float = 8.0
    fewest_tokens: int = 400
    """With fewer, the beam widens, up to threefold."""

    def __post_init__(self) -> None:
        require(self.beam > 0 and self.lattice >= 0 and self.most_tokens > 0, "positive beams")

    @classmethod
    def of_width(cls, beam: float) -> Self:
        """With a cap on tokens that suits the beam."""
        require(beam > 0, "a positive beam")
        most_tokens = int(cls.most_tokens * _TOKENS_GROWTH ** min(beam - cls.beam, 20))
        return cls(beam, min(most_tokens, _TOKENS_CAP) + (cls.fewest_tokens if beam < cls.beam else 0))


@dataclass(frozen=True, eq=False)
class Decoder:
    phones: PhoneSet
    lexicon: Lexicon
    network: Network
    seams: CrossWordArcs
    model: RankedModel
    pronunciations: np.ndarray
    """The lexicon's pronunciation for each rank. This and the two below end with a row for PAUSE."""
    words: np.ndarray
    """The lexicon's word for each rank: the first, if `extended` has listed a word again."""
    lexical_costs: np.ndarray
    extensible: bool

    @classmethod
    def build(cls, phones: PhoneSet, lexicon: Lexicon, language_model: LanguageModel, extensible: bool = False) -> Self:
        """Every word of the lexicon must be in the language model."""
        lexicon = phones.bind(lexicon)
        numbers = [language_model.vocabulary.find(word) for word in lexicon.words]
        require(numbers and None not in numbers, "a lexicon of the language model's words")
        order, network, seams = _network_of(phones, lexicon, extensible)
        words = lexicon.word_of[order]
        model = rank_model(language_model, np.array(numbers)[words], network.spans)
        by_rank = np.append(order, PAUSE), np.append(words, NO_WORD), _lexical_costs(lexicon, order)
        return cls(phones, lexicon, network, seams, model, *by_rank, extensible)

    def extended(self, entries: Sequence[Entry], cost: float, language_model: LanguageModel | None = None) -> "Decoder":
        """With more pronunciations, at little more cost than that of copying the arrays.

        If the decoder's `language_model` is given, the words that it has keep their n-grams. The others have
        `cost` in history 0, which also follows them.
        """
        require(self.extensible, "an extensible decoder")
        more = self.phones.bind(Lexicon.from_entries(entries))
        order, small, small_seams = _network_of(self.phones, more, extensible=True)
        network, seams = join_networks(self.network, self.seams, small, small_seams)
        words = more.word_of[order]
        arcs = arcs_of_words([more.words[word] for word in words], cost, language_model)
        listed = [self.lexicon.vocabulary.find(word) for word in more.words]
        numbers = np.array([new if old is None else old for new, old in enumerate(listed, len(self.lexicon.words))])
        return replace(
            self,
            lexicon=self.lexicon.extended(more.entries()),
            network=network,
            seams=seams,
            model=join_models(self.model, arcs, small.spans, network.spans),
            pronunciations=np.insert(self.pronunciations, -1, len(self.lexicon.probabilities) + order),
            words=np.insert(self.words, -1, numbers[words]),
            lexical_costs=np.vstack([self.lexical_costs[:-1], _lexical_costs(more, order)]),
        )

    def decode(
        self, scores: np.ndarray | Iterable[np.ndarray], weights: Weights, beams: Beams, frame_seconds: float = 0.01
    ) -> Lattice:
        """From (frames, states) log-likelihoods, whole or in blocks."""
        search = Search(self, weights, beams, frame_seconds)
        for block in [scores] if isinstance(scores, np.ndarray) else scores:
            search.advance(block)
        return search.lattice()


DECODER_PARTS = (Decoder, Lexicon, Network, PhoneSet, RankedModel, CrossWordArcs, Tree)
"""The classes that a Decoder is made of, for whoever keeps one on disk."""
CACHE_LAYOUT = 4
"""Part of the key of a Decoder on disk. Raise it whenever those classes change their fields or their meaning."""


def _network_of(phones: PhoneSet, lexicon: Lexicon, extensible: bool) -> tuple[np.ndarray, Network, CrossWordArcs]:
    """With the pronunciation of each rank."""
    spelled, bounds = lexicon.phones.astype(">u2").tobytes(), (2 * lexicon.phone_offsets).tolist()
    order = np.array(sorted(range(len(bounds) - 1), key=lambda p: spelled[bounds[p] : bounds[p + 1]]))
    offsets = offsets_of(np.diff(lexicon.phone_offsets)[order])
    sorted_phones = lexicon.phones[gather_rows(lexicon.phone_offsets, order)[1]]
    return order, *build_network(phones.tree, offsets, sorted_phones, extensible)


def _lexical_costs(lexicon: Lexicon, order: np.ndarray) -> np.ndarray:
    variant, pause, after_pause, after_speech = lexicon.probabilities[order].T
    costs = -np.log(np.stack([variant, pause, 1 - pause, after_pause, after_speech], axis=1))
    return np.vstack([costs, np.zeros(5)], dtype=np.float32)


class Search:
    """The search through one utterance, which may be fed as it is spoken."""

    def __init__(self, decoder: Decoder, weights: Weights, beams: Beams, frame_seconds: float):
        self.decoder, self.weights, self.beams, self.frame_seconds = decoder, weights, beams, frame_seconds
        loops = decoder.phones.loops.astype(np.float32)
        self._space = Space(
            decoder.network,
            decoder.model,
            decoder.lexical_costs,
            loop_costs=-np.log(loops),
            exit_costs=-np.log1p(-loops),
            acoustic_scale=1 / weights.language,
            word_penalty=float(weights.word_penalty),
            beam=float(beams.beam),
            fewest_tokens=beams.fewest_tokens,
            most_tokens=beams.most_tokens,
        )
        self._work = Workspace.at_start(self._space)

    @property
    def frames(self) -> int:
        return int(self._work.status[0]["frame"])

    @property
    def tokens(self) -> np.ndarray:
        now, groups = self.frames % 2, self._work.status[0]["groups"]
        return self._work.tokens[now, : self._work.groups[now, groups - 1]["end"] if groups else 0]

    def advance(self, scores: np.ndarray) -> None:
        states = self.decoder.phones.state_count
        require(np.shape(scores)[1:] == (states,), f"log-likelihoods of shape (frames, {states})")
        scores = plain(scores, np.float32)
        if not np.isfinite(scores.sum()):
            require(scores.max() < np.inf, "log-likelihoods without NaN or plus infinity")
            scores = np.maximum(scores, np.float32(_LOWEST_SCORE))
        while len(scores := scores[viterbi_beam_search.advance(self._space, self._work, scores, False) :]):
            self._work = self._work.with_longer_log()

    def lattice(self) -> Lattice:
        """End the search. If no path can end here, the lattice holds the best so far and is not `complete`."""
        latest, first_link = self._latest_boundary(), self._work.status[0]["links"]
        while not viterbi_beam_search.advance(self._space, self._work, np.zeros((0, 0), np.float32), True):
            self._work = self._work.with_longer_log()
        new = self._work.links[first_link : self._work.status[0]["links"]]
        ends = new["target"][new["rank"] == BOUNDARY]
        final_costs = self.decoder.model.final_costs[self._work.points["next_arrival"][ends]]
        if self.frames and (possible := np.isfinite(final_costs)).any():
            return self._lattice(ends[possible], final_costs[possible], self.beams.lattice, complete=True)
        return self._lattice(latest, np.zeros(1), self.beams.lattice, complete=False)

    def partial(self) -> Lattice:
        """The words that the best token has passed."""
        return self._lattice(self._latest_boundary(), np.zeros(1), 0.0, complete=False)

    def is_pausing(self) -> bool:
        """Whether the best token is in silence."""
        leader, nodes = self._leader(), self.decoder.network.nodes
        return leader is None or nodes[leader["node"]]["state"] in self.decoder.phones.silence_states

    def _leader(self) -> np.void | None:
        tokens = self.tokens
        return tokens[np.argmin(tokens["cost"] + tokens["ahead"])] if len(tokens) else None

    def _latest_boundary(self) -> np.ndarray:
        if (leader := self._leader()) is None:
            return np.zeros(1, int)
        point, links = leader["point"], self._work.links[: self._work.status[0]["links"]]
        reaching = links[np.flatnonzero(links["target"] == point)]
        best = reaching[reaching["cost"].argmin()]
        return np.array([point if best["rank"] == BOUNDARY else best["source"]])

    def _lattice(self, ends: np.ndarray, final_costs: np.ndarray, width: float, complete: bool) -> Lattice:
        work, status = self._work, self._work.status[0]
        points = work.points[: status["points"]]
        arcs = word_arcs(points, work.links[: status["links"]], ends, final_costs, width)
        pronunciations = self.decoder.pronunciations[arcs["rank"]]
        spoken = pronunciations != PAUSE
        acoustic = arcs["cost"] - arcs["language"] - arcs["lexical"] - spoken * self.weights.word_penalty
        reached = np.isin(ends, arcs["target"]) | (len(arcs) == 0)
        ends, nothing = ends[reached], np.zeros(reached.sum(), int)
        return Lattice.from_arcs(
            self.decoder.lexicon.words,
            times=np.append(points["frame"], self.frames) * self.frame_seconds,
            sources=np.append(arcs["source"], ends),
            targets=np.append(arcs["target"], nothing + len(points)),
            words=np.append(self.decoder.words[arcs["rank"]], nothing + NO_WORD),
            pronunciations=np.append(pronunciations, nothing + PAUSE),
            acoustic=np.append(acoustic * self.weights.language, nothing),
            language=np.append(arcs["language"], final_costs[reached]),
            lexical=np.append(arcs["lexical"], nothing),
            weights=self.weights,
            complete=complete,
        ).pruned(width)
