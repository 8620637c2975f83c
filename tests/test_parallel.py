import numpy as np
import pytest

from asrkit._core.parallel import map_reduce, parallel_map, workers


@pytest.mark.parametrize("count", [1, 5, 1000])
def test_sums_are_complete_in_order_and_the_same_for_any_jobs(count):
    numbers, totals = np.random.default_rng(0).normal(size=count).tolist(), set()
    for jobs in (1, 2, 7):
        with workers(jobs):
            assert map_reduce(lambda number: [number], numbers, "") == numbers
            totals.add(map_reduce(float, numbers, ""))
    assert len(totals) == 1


def test_tasks_are_drawn_only_as_they_are_needed():
    tasks = iter(range(1000))
    with workers(2):
        assert next(parallel_map(abs, tasks, "")) == 0
    assert next(tasks) < 10
