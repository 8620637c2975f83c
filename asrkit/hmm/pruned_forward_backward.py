"""Forward-backward and Viterbi alignment with beam pruning, as training and forced alignment use them.

A transcript's graph has thousands of nodes, but at any frame only a few of them are plausible. So, unlike the
exact algorithms in `forward_backward.py` and `viterbi.py`, the forward pass keeps only the nodes whose forward
probability α is within a factor e^beam of the frame's best. It works with probabilities and not their
logarithms, which is faster, and scales each frame so that its largest α is 1:

    inflow_t(j) = Σ_i α_t−1(i) a_ij        α_t(j) ∝ inflow_t(j) p(x_t | j)

The backward pass needs no β and no emissions. It hands each node's posterior γ back to the node's predecessors,
in proportion to what each of them contributed:

    γ_t−1(i) = Σ_j γ_t(j) α_t−1(i) a_ij / inflow_t(j)

Viterbi takes the largest term in place of the sum, and hands the whole posterior back to that predecessor.

Source: S. Young and others, "The HTK Book", version 3.4, on embedded training and its pruning. The scaling is
that of L. Rabiner, "A tutorial on hidden Markov models", Proceedings of the IEEE 77(2), 1989, section V-A.
"""

from typing import NamedTuple

import numpy as np

from asrkit._core.jit import kernel, step
from asrkit.hmm.emissions import Emissions, emission, new_scratch
from asrkit.hmm.state_graph import StateGraph

WIDEST_BEAM = 650.0  # e^-beam must be a normal float64
_NEGLIGIBLE = 1e-9  # a posterior below this is not handed back

_CELL = np.dtype([("node", np.int64), ("inflow", np.float64), ("alpha", np.float64), ("gamma", np.float64)])
"""One node at one frame of the trellis. Only the cells within the beam are stored, frame after frame."""


class Occupancy(NamedTuple):
    """The posteriors γ of a graph's nodes as a sparse table, with one row for each node at each frame, by time."""

    log_likelihood: float
    """That of the utterance. It is minus infinity, and the table is empty, if no path reached the end."""
    frames: np.ndarray
    nodes: np.ndarray
    weights: np.ndarray
    """The posterior of each row's node at that row's frame."""
    stays: np.ndarray
    """The part of each weight that takes the self-loop, from which its probability is re-estimated."""


def state_posteriors(
    graph: StateGraph,
    emissions: Emissions,
    utterance: int = 0,
    beams: tuple[float, ...] = (WIDEST_BEAM,),
    best_path: bool = False,
    scale: float = 1.0,
    least_weight: float = 0.0,
) -> Occupancy:
    """Compute how likely each node of a graph is at each frame of an utterance.

    Parameters
    ----------
    graph : StateGraph
        The HMM of the transcript, or those of several.
    emissions : Emissions
        The log-likelihoods of the utterance's frames.
    utterance : int
        Which of the graph's utterances this is.
    beams : tuple of float
        Beams in natural-log units, which are tried in turn until a path reaches the end.
    best_path : bool
        Whether to find only the Viterbi alignment, which has one node of weight 1 at each frame.
    scale : float
        The acoustic scale, by which the log-likelihoods are multiplied.
    least_weight : float
        Only posteriors above this are returned.

    Returns
    -------
    Occupancy
    """
    for beam in beams:
        start = len(graph.states) + utterance
        found = Occupancy(
            *_pruned_forward_backward(
                graph, emissions, start, float(beam), best_path, float(scale), float(least_weight)
            )
        )
        if found.log_likelihood > -np.inf:
            break
    return found


@step
def _forward_step(
    graph: StateGraph, cells: np.ndarray, first: int, end: int, slots: np.ndarray, best_path: bool
) -> int:
    """Append the next frame's cells, with their inflow from `cells[first:end]`, and return the new end."""
    size = end
    for i in range(first, end):
        for edge in range(graph.edge_offsets[cells[i].node], graph.edge_offsets[cells[i].node + 1]):
            node, flow = graph.edge_targets[edge], cells[i].alpha * graph.edge_probabilities[edge]
            j = slots[node]
            if end <= j < size and cells[j].node == node:
                cells[j].inflow = max(cells[j].inflow, flow) if best_path else cells[j].inflow + flow
            else:
                cells[size].node, cells[size].inflow, slots[node] = node, flow, size
                size += 1
    return size


