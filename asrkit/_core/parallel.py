"""One map and one map-reduce, on threads or on a Dask cluster.

Kernels release the GIL, so threads scale. BLAS stays on one thread, tasks do not depend on the number of
workers, and results are taken in order: the number of workers never changes a result.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import fields, replace
from functools import partial, reduce
from itertools import islice
from operator import add
from typing import Any, Self, TypeVar

from threadpoolctl import threadpool_limits

from asrkit._core.progress import log, progress
from asrkit.errors import AsrkitError, require

Task = TypeVar("Task")
Result = TypeVar("Result")

_MOST_SUMS = 256
_workers: ContextVar[Any] = ContextVar("workers", default=None)
"""A number of threads, a Dask client, or None outside `workers`."""


class Additive:
    """Statistics in a dataclass, which add field by field."""

    def __add__(self, other: Self) -> Self:
        this: Any = self
        return replace(this, **{f.name: getattr(self, f.name) + getattr(other, f.name) for f in fields(this)})


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Run what follows on `jobs` cores (default: all), or on the Dask scheduler at an address.

    With neither, an enclosing `workers` stays in force.
    """
    require(jobs is None or jobs > 0, "at least one job")
    if jobs is None and scheduler is None and _workers.get() is not None:
        yield
    elif scheduler is None:
        with _using(jobs or _all_cores()), threadpool_limits(1):
            yield
    else:
        with _connected(scheduler) as client, _using(client), threadpool_limits(1):
            yield


def parallel_map(work: Callable[[Task], Result], tasks: Iterable[Task], label: str) -> Iterator[Result]:
    """Yield `work(task)` for each task, in order. Tasks are drawn only as workers need them."""
    chosen, total = _workers.get() or _all_cores(), len(tasks) if isinstance(tasks, Sized) else None
    results: Iterator[Result]
    if chosen == 1 or (total is not None and total <= 1):
        results = map(work, tasks)
    else:
        results = (_on_threads if isinstance(chosen, int) else _on_cluster)(chosen, work, tasks)
    return iter(progress(results, label, total))


def map_reduce(accumulate: Callable[[Task], Result], tasks: Sequence[Task], label: str) -> Result:
    """The sum of `accumulate(task)` over the tasks. Workers add runs of them, so that few sums travel."""
    run = len(tasks) // _MOST_SUMS + 1
    runs = [tasks[first : first + run] for first in range(0, len(tasks), run)]
    return reduce(add, parallel_map(partial(_sum_of, accumulate), runs, label))


def _sum_of(accumulate: Callable[[Task], Result], tasks: Sequence[Task]) -> Result:
    return reduce(add, map(accumulate, tasks))


def _all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _using(chosen: Any) -> Iterator[None]:
    token = _workers.set(chosen)
    try:
        yield
    finally:
        _workers.reset(token)


def _in_order(submitted: Iterator[Any], ahead: int) -> Iterator[Any]:
    """Only a few futures exist at a time, so results that wait their turn take bounded memory."""
    waiting = deque(islice(submitted, ahead))
    try:
        while waiting:
            result = waiting.popleft().result()
            waiting.extend(islice(submitted, 1))
            yield result
    finally:
        for future in waiting:
            future.cancel()


def _run(work: Callable[[Task], Result], task: Task) -> Result:
    with _using(1):  # a task starts no tasks of its own
        return work(task)


def _on_threads(count: int, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
    with ThreadPoolExecutor(count) as pool:
        yield from _in_order((pool.submit(_run, work, task) for task in tasks), 3 * count)


def _connected(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise AsrkitError("a scheduler needs Dask: install asrkit with its cluster extra") from None
    try:
        return Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AsrkitError(f"cannot reach the scheduler at {scheduler}: {error}") from None


def _run_remotely(parcel: bytes, task: bytes) -> Any:
    import pickle

    with threadpool_limits(1):
        return _run(pickle.loads(parcel), pickle.loads(task))


def _on_cluster(client: Any, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
    """The work, which holds the model, is sent once. Dask can make it again if a worker dies, which it
    could not do for scattered data. Both travel as bytes, so that Dask does not take them apart."""
    from cloudpickle import dumps
    from distributed import KilledWorker

    try:
        if not (threads := sum(client.nthreads().values())):
            log.info("Waiting for the cluster's first worker")
        parcel = client.submit(bytes, dumps(work), pure=False)
        submitted = (client.submit(_run_remotely, parcel, dumps(task), pure=False) for task in tasks)
        yield from _in_order(submitted, 3 * max(2, threads))
    except KilledWorker:
        raise AsrkitError("one task killed several workers: they may need more memory") from None
    except Exception as error:
        if isinstance(error, CancelledError) or client.status != "running":
            raise AsrkitError("lost the connection to the scheduler") from None
        raise
