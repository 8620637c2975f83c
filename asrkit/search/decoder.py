"""The search as Python sees it: a Decoder is built once, and a Search takes one utterance's scores."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from asrkit.errors import require
from asrkit.hmm.phone_set import PhoneSet
from asrkit.hmm.word_graph import PAUSE
from asrkit.language.model import LanguageModel
from asrkit.lattice import NO_WORD, Lattice, Weights
from asrkit.lexicon import Lexicon
from asrkit.ragged import gather_rows, offsets_of
from asrkit.search import beam
from asrkit.search.look_ahead import MEMO, MEMO_SIZE, RankedModel, rank_model
from asrkit.search.network import START, Network, build_network
from asrkit.search.traceback import word_arcs

_LOWEST_SCORE = -1e5


@dataclass(frozen=True)
class Beams:
    """How much of the search space to keep, in the language model's natural-log units."""

    beam: float = 13.0
    most_tokens: int = 7000
    lattice: float = 7.0
    word_share: float = 0.75
    """The part of the beam within which words may end."""
    fewest_tokens: int = 400
    """With fewer, the beam widens, up to threefold."""

    def __post_init__(self) -> None:
        require(self.beam > 0 and self.lattice >= 0 and self.most_tokens > 0, "positive beams")

    @classmethod
    def of_width(cls, beam: float) -> Self:
        """With a cap on tokens that suits the beam."""
        return cls(beam, int(min(cls.most_tokens * 1.4 ** (beam - cls.beam), 100_000)) + cls.fewest_tokens * (beam < cls.beam))


@dataclass(frozen=True, eq=False)
class Decoder:
    phones: PhoneSet
    lexicon: Lexicon
    network: Network
    model: RankedModel
    pronunciations: np.ndarray
    """The lexicon's pronunciation for each rank, and last PAUSE."""

    @classmethod
    def build(cls, phones: PhoneSet, lexicon: Lexicon, language_model: LanguageModel) -> Self:
        """Every word of the lexicon must be in the language model."""
        lexicon = phones.bind(lexicon)
        words = [language_model.vocabulary.find(word) for word in lexicon.words]
        require(words and None not in words, "a lexicon of the language model's words")
        spelled = lexicon.phones.astype(">u2").tobytes()
        bounds = (2 * lexicon.phone_offsets).tolist()
        order = np.array(sorted(range(len(bounds) - 1), key=lambda p: spelled[bounds[p] : bounds[p + 1]]))
        sorted_phones = lexicon.phones[gather_rows(lexicon.phone_offsets, order)[1]]
        network = build_network(phones.tree, offsets_of(np.diff(lexicon.phone_offsets)[order]), sorted_phones)
        model = rank_model(language_model, np.array(words)[lexicon.word_of[order]], network.spans)
        return cls(phones, lexicon, network, model, np.append(order, PAUSE).astype(np.int32))

    @cached_property
    def lexical_costs(self) -> np.ndarray:
        variant, pause, after_pause, after_speech = self.lexicon.probabilities[self.pronunciations[:-1]].T
        costs = -np.log(np.stack([variant, pause, 1 - pause, after_pause, after_speech], axis=1))
        return np.vstack([costs, np.zeros(5)], dtype=np.float32)

    def decode(self, scores: np.ndarray | Iterable[np.ndarray], weights: Weights, beams: Beams, frame_seconds: float = 0.01) -> Lattice:
        """From (frames, states) log-likelihoods, whole or in blocks."""
        search = Search(self, weights, beams, frame_seconds)
        for block in [scores] if isinstance(scores, np.ndarray) else scores:
            search.advance(block)
        return search.lattice()


