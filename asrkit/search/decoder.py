"""The interface to the search. A `Decoder` is built once, and each utterance gets a `Search` of its own.

The algorithm itself is in `viterbi_beam_search.py`.
"""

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
from asrkit.search.acoustic_look_ahead import future_costs, state_successors
from asrkit.search.building import build_network
from asrkit.search.extension import arcs_of_words, join_models, join_networks
from asrkit.search.look_ahead import RankedLanguageModel, rank_language_model
from asrkit.search.network import CrossWordArcs, Network
from asrkit.search.traceback import word_arcs
from asrkit.search.viterbi_beam_search import advance
from asrkit.search.workspace import BOUNDARY, SearchGraph, Workspace

_LOWEST_SCORE = -1e5  # stands in for minus infinity, so that some token survives every frame
_TOKENS_GROWTH = 1.4  # how many times more tokens one more unit of beam holds
_TOKENS_CAP = 100_000


@dataclass(frozen=True)
class Beams:
    """How widely to search. Wider beams lose the best path less often, and take more time.

    Beams are differences of cost, in the language model's units: natural logarithms.

    Parameters
    ----------
    beam : float
        A token, which is a partial path, is dropped if it costs this much more than the best token of its frame.
    most_tokens : int
        The beam narrows in a frame that has more tokens than this (histogram pruning).
    lattice : float
        The lattice keeps the paths that cost at most this much more than the best one.
    fewest_tokens : int
        The beam widens, up to threefold, in a frame that has fewer tokens than this. Both limits are halved where the
        next frames are known, as they are in a file.

    Examples
    --------
    >>> Beams.of_width(13.5)
    Beams(beam=13.5, most_tokens=9799, lattice=8.0, fewest_tokens=400)
    """

    beam: float = 11.5
    most_tokens: int = 5000
    lattice: float = 8.0
    fewest_tokens: int = 400

    def __post_init__(self) -> None:
        require(0 < self.beam < np.inf, f"The beam must be a positive, finite number, not {self.beam}.")
        require(self.lattice >= 0, f"The lattice beam must be 0 or more, not {self.lattice}.")
        require(self.most_tokens > 0, f"most_tokens must be at least 1, not {self.most_tokens}.")

    @classmethod
    def of_width(cls, beam: float) -> Self:
        """Choose a beam, together with a limit on tokens that suits it.

        Parameters
        ----------
        beam : float
            The width of the beam. Below the default of 11.5 the search is faster, and above it more thorough.

        Returns
        -------
        Beams
        """
        require(beam > 0, f"The beam must be a positive, finite number, not {beam}.")
        most_tokens = int(cls.most_tokens * _TOKENS_GROWTH ** min(beam - cls.beam, 20))
        return cls(beam, min(most_tokens, _TOKENS_CAP) + (cls.fewest_tokens if beam < cls.beam else 0))


