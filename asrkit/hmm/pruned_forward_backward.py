"""Forward-backward and Viterbi, with a beam.

The forward pass keeps, for each frame, the nodes within the beam:

    inflow_t(j) = Σ_i α_t−1(i) a_ij        α_t(j) ∝ inflow_t(j) p(x_t | j)

The backward pass hands each node's posterior back to its predecessors in proportion to what they gave:

    γ_t−1(i) = Σ_j γ_t(j) α_t−1(i) a_ij / inflow_t(j)

Viterbi takes the largest term in place of the sum, and hands everything back to it.
"""

from typing import NamedTuple

import numpy as np

from asrkit._core.jit import kernel, step
from asrkit.hmm.emissions import Emissions, emission, new_scratch
from asrkit.hmm.state_graph import StateGraph

WIDEST_BEAM = 650.0  # e^-beam must be a normal float64
_NEGLIGIBLE = 1e-9

_CELL = np.dtype([("node", np.int64), ("inflow", np.float64), ("alpha", np.float64), ("gamma", np.float64)])


class Occupancy(NamedTuple):
    """The nodes that hold each frame, in order of time."""

    log_likelihood: float
    """Minus infinity if no path reached the end."""
    frames: np.ndarray
    nodes: np.ndarray
    weights: np.ndarray
    stays: np.ndarray
    """The part of each weight that is still on the node a frame later."""


def state_posteriors(
    graph: StateGraph,
    emissions: Emissions,
    utterance: int = 0,
    beams: tuple[float, ...] = (WIDEST_BEAM,),
    best_path: bool = False,
    scale: float = 1.0,
    least_weight: float = 0.0,
) -> Occupancy:
    """Run one utterance of a graph with each beam in turn, until a path reaches the end."""
    for beam in beams:
        start = len(graph.states) + utterance
        found = Occupancy(*_occupy(graph, emissions, start, float(beam), best_path, float(scale), float(least_weight)))
        if found.log_likelihood > -np.inf:
            break
    return found


@step
def _flow_forward(
    graph: StateGraph, cells: np.ndarray, first: int, end: int, slots: np.ndarray, best_path: bool
) -> int:
    """Append the cells of the next frame after `cells[first:end]`. Returns the new end."""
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
def _keep_within_beam(cells: np.ndarray, first: int, end: int, beam: float) -> tuple[int, float]:
    """Turn the scores held in `alpha` into α with a largest value of 1. Returns the new end and the log scale."""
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
def _finish(graph: StateGraph, cells: np.ndarray, first: int, end: int, best_path: bool) -> float:
    """Set γ in the last frame. Returns the α that ends there."""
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
def _flow_backward(
    graph: StateGraph,
    cells: np.ndarray,
    first: int,
    middle: int,
    end: int,
    slots: np.ndarray,
    best_path: bool,
    stays: np.ndarray,
) -> None:
    """Set γ in `cells[first:middle]` from the next frame's `cells[middle:end]`."""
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
def _occupy(
    graph: StateGraph, emissions: Emissions, start: int, beam: float, best_path: bool, scale: float, least_weight: float
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    length, scratch = len(emissions.frames), new_scratch(emissions, np.int64(1))
    # A slot counts only if it points into the current frame at a cell of its node, so it needs no clearing.
    slots = np.empty(len(graph.states), np.int64)
    cells = np.empty(32 * length + len(slots) + 1, _CELL)
    bounds = np.zeros(length + 2, np.int64)  # frame t has the cells from bounds[t + 1] to bounds[t + 2]
    cells[0].node, cells[0].alpha, bounds[1] = start, 1.0, 1
    log_likelihood = 0.0
    for t in range(length):
        first = bounds[t + 1]
        if first + len(slots) > len(cells):
            larger = np.empty(2 * len(cells), _CELL)
            for j in range(first):
                larger[j] = cells[j]
            cells = larger
        end = _flow_forward(graph, cells, bounds[t], first, slots, best_path)
        for j in range(first, end):
            cells[j].alpha = scale * emission(emissions, scratch, t, graph.states[cells[j].node])
        bounds[t + 2], log_scale = _keep_within_beam(cells, first, end, beam)
        log_likelihood += log_scale

    ended = _finish(graph, cells, bounds[length], bounds[length + 1], best_path)
    if not ended > 0:
        length, log_likelihood = 0, -np.inf
    stays = np.zeros(bounds[length + 1], np.float32)
    for t in range(length - 1, 0, -1):
        _flow_backward(graph, cells, bounds[t], bounds[t + 1], bounds[t + 2], slots, best_path, stays)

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
