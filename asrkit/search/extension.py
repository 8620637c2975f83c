"""Adding words to a large search network without building it again.

The new words get a small network of their own, whose nodes, ranks and spans are numbered after the old ones.
Only the arcs between words are made again, so that old and new words can follow each other.
"""

from collections.abc import Sequence

import numpy as np

from asrkit._core.ragged import offsets_by_row
from asrkit.hmm.word_graph import PAUSE
from asrkit.language.automaton import LanguageModel
from asrkit.search.look_ahead import RankedArcs, RankedLanguageModel
from asrkit.search.network import CrossWordArcs, Network, concatenate, connect_words


def join_networks(
    old: Network, old_cross_word: CrossWordArcs, new: Network, new_cross_word: CrossWordArcs
) -> tuple[Network, CrossWordArcs]:
    """Join two extensible networks. The result uses the old one's start, pause and span 0."""
    first_node, first_rank = len(old.nodes), _rank_count(old.spans)
    nodes, arcs, words = new.nodes.copy(), new.arcs.copy(), new.words.copy()
    for spans in (nodes["span"], arcs["span"]):
        spans[spans > 0] += len(old.spans) - 1
    nodes["first_arc"] += len(old.arcs)
    nodes["end_arc"] += len(old.arcs)
    arcs["node"] += first_node
    words["null_node"] += first_node
    words["rank"][words["rank"] != PAUSE] += first_rank
    spans = np.vstack([old.spans, new.spans[1:] + first_rank])
    spans[0, 1] += _rank_count(new.spans)

    entrances = new_cross_word.entrances[new_cross_word.entrances[:, 1] != PAUSE]
    cross_word = CrossWordArcs(
        np.vstack([old_cross_word.exits, new_cross_word.exits + [first_node, 0]]),
        np.vstack([old_cross_word.entrances, entrances + [first_node, 0]]),
        np.vstack([old_cross_word.ends, new_cross_word.ends + first_node]),
    )
    nodes = concatenate(old.nodes, nodes)
    network = Network(
        nodes,
        np.append(old.kinds, new.kinds),
        concatenate(old.arcs, arcs, connect_words(nodes, cross_word, len(old.arcs) + len(arcs))),
        np.append(old.word_offsets, new.word_offsets[1:] + len(old.words)),
        concatenate(old.words, words),
        spans,
    )
    return network, cross_word


def arcs_of_words(words: Sequence[str], cost: float, model: LanguageModel | None) -> RankedArcs:
    """Make the language-model arcs for the word of each new rank.

    A word that the model knows keeps its arcs, none of which then costs more than `cost`. Any other gets one arc at
    `cost`, from history 0 back to history 0.
    """
    numbers = np.array([model and model.vocabulary.find(word) or 0 for word in words])
    known, new = np.flatnonzero(numbers), np.flatnonzero(numbers == 0)
    arcs = RankedArcs(0 * new, new, np.full(len(new), cost), 0 * new)
    if model and len(known):
        own = RankedArcs.of(model, numbers[known], known)
        arcs = RankedArcs(*map(np.append, arcs, own._replace(costs=np.minimum(own.costs, cost))))
    order = np.lexsort((arcs.ranks, arcs.histories))
    return RankedArcs(*(column[order] for column in arcs))


def join_models(
    old: RankedLanguageModel, arcs: RankedArcs, new_spans: np.ndarray, spans: np.ndarray
) -> RankedLanguageModel:
    """Insert the arcs of new words into a ranked language model.

    `arcs` and `new_spans` count ranks as the small network does. `spans` are those of the joined network.
    """
    places, new_look_ahead = old.offsets[arcs.histories + 1], arcs.unigram_look_ahead(new_spans)
    unigram_look_ahead = np.append(old.unigram_look_ahead, new_look_ahead[1:])
    unigram_look_ahead[0] = min(unigram_look_ahead[0], new_look_ahead[0])
    return old._replace(
        offsets=old.offsets + offsets_by_row(arcs.histories, len(old.backoffs)).astype(np.int32),
        ranks=np.insert(old.ranks, places, arcs.ranks + _rank_count(old.spans)),
        costs=np.insert(old.costs, places, arcs.costs),
        targets=np.insert(old.targets, places, arcs.targets),
        spans=spans,
        unigram_look_ahead=unigram_look_ahead,
    )


def _rank_count(spans: np.ndarray) -> int:
    return int(spans[0, 1]) - 1