@step
def _scale_and_prune(cells: np.ndarray, first: int, end: int, beam: float) -> tuple[int, float]:
    """Turn the log emissions held in `alpha` into α with a largest value of 1, and drop cells beyond the beam.

    Return the new end of the cells, and the logarithm of the factor that was divided out.
    """
    best_score, best = -np.inf, 0.0
    for j in range(first, end):
        best_score = max(best_score, cells[j].alpha)
    for j in range(first, end):
        cells[j].alpha = cells[j].inflow * np.exp(cells[j].alpha - best_score)
        best = max(best, cells[j].alpha)
    size, least = first, np.exp(-beam)
    for j in range(first, end):
        alpha = cells[j].alpha / best
        if alpha > least:
            cells[size].node, cells[size].inflow = cells[j].node, cells[j].inflow
            cells[size].alpha, cells[size].gamma = alpha, 0.0
            size += 1
    return size, best_score + np.log(best)


@step
def _terminate(graph: StateGraph, cells: np.ndarray, first: int, end: int, best_path: bool) -> float:
    """Set γ in the last frame, and return the scaled probability of ending there."""
    total, winner = 0.0, first
    for j in range(first, end):
        cells[j].gamma = cells[j].alpha * graph.final_probabilities[cells[j].node]
        total += cells[j].gamma
        if cells[j].gamma > cells[winner].gamma:
            winner = j
    if best_path and total > 0:
        total = cells[winner].gamma
    for j in range(first, end):
        cells[j].gamma = 0.0 if best_path and j != winner else cells[j].gamma / total
    return total


@step
def _backward_step(
    graph: StateGraph,
    cells: np.ndarray,
    first: int,
    middle: int,
    end: int,
    slots: np.ndarray,
    best_path: bool,
    stays: np.ndarray,
) -> None:
    """Set γ in one frame, `cells[first:middle]`, from that in the next, `cells[middle:end]`."""
    for j in range(middle, end):
        slots[cells[j].node] = j if cells[j].gamma > _NEGLIGIBLE else -1
    for i in range(first, middle):
        for edge in range(graph.edge_offsets[cells[i].node], graph.edge_offsets[cells[i].node + 1]):
            node = graph.edge_targets[edge]
            j = slots[node]
            if not (middle <= j < end and cells[j].node == node):
                continue
            flow = cells[i].alpha * graph.edge_probabilities[edge]
            if best_path and flow < cells[j].inflow:
                continue
            share = 1.0 if best_path else cells[j].gamma * (flow / cells[j].inflow)
            cells[i].gamma += share
            if node == cells[i].node:
                stays[i] = share
            if best_path:
                return


@kernel
def _pruned_forward_backward(
    graph: StateGraph, emissions: Emissions, start: int, beam: float, best_path: bool, scale: float, least_weight: float
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    length, scratch = len(emissions.frames), new_scratch(emissions, np.int64(1))
    # Where each node's cell was last put. A slot is used only if it is in the frame at hand, so none is cleared.
    slots = np.empty(len(graph.states), np.int64)
    cells = np.empty(32 * length + len(slots) + 1, _CELL)
    bounds = np.zeros(length + 2, np.int64)  # frame t has the cells from bounds[t + 1] to bounds[t + 2]
    cells[0].node, cells[0].alpha, bounds[1] = start, 1.0, 1

    # The forward pass.
    log_likelihood = 0.0
    for t in range(length):
        first = bounds[t + 1]
        if first + len(slots) > len(cells):
            larger = np.empty(2 * len(cells), _CELL)
            for j in range(first):
                larger[j] = cells[j]
            cells = larger
        end = _forward_step(graph, cells, bounds[t], first, slots, best_path)
        for j in range(first, end):
            cells[j].alpha = scale * emission(emissions, scratch, t, graph.states[cells[j].node])
        bounds[t + 2], log_scale = _scale_and_prune(cells, first, end, beam)
        log_likelihood += log_scale

    # The backward pass.
    ended = _terminate(graph, cells, bounds[length], bounds[length + 1], best_path)
    if not ended > 0:
        length, log_likelihood = 0, -np.inf
    stays = np.zeros(bounds[length + 1], np.float32)
    for t in range(length - 1, 0, -1):
        _backward_step(graph, cells, bounds[t], bounds[t + 1], bounds[t + 2], slots, best_path, stays)

    # The cells whose posterior matters become the result.
    count = 0
    for j in range(1, len(stays)):
        count += cells[j].gamma > least_weight
    frames, nodes = np.empty(count, np.int32), np.empty(count, np.int32)
    weights, kept_stays, count = np.empty(count, np.float32), np.empty(count, np.float32), 0
    for t in range(length):
        for j in range(bounds[t + 1], bounds[t + 2]):
            if cells[j].gamma > least_weight:
                frames[count] = t
                nodes[count] = cells[j].node
                weights[count] = cells[j].gamma
                kept_stays[count] = stays[j]
                count += 1
    return log_likelihood + np.log(ended), frames, nodes, weights, kept_stays
