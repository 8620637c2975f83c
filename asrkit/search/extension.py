"""Adding words to a large search without building it again.

The new words get a small network of their own, whose nodes, ranks and spans are numbered after the old ones.
Only the arcs across word boundaries are made anew, so that old and new words can follow each other.
"""

from collections.abc import Sequence

import numpy as np

from asrkit._core.ragged import offsets_by_row
from asrkit.hmm.word_graph import PAUSE
from asrkit.language.automaton import LanguageModel
from asrkit.search.look_ahead import RankedArcs, RankedModel
from asrkit.search.network import CrossWordArcs, Network, concatenate, sew


def join_networks(
    old: Network, old_seams: CrossWordArcs, new: Network, new_seams: CrossWordArcs
) -> tuple[Network, CrossWordArcs]:
    """Both must be extensible. They share the old one's start, pause and span 0."""
    first_node, first_rank = len(old.nodes), _rank_count(old.spans)
    nodes, arcs, words = new.nodes.copy(), new.arcs.copy(), new.words.copy()
    for spans in (nodes["span"], arcs["span"]):
        spans[spans > 0] += len(old.spans) - 1
    nodes["first_arc"] += len(old.arcs)
    nodes["end_arc"] += len(old.arcs)
    arcs["node"] += first_node
    words["junction"] += first_node
    words["rank"][words["rank"] != PAUSE] += first_rank
    spans = np.vstack([old.spans, new.spans[1:] + first_rank])
    spans[0, 1] += _rank_count(new.spans)

    entrances = new_seams.entrances[new_seams.entrances[:, 1] != PAUSE]
    seams = CrossWordArcs(
        np.vstack([old_seams.exits, new_seams.exits + [first_node, 0]]),
        np.vstack([old_seams.entrances, entrances + [first_node, 0]]),
        np.vstack([old_seams.ends, new_seams.ends + first_node]),
    )
    nodes = concatenate(old.nodes, nodes)
    network = Network(
        nodes,
        np.append(old.kinds, new.kinds),
        concatenate(old.arcs, arcs, sew(nodes, seams, len(old.arcs) + len(arcs))),
        np.append(old.word_offsets, new.word_offsets[1:] + len(old.words)),
        concatenate(old.words, words),
        spans,
    )
    return network, seams


def arcs_of_words(words: Sequence[str], cost: float, model: LanguageModel | None) -> RankedArcs:
    """For the word of each rank: its arcs in the model or else one at `cost`."""
    numbers = np.array([model and model.vocabulary.find(word) or 0 for word in words])
    known, new = np.flatnonzero(numbers), np.flatnonzero(numbers == 0)
    arcs = RankedArcs(0 * new, new, np.full(len(new), cost), 0 * new)
    if model and len(known):
        arcs = RankedArcs(*map(np.append, arcs, RankedArcs.of(model, numbers[known], known)))
    order = np.lexsort((arcs.ranks, arcs.histories))
    return RankedArcs(*(column[order] for column in arcs))


def join_models(old: RankedModel, arcs: RankedArcs, new_spans: np.ndarray, spans: np.ndarray) -> RankedModel:
    """`arcs` and `new_spans` count ranks as the small network does. `spans` are the joined network's."""
    places, look_ahead = old.offsets[arcs.histories + 1], arcs.base_look_ahead(new_spans)
    base_look_ahead = np.append(old.base_look_ahead, look_ahead[1:])
    base_look_ahead[0] = min(base_look_ahead[0], look_ahead[0])
    return old._replace(
        offsets=old.offsets + offsets_by_row(arcs.histories, len(old.backoffs)).astype(np.int32),
        ranks=np.insert(old.ranks, places, arcs.ranks + _rank_count(old.spans)),
        costs=np.insert(old.costs, places, arcs.costs),
        targets=np.insert(old.targets, places, arcs.targets),
        spans=spans,
        base_look_ahead=base_look_ahead,
    )


def _rank_count(spans: np.ndarray) -> int:
    return int(spans[0, 1]) - 1
