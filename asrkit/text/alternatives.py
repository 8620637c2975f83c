"""The likeliest combinations of several independent choices."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


def best_combinations(choices: Iterable[Sequence[T]], limit: int) -> list[list[T]]:
    """Pick one alternative from each choice, in up to `limit` ways.

    Each choice lists its likeliest alternative first. The ways with the lowest sum of ranks are kept, so that
    the limit does not favour variety in the last choice over variety in the first.

    >>> ["".join(each) for each in best_combinations(["abc", "xyz"], 3)]
    ['ax', 'ay', 'bx']
    """
    choices = list(choices)
    if not all(choices):
        return []
    beam: list[dict[int, int]] = [{}]  # each holds the ranks that are not 0, by their place
    for place, choice in enumerate(choices):
        if len(choice) > 1:
            longer = [ranks | {place: rank} if rank else ranks for ranks in beam for rank in range(len(choice))]
            beam = sorted(longer, key=lambda ranks: sum(ranks.values()))[:limit]
    return [[choice[ranks.get(place, 0)] for place, choice in enumerate(choices)] for ranks in beam]