@dataclass(frozen=True, eq=False)
class Decoder:
    """A lexicon, a language model and the phones' HMMs, compiled for the search.

    Make one with `Decoder.build`. It never changes, so any number of threads can search with it at once.

    Examples
    --------
    Here each phone has one state, and the scores say clearly which state each frame is in.

    >>> from asrkit.language import estimate
    >>> phones = PhoneSet.monophones(("g", "n", "ow"), states_per_phone=1)
    >>> lexicon = Lexicon.from_entries([Entry("go", ("g", "ow")), Entry("no", ("n", "ow"))])
    >>> decoder = Decoder.build(phones, lexicon, estimate([["go", "no"], ["no"]]))
    >>> states = [0, 0, 2, 2, 3, 3, 0, 1, 3, 3]  # silence is state 0
    >>> scores = np.where(np.eye(4)[states], 0.0, -100.0)
    >>> decoder.decode(scores, Weights(), Beams()).best_words()
    ['no', 'go']
    """

    phones: PhoneSet
    lexicon: Lexicon
    network: Network
    cross_word: CrossWordArcs
    successors: np.ndarray
    """Which tied states follow which, for the acoustic look-ahead."""
    language_model: RankedLanguageModel
    pronunciations: np.ndarray
    """For each rank, the number of its pronunciation in the lexicon. The last row is for PAUSE, as below."""
    words: np.ndarray
    """For each rank, the number of its word in the lexicon: the first, if `extended` has listed it again."""
    lexical_costs: np.ndarray
    """For each rank, the costs of choosing the pronunciation and of a pause or none on either side of it."""
    extensible: bool

    def __repr__(self) -> str:
        return f"<Decoder: {len(self.lexicon.words)} words, {len(self.network.nodes)} nodes>"

    @classmethod
    def build(cls, phones: PhoneSet, lexicon: Lexicon, language_model: LanguageModel, extensible: bool = False) -> Self:
        """Compile the search network for a lexicon and a language model.

        Parameters
        ----------
        phones : PhoneSet
            The HMMs of the phones.
        lexicon : Lexicon
            The words that can be recognised. Each must be in the language model.
        language_model : LanguageModel
            An n-gram model or a compiled grammar.
        extensible : bool
            Whether `extended` may add words later, which makes the network a little larger.

        Returns
        -------
        Decoder
        """
        lexicon = phones.bind(lexicon)
        numbers = [language_model.vocabulary.find(word) for word in lexicon.words]
        require(numbers and None not in numbers, "The lexicon must have words, all of them in the language model.")
        order, network, cross_word = _network_of(phones, lexicon, extensible)
        words = lexicon.word_of[order]
        ranked = rank_language_model(language_model, np.array(numbers)[words], network.spans)
        by_rank = np.append(order, PAUSE), np.append(words, NO_WORD), _lexical_costs(lexicon, order)
        return cls(phones, lexicon, network, cross_word, state_successors(network), ranked, *by_rank, extensible)

    def extended(self, entries: Sequence[Entry], cost: float, language_model: LanguageModel | None = None) -> "Decoder":
        """Add pronunciations, in little more time than it takes to copy the decoder's arrays.

        Parameters
        ----------
        entries : sequence of Entry
            The new pronunciations, of new words or of known ones.
        cost : float
            The unigram cost, a negative natural logarithm, of each word that `language_model` lacks.
        language_model : LanguageModel, optional
            The model that the decoder was built with. The words that it has keep their n-grams.

        Returns
        -------
        Decoder
            A new decoder. This one is unchanged.
        """
        require(self.extensible, "Words can be added only to a decoder that was built with extensible=True.")
        more = self.phones.bind(Lexicon.from_entries(entries))
        order, small, small_cross_word = _network_of(self.phones, more, extensible=True)
        network, cross_word = join_networks(self.network, self.cross_word, small, small_cross_word)
        words = more.word_of[order]
        arcs = arcs_of_words([more.words[word] for word in words], cost, language_model)
        listed = [self.lexicon.vocabulary.find(word) for word in more.words]
        numbers = np.array([new if old is None else old for new, old in enumerate(listed, len(self.lexicon.words))])
        return replace(
            self,
            lexicon=self.lexicon.concatenated(more),
            network=network,
            cross_word=cross_word,
            successors=state_successors(network),
            language_model=join_models(self.language_model, arcs, small.spans, network.spans),
            pronunciations=np.insert(self.pronunciations, -1, len(self.lexicon.probabilities) + order),
            words=np.insert(self.words, -1, numbers[words]),
            lexical_costs=np.vstack([self.lexical_costs[:-1], _lexical_costs(more, order)]),
        )

    def decode(
        self, scores: np.ndarray | Iterable[np.ndarray], weights: Weights, beams: Beams, frame_seconds: float = 0.01
    ) -> Lattice:
        """Find the likely word sequences of one utterance.

        Parameters
        ----------
        scores : array of shape (frames, states), or an iterable of such blocks
            The log-likelihood of each frame in each tied state.
        weights : Weights
            The balance between the acoustic model and the language model.
        beams : Beams
            How widely to search.
        frame_seconds : float
            The time from one frame to the next.

        Returns
        -------
        Lattice
            The best path and its close competitors.
        """
        search = Search(self, weights, beams, frame_seconds)
        for block in [scores] if isinstance(scores, np.ndarray) else scores:
            search.advance(block)
        return search.lattice()


