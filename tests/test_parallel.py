import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from asrkit._core.parallel import map_reduce, parallel_map, single_threaded_blas, workers
from asrkit.errors import UsageError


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


def test_jobs_must_be_positive():
    with pytest.raises(UsageError, match="at least 1"), workers(0):
        pass


def thread_counts(api=None):
    return {library["num_threads"] for library in threadpool_info() if api in (None, library["user_api"])}


@pytest.fixture
def three_threads():
    """BLAS and OpenMP are loaded and set to three threads, and any thread may change that."""
    import sklearn.neighbors  # noqa: F401

    with ThreadPoolExecutor(1) as other:
        original = other.submit(threadpool_limits, 3, "blas").result()
    openmp = threadpool_limits(3, "openmp")
    yield
    with original, openmp:
        pass


@pytest.mark.parametrize("context", [single_threaded_blas, workers])
def test_the_limit_lasts_until_the_last_of_overlapping_calls_ends(three_threads, context):
    first, second = context(), context()
    with ThreadPoolExecutor(1) as other:
        first.__enter__()
        other.submit(second.__enter__).result()
        first.__exit__(None, None, None)
        during = other.submit(thread_counts).result()
        other.submit(second.__exit__, None, None, None).result()
        assert (during, thread_counts()) == ({1}, {3})


@pytest.mark.parametrize("tasks", [1, 4])
def test_tasks_run_with_one_thread_even_outside_workers(three_threads, tasks):
    assert list(parallel_map(thread_counts, [None] * tasks, "")) == [{1}] * tasks
    assert thread_counts() == {3}


def test_the_limit_covers_a_blas_that_is_imported_later():
    program = """
from threadpoolctl import threadpool_info
from asrkit._core.parallel import single_threaded_blas

with single_threaded_blas():
    import numpy, scipy.linalg
    print({library["num_threads"] for library in threadpool_info()})
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", program], env=environment, text=True) == "{1}\n"
