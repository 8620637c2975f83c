"""Decision-tree state tying (Young, Odell and Woodland, 1994).

A phone sounds different beside different neighbours, but most triphones are too rare to train alone. So all contexts
of one state of one phone start in one leaf, and leaves are split by questions such as "is the left phone a nasal?".
The contexts in a leaf share a tied state, and the tree also finds one for contexts that training never saw.

Each leaf is modelled by one Gaussian, so n frames with variances σ² have the log-likelihood −(n / 2) Σ_d log σ_d²,
up to a constant. The split that raises that most is made first. The questions are sets of phones that sound
alike, which are found by clustering, so no knowledge of phonetics is needed.
"""

import heapq
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from asrkit._core.jit import kernel, step
from asrkit.gmm.scorer import MixtureScorer
from asrkit.gmm.update import floored
from asrkit.hmm.context import ALONE, CENTRE, LEFT, PART, POSITION, RIGHT, SILENCE, field
from asrkit.hmm.phone_set import base_groups, base_name
from asrkit.hmm.tree import Tree
from asrkit.training.data.shard import Alignment

FEWEST_FRAMES = 60.0
LEAST_GAIN = 250.0
MOST_CLUSTERS = 100
_TIE = 1e-3  # Many questions split a leaf alike, and rounding must not choose among them.
_POSITION_QUESTIONS = ((0,), (1,), (2,), (3,), (1, 3), (2, 3))


