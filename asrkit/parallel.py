"""One map and one map-reduce, on threads or on a Dask cluster.

Kernels release the GIL, so threads scale. BLAS stays on one thread, tasks do not depend on the number of
workers, and results are taken in order: the number of workers never changes a result.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import fields, replace
from functools import reduce
from typing import Any, Self, TypeVar

from threadpoolctl import threadpool_limits

from asrkit.errors import AsrkitError
from asrkit.progress import progress

Task = TypeVar("Task")
Result = TypeVar("Result")

# joblib's settings, or None outside `workers`.
_settings: ContextVar[dict[str, Any] | None] = ContextVar("settings", default=None)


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
    if jobs is None and scheduler is None and _settings.get() is not None:
        yield
        return
    with threadpool_limits(1), _backend(jobs, scheduler) as settings:
        token = _settings.set(settings)
        try:
            yield
        finally:
            _settings.reset(token)


@contextmanager
def _backend(jobs: int | None, scheduler: str | None) -> Iterator[dict[str, Any]]:
    if scheduler is None:
        yield {"backend": "threading", "n_jobs": jobs or -1}
        return
    try:
        from distributed import Client
    except ImportError:
        raise AsrkitError("a scheduler needs Dask: install asrkit with its cluster extra") from None
    try:
        client = Client(scheduler)
    except (OSError, ValueError) as error:
        raise AsrkitError(f"cannot reach the scheduler at {scheduler}: {error}") from None
    with client:
        yield {"backend": "dask", "n_jobs": -1}


def parallel_map(work: Callable[[Task], Result], tasks: Iterable[Task], label: str) -> Iterator[Result]:
    """Yield `work(task)` for each task, in order. Tasks are drawn only as workers need them."""
    settings = _settings.get() or {"backend": "threading", "n_jobs": -1}
    total = len(tasks) if isinstance(tasks, Sized) else None
    if settings["n_jobs"] == 1 or (total is not None and total <= 1):
        return iter(progress(map(work, tasks), label, total))
    from joblib import Parallel, delayed

    run = Parallel(**settings, return_as="generator", batch_size=1)
    return iter(progress(run(delayed(_alone)(work, task) for task in tasks), label, total))


def _alone(work: Callable[[Task], Result], task: Task) -> Result:
    """A task starts no tasks of its own."""
    token = _settings.set({"n_jobs": 1})
    try:
        return work(task)
    finally:
        _settings.reset(token)


def map_reduce(accumulate: Callable[[Task], Result], tasks: Sequence[Task], label: str) -> Result:
    """The sum of `accumulate(task)` over the tasks."""
    return reduce(lambda total, more: total + more, parallel_map(accumulate, tasks, label))  # type: ignore[operator]