DECODER_PARTS = (Decoder, Lexicon, Network, PhoneSet, RankedLanguageModel, CrossWordArcs, Tree)
"""The classes that a Decoder is made of, for whoever keeps one on disk."""
CACHE_LAYOUT = 6
"""Part of the key of a Decoder on disk. Raise it whenever those classes change their fields or their meaning."""


def _network_of(phones: PhoneSet, lexicon: Lexicon, extensible: bool) -> tuple[np.ndarray, Network, CrossWordArcs]:
    """Sort the pronunciations and build their network. The first result is the pronunciation of each rank."""
    spelled, bounds = lexicon.phones.astype(">u2").tobytes(), (2 * lexicon.phone_offsets).tolist()
    order = np.array(sorted(range(len(bounds) - 1), key=lambda p: spelled[bounds[p] : bounds[p + 1]]))
    offsets = offsets_of(np.diff(lexicon.phone_offsets)[order])
    sorted_phones = lexicon.phones[gather_rows(lexicon.phone_offsets, order)[1]]
    return order, *build_network(phones.tree, offsets, sorted_phones, extensible)


def _lexical_costs(lexicon: Lexicon, order: np.ndarray) -> np.ndarray:
    """Return the table `SearchGraph.lexical_costs` for the pronunciations in that order."""
    variant, pause, after_pause, after_speech = lexicon.probabilities[order].T
    costs = -np.log(np.stack([variant, pause, 1 - pause, after_pause, after_speech], axis=1))
    return np.vstack([costs, np.zeros(5)], dtype=np.float32)