class Search:
    """The search through one utterance, which may be fed as it is spoken."""

    def __init__(self, decoder: Decoder, weights: Weights, beams: Beams, frame_seconds: float):
        self.decoder, self.weights, self.beams, self.frame_seconds = decoder, weights, beams, frame_seconds
        loops = decoder.phones.loops.astype(np.float32)
        self._settings = beam.Settings(
            1 / weights.language, float(weights.word_penalty), float(beams.beam), 3.0 * beams.beam, float(beams.word_share),
            beams.fewest_tokens, beams.most_tokens, decoder.lexical_costs, -np.log(loops), -np.log1p(-loops),
        )  # fmt: skip
        capacity = 4 * beams.most_tokens + 20_000
        self._work = work = beam.Workspace(
            status=np.array([(0, 1, 1, 0, 0.0, 0.0, beams.beam)], beam.STATUS),
            tokens=np.empty((2, capacity), beam.TOKEN),
            groups=np.empty((2, 2 * capacity), beam.GROUP),
            points=np.empty(8 * capacity, beam.POINT),
            links=np.empty(8 * capacity, beam.LINK),
            token_slots=np.empty(len(decoder.network.nodes), np.uint32),
            group_slots=np.empty(len(decoder.model.backoffs), np.int32),
            memo=np.full(MEMO_SIZE * MEMO.itemsize, -1, np.int8).view(MEMO),
            stay_costs=np.empty_like(loops),
            entry_costs=np.empty_like(loops),
            histogram=np.empty(128, np.int64),
        )
        # The utterance begins as if a pause had just been named.
        work.points[0] = (0.0, 0, PAUSE, START, beam.NONE)
        work.groups[0, 0] = (decoder.model.start, 0, 0, 0)
        work.group_slots[decoder.model.start] = 0

    @property
    def frames(self) -> int:
        return int(self._work.status[0]["frame"])

    def advance(self, scores: np.ndarray) -> None:
        states = self.decoder.phones.state_count
        require(np.shape(scores)[1:] == (states,), f"log-likelihoods of shape (frames, {states})")
        scores = np.require(scores, np.float32, "CW")
        if not np.isfinite(scores.sum()):
            require(scores.max() < np.inf, "log-likelihoods without NaN or plus infinity")
            scores = np.maximum(scores, np.float32(_LOWEST_SCORE))
        while len(scores := scores[self._run(self._work, scores, ending=False) :]):
            self._work = _with_longer_log(self._work)

    def _run(self, work: beam.Workspace, scores: np.ndarray, ending: bool) -> int:
        return beam.advance(self.decoder.network, self.decoder.model, self._settings, work, scores, ending)

    def lattice(self) -> Lattice:
        """End the search. If no path can end here, the lattice holds the best so far and is not `complete`."""
        latest = self._latest_boundary()
        work, ends, final_costs = self._ended()
        complete = bool(len(ends))
        if not complete:
            ends, final_costs = latest, np.zeros(1)
        return self._lattice(work, ends, final_costs, self.beams.lattice, complete)

    def partial(self) -> Lattice:
        """The words that the best token has passed."""
        return self._lattice(self._work, self._latest_boundary(), np.zeros(1), 0.0, complete=False)

    def _ended(self) -> tuple[beam.Workspace, np.ndarray, np.ndarray]:
        """The workspace once paths have ended, their last points, and their final costs."""
        work, first_link = self._work, self._work.status[0]["links"]
        while not self._run(work, np.zeros((0, 0), np.float32), ending=True):
            work = _with_longer_log(work)
        new = work.links[first_link : work.status[0]["links"]]
        ends = new["target"][new["rank"] == beam.BOUNDARY]
        final_costs = self.decoder.model.final_costs[work.points["next_arrival"][ends]]
        possible = np.isfinite(final_costs) & (self.frames > 0)
        return work, ends[possible], final_costs[possible]

    def is_pausing(self) -> bool:
        """Whether the best token is in silence."""
        leader = self._leader()
        return leader is None or self.decoder.network.nodes[leader["node"]]["state"] in self.decoder.phones.silence_states

    def _leader(self) -> np.void | None:
        now, groups = self.frames % 2, self._work.status[0]["groups"]
        tokens = self._work.tokens[now, : self._work.groups[now, groups - 1]["end"] if groups else 0]
        return tokens[np.argmin(tokens["cost"] + tokens["ahead"])] if len(tokens) else None

    def _latest_boundary(self) -> np.ndarray:
        if (leader := self._leader()) is None:
            return np.zeros(1, int)
        point, links = leader["point"], self._work.links[: self._work.status[0]["links"]]
        reaching = links[np.flatnonzero(links["target"] == point)]
        best = reaching[reaching["cost"].argmin()]
        return np.array([point if best["rank"] == beam.BOUNDARY else best["source"]])

    def _lattice(self, work: beam.Workspace, ends: np.ndarray, final_costs: np.ndarray, width: float, complete: bool) -> Lattice:
        status, lexicon = work.status[0], self.decoder.lexicon
        points = work.points[: status["points"]]
        arcs = word_arcs(points, work.links[: status["links"]], ends, final_costs, width)
        pronunciations = self.decoder.pronunciations[arcs["rank"]]
        spoken = pronunciations != PAUSE
        acoustic = arcs["cost"] - arcs["language"] - arcs["lexical"] - spoken * self.weights.word_penalty
        reached = np.isin(ends, arcs["target"]) | (len(arcs) == 0)
        ends, nothing = ends[reached], np.zeros(reached.sum(), int)
        return Lattice.from_arcs(
            lexicon.words,
            times=np.append(points["frame"], self.frames) * self.frame_seconds,
            sources=np.append(arcs["source"], ends),
            targets=np.append(arcs["target"], nothing + len(points)),
            words=np.append(np.where(spoken, lexicon.word_of[pronunciations], NO_WORD), nothing + NO_WORD),
            pronunciations=np.append(pronunciations, nothing + PAUSE),
            acoustic=np.append(acoustic * self.weights.language, nothing),
            language=np.append(arcs["language"], final_costs[reached]),
            lexical=np.append(arcs["lexical"], nothing),
            weights=self.weights,
            complete=complete,
        ).pruned(width)


def _with_longer_log(work: beam.Workspace) -> beam.Workspace:
    def doubled(log: np.ndarray) -> np.ndarray:
        longer = np.empty(2 * len(log), log.dtype)
        longer[: len(log)].view(np.uint8)[:] = log.view(np.uint8)
        return longer

    return work._replace(points=doubled(work.points), links=doubled(work.links))
