"""Options that several commands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

EXISTING = click.Path(exists=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW = click.Path(path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)

encoding = click.option(
    "--encoding", default="utf-8", metavar="NAME", help="Of text files without a byte-order mark.  [default: utf-8]"
)
channel = click.option("--channel", type=click.IntRange(1), help="Use only this channel, counted from 1.")
allow_pipes = click.option("--allow-pipes", is_flag=True, help="Run the shell commands in wav.scp.")
model = click.option("--model", type=EXISTING, help="A model folder.  [default: the bundled model]")
lexicon = click.option("--lexicon", type=EXISTING_FILE, help="Pronunciations, a word and its phones a line.")
lm = click.option("--lm", type=EXISTING_FILE, help="An ARPA language model.")
jobs = click.option("--jobs", "-j", type=click.IntRange(1), help="Cores to use.  [default: all]")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
corpora = click.argument("corpora", metavar="CORPUS...", nargs=-1, required=True, type=EXISTING)
new_model = click.option("--output", "-o", type=NEW, required=True, help="The folder for the new model.")


def together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """One decorator that adds them all, in this order."""

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


@contextmanager
def writing_model(output: Path, *inputs: Path | None) -> Iterator[Path]:
    """Refuse a bad destination before any work. Gives a work folder beside it, which success removes."""
    from asrkit._core.progress import log
    from asrkit._core.storage import check_destination
    from asrkit.output import refuse_overwrite
    from asrkit.training.checkpoints import remove_work_folder

    check_destination(output)
    refuse_overwrite(output, inputs)
    work = Path(f"{output.resolve()}.work")
    yield work
    remove_work_folder(work)
    log.info(f"Wrote {output}")