class Search:
    """The search through one utterance, which can be given its frames as they are spoken.

    Call `advance` for each block of frames, and `lattice` once at the end.

    Parameters
    ----------
    decoder : Decoder
    weights : Weights
    beams : Beams
    frame_seconds : float
        The last three are as for `Decoder.decode`.
    """

    def __init__(self, decoder: Decoder, weights: Weights, beams: Beams, frame_seconds: float):
        self.decoder, self.weights, self.beams, self.frame_seconds = decoder, weights, beams, frame_seconds
        loops = decoder.phones.loops.astype(np.float32)
        self._graph = SearchGraph(
            decoder.network,
            decoder.language_model,
            decoder.lexical_costs,
            loop_costs=-np.log(loops),
            exit_costs=-np.log1p(-loops),
            acoustic_scale=1 / weights.language,
            word_penalty=float(weights.word_penalty),
            beam=float(beams.beam),
            fewest_tokens=beams.fewest_tokens,
            most_tokens=beams.most_tokens,
        )
        self._work = Workspace.at_start(self._graph)

    @property
    def frames(self) -> int:
        """The number of frames that have been searched."""
        return int(self._work.status[0]["frame"])

    @property
    def tokens(self) -> np.ndarray:
        """The tokens that are active now, as an array of records."""
        now, groups = self.frames % 2, self._work.status[0]["groups"]
        return self._work.tokens[now, : self._work.groups[now, groups - 1]["end"] if groups else 0]

    def advance(self, scores: np.ndarray) -> None:
        """Search on through more frames.

        Parameters
        ----------
        scores : array of shape (frames, states)
            The log-likelihood of each frame in each tied state.
        """
        states = self.decoder.phones.state_count
        require(np.shape(scores)[1:] == (states,), f"The log-likelihoods must have the shape (frames, {states}).")
        scores = plain(scores, np.float32)
        require(scores.max(initial=0) < np.inf, "The log-likelihoods must not contain NaN or plus infinity.")
        if scores.min(initial=0) < _LOWEST_SCORE:
            scores = np.maximum(scores, np.float32(_LOWEST_SCORE))
        graph, done = self._graph, 0
        costs = graph.loop_costs, graph.exit_costs, np.float32(graph.acoustic_scale)
        futures = future_costs(self.decoder.successors, scores, *costs)
        while (done := done + advance(graph, self._work, scores[done:], futures[done:], False)) < len(scores):
            self._work = self._work.with_larger_tables()

    def lattice(self) -> Lattice:
        """End the search and trace back its paths.

        Returns
        -------
        Lattice
            If no path can end here, it holds the words of the best token so far, and is not `complete`.
        """
        latest, first_link = self._latest_boundary(), self._work.status[0]["links"]
        while not advance(self._graph, self._work, *np.zeros((2, 0, 0), np.float32), True):
            self._work = self._work.with_larger_tables()
        new = self._work.links[first_link : self._work.status[0]["links"]]
        ends = new["target"][new["rank"] == BOUNDARY]
        final_costs = self.decoder.language_model.final_costs[self._work.backpointers["next_word_end"][ends]]
        if self.frames and (possible := np.isfinite(final_costs)).any():
            return self._lattice(ends[possible], final_costs[possible], self.beams.lattice, complete=True)
        return self._lattice(latest, np.zeros(1), self.beams.lattice, complete=False)

    def is_pausing(self) -> bool:
        """Tell whether the best token is in silence, which suggests that the speaker has paused."""
        best_token, nodes = self._best_token(), self.decoder.network.nodes
        return best_token is None or nodes[best_token["node"]]["state"] in self.decoder.phones.silence_states

    def _best_token(self) -> np.void | None:
        tokens = self.tokens
        return tokens[np.argmin(tokens["estimate"])] if len(tokens) else None

    def _latest_boundary(self) -> np.ndarray:
        """Return the back-pointer of the last boundary that the best token crossed, in an array of one."""
        if (best_token := self._best_token()) is None:
            return np.zeros(1, int)
        backpointer, links = best_token["backpointer"], self._work.links[: self._work.status[0]["links"]]
        reaching = links[np.flatnonzero(links["target"] == backpointer)]
        best = reaching[reaching["cost"].argmin()]
        return np.array([backpointer if best["rank"] == BOUNDARY else best["source"]])

    def _lattice(self, ends: np.ndarray, final_costs: np.ndarray, width: float, complete: bool) -> Lattice:
        """Make the lattice of the paths to the back-pointers `ends`, which arcs with no word join to a last node."""
        work, status = self._work, self._work.status[0]
        backpointers = work.backpointers[: status["backpointers"]]
        arcs = word_arcs(backpointers, work.links[: status["links"]], ends, final_costs, width)
        pronunciations = self.decoder.pronunciations[arcs["rank"]]
        spoken = pronunciations != PAUSE
        acoustic = arcs["cost"] - arcs["language"] - arcs["lexical"] - spoken * self.weights.word_penalty
        reached = np.isin(ends, arcs["target"]) | (len(arcs) == 0)
        ends, zeros = ends[reached], np.zeros(reached.sum(), int)
        return Lattice.from_arcs(
            self.decoder.lexicon.words,
            times=np.append(backpointers["frame"], self.frames) * self.frame_seconds,
            sources=np.append(arcs["source"], ends),
            targets=np.append(arcs["target"], zeros + len(backpointers)),
            words=np.append(self.decoder.words[arcs["rank"]], zeros + NO_WORD),
            pronunciations=np.append(pronunciations, zeros + PAUSE),
            acoustic=np.append(acoustic * self.weights.language, zeros),
            language=np.append(arcs["language"], final_costs[reached]),
            lexical=np.append(arcs["lexical"], zeros),
            weights=self.weights,
            complete=complete,
        ).pruned(width)
