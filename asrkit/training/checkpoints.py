"""The folder in which training keeps its features, and the model after each stage."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from asrkit.errors import AsrkitError
from asrkit.model import Model
from asrkit.progress import log

_MARKER = "asrkit-work-folder"


@contextmanager
def work_folder(path: str | Path | None) -> Iterator[Path]:
    """A temporary folder, or the one named. If the work fails, that one keeps its checkpoints."""
    if path is None:
        with tempfile.TemporaryDirectory(prefix="asrkit-") as temporary:
            yield Path(temporary)
        return
    folder = Path(path).absolute()
    if folder.exists() and not (folder / _MARKER).exists() and (folder.is_file() or any(folder.iterdir())):
        raise AsrkitError("is needed as a work folder, but holds something else; move it away", folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()
    shutil.rmtree(folder / "speech", ignore_errors=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder / "speech", ignore_errors=True)
        if not (folder / "checkpoints").exists():
            remove_work_folder(folder)


def remove_work_folder(folder: Path) -> None:
    """Once the model is safely saved."""
    if (folder / _MARKER).exists():
        shutil.rmtree(folder / "checkpoints", ignore_errors=True)
        (folder / _MARKER).unlink()
        with suppress(OSError):
            folder.rmdir()


@dataclass(frozen=True)
class Checkpoints:
    folder: Path
    key: str
    """The digest of all that training depends on."""

    def latest(self, stages: list[str]) -> tuple[int, Model | None]:
        """How many of the stages are done, and the model after them."""
        for done in range(len(stages), 0, -1):
            with suppress(AsrkitError):
                model = Model.load(self._path(stages[done - 1]))
                log.info(f"Resuming after {stages[done - 1]}")
                return done, model
        if (self.folder / "checkpoints").exists():
            log.info("Starting afresh: no checkpoint is of the same data and settings")
            shutil.rmtree(self.folder / "checkpoints")
        return 0, None

    def save(self, stage: str, model: Model) -> None:
        model.save(self._path(stage))
        for earlier in set((self.folder / "checkpoints").iterdir()) - {self._path(stage)}:
            shutil.rmtree(earlier)

    def _path(self, stage: str) -> Path:
        return self.folder / "checkpoints" / f"{stage}-{self.key}"
