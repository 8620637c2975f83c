"""The beam search for the likeliest graphones that spell a word."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from asrkit._core.bisection import first_at_least
from asrkit._core.jit import kernel, plain, step
from asrkit.language.automaton import END, NO_HISTORY, LanguageModel

BEAM, WIDTH = 9.0, 16

_HYPOTHESIS = np.dtype([("cost", "f8"), ("history", "i8"), ("phones", "i8"), ("graphone", "i8"), ("before", "i8")])
"""A sequence of graphones: its last one, and the hypothesis before that. `phones` is a hash, which is 0 for none."""
_HASH_BASE = 1_000_003


class GraphoneSearch(NamedTuple):
    """The n-gram model's arrays, as the search reads them."""

    start: int
    offsets: np.ndarray
    graphones: np.ndarray
    targets: np.ndarray
    backoffs: np.ndarray
    costs: np.ndarray
    backoff_costs: np.ndarray
    phones: np.ndarray
    """(graphones, most phones): a number from 1 up for each phone of a graphone, and then zeros."""

    @classmethod
    def of(cls, model: LanguageModel, phones: Sequence[Sequence[str]]) -> Self:
        """Prepare for an n-gram model of graphones, given the phones of each."""
        numbers: dict[str, int] = {}
        table = np.zeros((len(phones), max(map(len, phones))), np.int64)
        for row, names in zip(table, phones, strict=True):
            row[: len(names)] = [numbers.setdefault(name, len(numbers) + 1) for name in names]
        offsets, graphones, targets, backoffs = (
            plain(each, np.int32) for each in (model.arc_offsets, model.arc_words, model.arc_targets, model.backoffs)
        )
        costs, backoff_costs = plain(model.arc_costs, np.float32), plain(model.backoff_costs, np.float32)
        return cls(model.start, offsets, graphones, targets, backoffs, costs, backoff_costs, table)

    def best(self, letters: Sequence[tuple[int, int]], count: int) -> tuple[list[float], list[list[int]]]:
        """Return the costs and the graphones of at most `count` pronunciations. A letter is a range of graphones."""
        costs, paths = _beam_search(self, np.array([*letters, (END, END + 1)]), count, BEAM, WIDTH + 2 * count)
        return costs.tolist(), paths.tolist()


@kernel
def _beam_search(
    model: GraphoneSearch, wanted: np.ndarray, count: int, beam: float, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each row of `wanted` is the range of graphones that may stand in one place. The last is the word's end."""
    kept, sizes = np.empty((len(wanted), width), _HYPOTHESIS), np.zeros(len(wanted), np.int64)
    candidates = np.empty(width * (wanted[:, 1] - wanted[:, 0]).max(), _HYPOTHESIS)
    listed = np.empty(len(model.phones), np.bool_)
    for place in range(len(wanted)):
        found, cutoff = 0, np.inf
        for before in range(sizes[place - 1] if place else 1):
            cost, history, phones = 0.0, model.start, 0
            if place:
                earlier = kept[place - 1, before]
                cost, history, phones = earlier.cost, earlier.history, earlier.phones
            if wanted[place, 0] == END and not phones:
                continue
            listed[wanted[place, 0] : wanted[place, 1]] = False
            # A graphone that a history lists is not reached again by backing off.
            while history != NO_HISTORY and cost < cutoff:
                first = first_at_least(model.offsets, model.graphones, history, wanted[place, 0])
                for arc in range(np.int64(first), model.offsets[history + 1]):
                    graphone, total = model.graphones[arc], cost + model.costs[arc]
                    if graphone >= wanted[place, 1]:
                        break
                    if not listed[graphone] and total < cutoff:
                        new, found = candidates[found], found + 1
                        new.cost, new.history, new.graphone, new.before = total, model.targets[arc], graphone, before
                        new.phones = _extended_hash(phones, model.phones[graphone])
                        if new.phones:  # Silence must not crowd out every sound.
                            cutoff = min(cutoff, total + beam)
                    listed[graphone] = True
                cost, history = cost + model.backoff_costs[history], int(model.backoffs[history])
        sizes[place] = _prune(candidates[:found], kept[place], count)

    costs, paths = np.empty(min(sizes[-1], count)), np.empty((min(sizes[-1], count), len(wanted)), np.int64)
    for rank in range(len(costs)):
        costs[rank], number = kept[-1, rank].cost, rank
        for place in range(len(wanted) - 1, -1, -1):
            paths[rank, place], number = kept[place, number].graphone, kept[place, number].before
    return costs, paths


@step
def _extended_hash(earlier: int, phones: np.ndarray) -> int:
    for phone in phones:
        earlier = earlier * _HASH_BASE + phone if phone else earlier
    return earlier


@step
def _prune(candidates: np.ndarray, kept: np.ndarray, count: int) -> int:
    """Fill `kept` with the best candidates and return their number. Of those with one history, only `count` can win."""
    size = 0
    for _ in range(len(candidates)):
        best = 0
        for other in range(len(candidates)):
            if candidates[other].cost < candidates[best].cost:
                best = other
        new, rivals = candidates[best], 0
        for old in kept[:size]:
            if old.history == new.history:
                rivals += count if old.phones == new.phones else 1 if old.phones else 0
        if rivals < count:
            kept[size], size = new, size + 1
            if size == len(kept):
                break
        new.cost = np.inf
    return size
