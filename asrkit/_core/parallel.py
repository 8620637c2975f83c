"""Parallel work: a map and a map-reduce that run on threads or on a Dask cluster.

Compiled kernels release the GIL, so threads use all the cores. The number of workers never changes a result, for
three reasons: work is cut into the same tasks for any number of workers, results are taken in the order of the
tasks, and BLAS, whose rounding depends on its own number of threads, is held to one thread.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import fields, replace
from functools import partial, reduce
from importlib import import_module
from itertools import islice
from operator import add
from typing import Any, Self, TypeVar

from threadpoolctl import LibController, get_cached_controller

from asrkit._core.progress import log, progress
from asrkit.errors import AsrkitError, UsageError

Task = TypeVar("Task")
Result = TypeVar("Result")

_MAX_PARTIAL_SUMS = 256
_workers: ContextVar[Any] = ContextVar("workers", default=None)
"""A number of threads, a Dask client, or None outside `workers`."""

_blas_lock = threading.RLock()
_blas_callers: set[object] = set()
"""One token for each `single_threaded_blas` that is in force, in any thread."""
_shared_blas_threads: dict[str, int] = {}
"""The original number of threads of each library whose setting holds for the whole process, by its path."""


class Additive:
    """A base for dataclasses of sufficient statistics, which are added field by field."""

    def __add__(self, other: Self) -> Self:
        this: Any = self
        return replace(this, **{f.name: getattr(self, f.name) + getattr(other, f.name) for f in fields(this)})


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Choose how many cores, or which cluster, the calls inside a `with` block use.

    The choice changes the speed and never the results. It holds for the calling thread alone. Without arguments, an
    enclosing `workers` stays in force.

    Parameters
    ----------
    jobs : int, optional
        The number of threads. The default is one for each core.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then do the work. This needs the `cluster` extra.

    Examples
    --------
    >>> import asrkit
    >>> with asrkit.workers(2):
    ...     transcript = asrkit.load().transcribe("sample_audio/weather.wav")
    """
    if jobs is not None and jobs < 1:
        raise UsageError(f"The number of jobs must be at least 1, not {jobs}.")
    with single_threaded_blas():
        if scheduler is not None:
            with _connect(scheduler) as client, _using(client):
                yield
        elif jobs is not None or _workers.get() is None:
            with _using(jobs or _all_cores()):
                yield
        else:
            yield


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hold BLAS and OpenMP to one thread, so that sums are rounded alike and cores are not oversubscribed.

    Calls may be nested, and may overlap in several threads: a setting that holds for the whole process is restored
    only when the last call ends.
    """
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        import_module("scipy.linalg")  # SciPy has a BLAS of its own, which can be limited only once it is loaded.
    token = object()
    own_threads: dict[str, int] = {}
    try:
        with _blas_lock:
            _blas_callers.add(token)
            libraries = get_cached_controller().lib_controllers
            for library in libraries:
                originals = own_threads if _is_set_per_thread(library) else _shared_blas_threads
                originals.setdefault(library.filepath, library.num_threads)
            _set_threads({library.filepath: 1 for library in libraries})
        yield
    finally:
        with _blas_lock:
            _blas_callers.discard(token)
            _set_threads(own_threads)
            if not _blas_callers:
                _set_threads(_shared_blas_threads)
                _shared_blas_threads.clear()


def _is_set_per_thread(library: LibController) -> bool:
    return library.internal_api in ("openmp", "mkl") or getattr(library, "threading_layer", None) == "openmp"


def _set_threads(threads_by_path: dict[str, int]) -> None:
    controller = get_cached_controller()
    # threadpoolctl reserves OpenBLAS for the thread that set it until one of its contexts ends, hence this empty one.
    with controller.select().limit():
        for library in controller.lib_controllers:
            if threads_by_path.get(library.filepath, library.num_threads) != library.num_threads:
                library.set_num_threads(threads_by_path[library.filepath])


def parallel_map(work: Callable[[Task], Result], tasks: Iterable[Task], label: str) -> Iterator[Result]:
    """Yield `work(task)` for each task, in order, under a progress bar with the given label.

    Tasks are drawn only as the workers need them, so they may come from a long generator.
    """
    chosen, total = _workers.get() or _all_cores(), len(tasks) if isinstance(tasks, Sized) else None
    results: Iterator[Result]
    if chosen == 1 or (total is not None and total <= 1):
        results = map(single_threaded_blas()(work), tasks)
    else:
        results = (_on_threads if isinstance(chosen, int) else _on_cluster)(chosen, work, tasks)
    return iter(progress(results, label, total))


def map_reduce(accumulate: Callable[[Task], Result], tasks: Sequence[Task], label: str) -> Result:
    """Return the sum of `accumulate(task)` over the tasks.

    Each worker adds up a batch of consecutive tasks, so that few partial sums have to be sent back.
    """
    size = len(tasks) // _MAX_PARTIAL_SUMS + 1
    batches = [tasks[first : first + size] for first in range(0, len(tasks), size)]
    return reduce(add, parallel_map(partial(_sum_of, accumulate), batches, label))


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
    """Yield the results of futures in order. Only `ahead` of them exist at a time, which bounds the memory."""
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
    with _using(1), single_threaded_blas():  # The other cores are busy, so nested work runs in this thread.
        return work(task)


def _on_threads(count: int, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
    with ThreadPoolExecutor(count) as pool:
        yield from _in_order((pool.submit(_run, work, task) for task in tasks), 3 * count)


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise AsrkitError("A scheduler needs Dask. Install asrkit with its cluster extra.") from None
    try:
        return Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise AsrkitError(f"The scheduler at {scheduler} cannot be reached: {error}") from None


def _run_remotely(pickled_work: bytes, task: bytes) -> Any:
    import pickle

    return _run(pickle.loads(pickled_work), pickle.loads(task))


def _on_cluster(client: Any, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
    """Run the tasks on a Dask cluster.

    The function, which holds the model, is sent once. It is submitted as a task, because Dask can repeat a task if a
    worker dies, whereas scattered data would be lost. Everything is pickled here so that Dask does not look inside.
    """
    from cloudpickle import dumps
    from distributed import KilledWorker

    try:
        if not (threads := sum(client.nthreads().values())):
            log.info("Waiting for the cluster's first worker")
        pickled_work = client.submit(bytes, dumps(work), pure=False)
        submitted = (client.submit(_run_remotely, pickled_work, dumps(task), pure=False) for task in tasks)
        yield from _in_order(submitted, 3 * max(2, threads))
    except KilledWorker:
        raise AsrkitError("One task killed several workers of the cluster. They may need more memory.") from None
    except Exception as error:
        if isinstance(error, CancelledError) or client.status != "running":
            raise AsrkitError("The connection to the scheduler was lost. Check that it is still running.") from None
        raise
