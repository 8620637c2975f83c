"""The folder in which training keeps its features, and the model after each stage."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from asrkit._core.progress import log
from asrkit._core.storage import lock
from asrkit.errors import AsrkitError
from asrkit.model import Model

_MARKER = "asrkit-work-folder"


@contextmanager
def work_folder(path: str | Path | None) -> Iterator[Path]:
    """Yield a temporary folder, or the one named, which keeps its checkpoints if the work fails."""
    if path is None:
        with tempfile.TemporaryDirectory(prefix="asrkit-", ignore_cleanup_errors=True) as temporary:
            yield Path(temporary)
        return
    folder = Path(path).absolute()
    if folder.exists() and not (folder / _MARKER).exists() and (folder.is_file() or any(folder.iterdir())):
        raise AsrkitError("This is needed as a work folder, but holds something else. Move it away.", folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()
    is_ours = False
    try:
        with lock(folder, wait=False) as is_ours:
            if not is_ours:
                raise AsrkitError("Another run is working here. Wait for it to end, or choose another output.", folder)
            shutil.rmtree(folder / "speech", ignore_errors=True)
            try:
                yield folder
            finally:
                shutil.rmtree(folder / "speech", ignore_errors=True)
    finally:
        if is_ours:
            _remove_if_empty(folder)


def remove_work_folder(folder: Path) -> None:
    """Remove the checkpoints once the model is safely saved, unless another run has begun there."""
    if (folder / _MARKER).exists():
        with lock(folder, wait=False) as is_ours:
            if is_ours:
                shutil.rmtree(folder / "checkpoints", ignore_errors=True)
        _remove_if_empty(folder)


def _remove_if_empty(folder: Path) -> None:
    """While anything is left the marker stays, or the next run would take the folder for the user's."""
    with suppress(OSError):
        if list(folder.iterdir()) == [folder / _MARKER]:
            (folder / _MARKER).unlink()
            folder.rmdir()


@dataclass(frozen=True)
class Checkpoints:
    folder: Path
    key: str
    """The digest of all that training depends on."""

    def latest(self, stages: list[str]) -> tuple[int, Model | None]:
        """Return how many of the stages are done, and the model after them."""
        for done in range(len(stages), 0, -1):
            with suppress(AsrkitError):
                model = Model.load(self._path(stages[done - 1]))
                log.info(f"Resuming after {stages[done - 1]}")
                return done, model
        if (self.folder / "checkpoints").exists():
            log.info("Starting afresh: no checkpoint is of the same data and settings")
        return 0, None

    def save(self, stage: str, model: Model) -> None:
        """Save a checkpoint. Others are removed only now, so a mistyped command can be stopped without loss."""
        model.save(self._path(stage))
        for earlier in set((self.folder / "checkpoints").iterdir()) - {self._path(stage)}:
            shutil.rmtree(earlier)

    def _path(self, stage: str) -> Path:
        return self.folder / "checkpoints" / f"{stage}-{self.key}"