def _sum_rows(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    from scipy.sparse import csc_array

    return csc_array((np.ones(len(groups)), groups, np.arange(len(groups) + 1)), (count, len(groups))) @ values


@dataclass(frozen=True)
class ContextStatistics:
    contexts: np.ndarray
    moments: np.ndarray
    """For each context: its frames, their sums, and the sums of their squares."""

    @classmethod
    def of(cls, features: np.ndarray, alignment: Alignment) -> Self:
        powers = np.hstack([np.ones((len(features), 1), np.float32), features, features * features])
        moments = alignment.posteriors.sums(powers, len(alignment.contexts))
        return cls(alignment.contexts[moments[:, 0] > 0], moments[moments[:, 0] > 0])

    def __add__(self, other: Self) -> "ContextStatistics":
        contexts, rows = np.unique(np.append(self.contexts, other.contexts), return_inverse=True)
        moments = np.zeros((len(contexts), self.moments.shape[1]))
        moments[rows[: len(self.contexts)]] = self.moments
        moments[rows[len(self.contexts) :]] += other.moments
        return ContextStatistics(contexts, moments)

    def gaussians(self, tree: Tree) -> MixtureScorer:
        """Return one Gaussian for each state. A state without frames gets the Gaussian of all of them."""
        moments = _sum_rows(self.moments, tree.states(self.contexts), tree.state_count)
        counts = moments[:, 0].copy()
        means, variances = _gaussians(moments + moments.sum(axis=0) / counts.sum())
        return MixtureScorer.single(means, floored(variances, counts))


def _gaussians(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    averages, dimensions = moments / np.maximum(moments[..., :1], 1e-10), moments.shape[-1] // 2
    means = averages[..., 1 : dimensions + 1]
    return means, averages[..., dimensions + 1 :] - means * means


@step
def _log_likelihood(moments: np.ndarray, floor: np.ndarray) -> float:
    """Return the log-likelihood of a leaf, up to a constant for each frame."""
    total, dimensions = 0.0, len(floor)
    for first in range(0, dimensions, 8):  # one logarithm serves as many variances as cannot overflow
        product = 1.0
        for d in range(first, min(first + 8, dimensions)):
            mean = moments[1 + d] / moments[0]
            product *= max(moments[1 + dimensions + d] / moments[0] - mean * mean, floor[d])
        total += np.log(product)
    return -0.5 * moments[0] * total


@step
def _add(total: np.ndarray, more: np.ndarray) -> None:
    for d in range(len(total)):
        total[d] += more[d]


@kernel
def _best_question(
    moments: np.ndarray, rows: np.ndarray, values: np.ndarray, questions: np.ndarray, floor: np.ndarray
) -> tuple[float, int]:
    """Return the most that a question about one field gains on the leaf of those rows, and that question's number."""
    width = moments.shape[1]
    by_value, sums = np.zeros((questions.shape[1], width)), np.zeros((3, width))
    whole, yes, no = sums[0], sums[1], sums[2]
    for row in rows:
        _add(by_value[values[row]], moments[row])
        _add(whole, moments[row])
    unsplit, best_gain, best = _log_likelihood(whole, floor), 0.0, -1
    for q in range(len(questions)):
        count = 0.0
        for value in range(len(by_value)):
            count += by_value[value, 0] * questions[q, value]
        if min(count, whole[0] - count) < FEWEST_FRAMES:
            continue
        for d in range(width):
            yes[d] = 0.0
        for value in range(len(by_value)):
            if questions[q, value] and by_value[value, 0] > 0:
                _add(yes, by_value[value])
        for d in range(width):
            no[d] = whole[d] - yes[d]
        gain = _log_likelihood(yes, floor) + _log_likelihood(no, floor) - unsplit
        if gain > best_gain + _TIE:
            best_gain, best = gain, q
    return best_gain, best


def _phone_questions(statistics: ContextStatistics, names: tuple[str, ...], parts: tuple[int, ...]) -> np.ndarray:
    """Return sets of phones: single ones, those with one stress or tone, and clusters by the sound of those states."""
    from scipy.cluster.hierarchy import linkage

    groups, overall = base_groups(names), statistics.moments.sum(axis=0)
    singles = groups == np.arange(groups.max() + 1)[:, None]
    marks = np.array([name.replace(base_name(name), "") for name in names])
    questions = [
        singles[:MOST_CLUSTERS],
        np.eye(len(names), dtype=bool)[:MOST_CLUSTERS],
        marks == np.unique(marks)[:, None],
    ]
    for part in parts:
        rows = field(statistics.contexts, PART) == part
        moments = _sum_rows(statistics.moments[rows], groups[field(statistics.contexts[rows], CENTRE)], len(singles))
        means = _gaussians(moments + overall / overall[0])[0] / np.sqrt(np.maximum(_gaussians(overall)[1], 1e-6))
        clusters = list(singles)
        for one, other in linkage(means, "ward")[:, :2].astype(int):
            clusters.append(clusters[one] | clusters[other])
        questions.append(np.array(clusters[len(singles) :][-MOST_CLUSTERS:]))
    return np.unique(np.vstack(questions), axis=0)


class _Split(NamedTuple):
    loss: float
    """The negative gain, for the heap."""
    leaf: int
    field: int
    answers: np.ndarray


class _Grower:
    def __init__(self, statistics: ContextStatistics, names: tuple[str, ...], states_per_phone: int):
        self.moments, width = statistics.moments, max(len(names), ALONE + 1)
        self.values = {which: field(statistics.contexts, which) for which in (LEFT, CENTRE, RIGHT, POSITION)}
        self.floor = 0.01 * np.maximum(_gaussians(self.moments.sum(axis=0))[1], 1e-4)
        # A phone is shaped by the end of its left neighbour, and by the beginning of its right one.
        states = tuple(range(states_per_phone))
        parts = {LEFT: states[-2:], CENTRE: (), RIGHT: states[:2]}
        self.questions = {
            which: np.pad(_phone_questions(statistics, names, parts[which]), ((0, 0), (0, width - len(names))))
            for which in parts
        }
        self.questions[POSITION] = np.array([np.isin(np.arange(width), each) for each in _POSITION_QUESTIONS])

    def best_split(self, leaf: int, rows: np.ndarray) -> _Split | None:
        best = None
        for which, questions in self.questions.items():
            gain, number = _best_question(self.moments, rows, self.values[which], questions, self.floor)
            if gain > (_TIE - best.loss if best else LEAST_GAIN):
                best = _Split(-gain, leaf, which, questions[number])
        return best


def grow_tree(
    statistics: ContextStatistics, names: tuple[str, ...], most_states: int, states_per_phone: int = 3
) -> Tree:
    """Split leaves until there are that many states, or until no split gains enough. Silence is never split."""
    grower = _Grower(statistics, names, states_per_phone)
    flat = Tree.without_questions(base_groups(names), states_per_phone)
    root_of_row = flat.states(statistics.contexts)
    rows = [np.flatnonzero(root_of_row == root) for root in range(flat.state_count)]
    # Links are kept in one list, roots first and then each node's pair. `places` says which leads to each leaf.
    links, places = [~root for root in range(flat.state_count)], list(range(flat.state_count))
    speech = range((SILENCE + 1) * states_per_phone, flat.state_count)
    queue = sorted(filter(None, (grower.best_split(leaf, rows[leaf]) for leaf in speech)))
    made: list[_Split] = []
    while queue and len(rows) < most_states:
        split, sibling = heapq.heappop(queue), len(rows)
        yes = split.answers[grower.values[split.field][rows[split.leaf]]]
        rows.append(rows[split.leaf][yes])
        rows[split.leaf] = rows[split.leaf][~yes]
        links[places[split.leaf]] = len(made)
        places[split.leaf] = len(links)
        places.append(len(links) + 1)
        links += [~split.leaf, ~sibling]
        made.append(split)
        for leaf in (split.leaf, sibling):
            if further := grower.best_split(leaf, rows[leaf]):
                heapq.heappush(queue, further)
    all_links = np.array(links, np.int32)
    return Tree(
        all_links[~flat.roots],
        np.array([split.field for split in made], np.int32),
        np.array([split.answers for split in made], bool).reshape(-1, flat.answers.shape[1]),
        all_links[flat.state_count :].reshape(-1, 2),
    )
