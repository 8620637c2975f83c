"""The options that several commands share, and the checks that none of them is given in vain."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

Decorator = Callable[[Any], Any]

EXISTING = click.Path(exists=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW = click.Path(path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)


def only_if(applies: object, when: str, *flags: str) -> None:
    """Refuse the call if one of the flags was given although it does not apply. `when` says when it does."""
    context = click.get_current_context()
    for option in () if applies else context.command.params:
        given = context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE
        if given and option.opts[0] in flags:
            raise click.UsageError(f"{option.opts[0]} applies only {when}.")


def input_file(*names: str, help: str) -> Decorator:
    """Declare an option that names one file. Giving it twice is refused, as the first would be ignored."""

    def single(_context: click.Context, _option: click.Parameter, paths: tuple[Path, ...]) -> Path | None:
        if len(paths) > 1:
            raise click.BadParameter("It takes one file, but was given more than once.")
        return paths[0] if paths else None

    return click.option(*names, type=EXISTING_FILE, multiple=True, callback=single, help=help)


def together(*options: Decorator) -> Decorator:
    """Make one decorator that adds all of these options, in this order."""

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _names(_context: click.Context, _option: click.Parameter, listed: str | None) -> list[str] | None:
    names = None if listed is None else [name.strip() for name in listed.split(",") if name.strip()]
    if names == []:
        raise click.BadParameter("It takes names, with commas between them.")
    return names


def _refusing_jobs_on_cluster(command: Any) -> Any:
    @wraps(command)
    def check_and_run(**given: Any) -> Any:
        only_if(not given["scheduler"], "without --scheduler, whose cluster has its own workers", "--jobs")
        return command(**given)

    return check_and_run


encoding = click.option(
    "--encoding",
    default="utf-8",
    metavar="NAME",
    help="The encoding of text files that have no byte-order mark.  [default: utf-8]",
)
channel = click.option("--channel", type=click.IntRange(1), help="Use only this channel, counted from 1.")
allow_pipes = click.option("--allow-pipes", is_flag=True, help="Run the shell commands in Kaldi's wav.scp.")
model = click.option(
    "--model",
    type=click.Path(path_type=Path),
    metavar="MODEL",
    help="A model's folder, english or english-fast.  [default: what ASRKIT_MODEL names, or the bundled model]",
)
lexicon = input_file("--lexicon", help="A pronunciation lexicon, with a word and its phones on each line.")
spelling = input_file("--spelling", help="A table from spelling to phones, with a letter or digraph on each line.")
phone_map = input_file("--phone-map", help="The model's phones for symbols of the lexicon, in place of the nearest.")
language = click.option(
    "--language", metavar="CODE", help="In which to read out numbers, such as it or ru. English needs none."
)
tiers = click.option(
    "--tiers",
    metavar="A,B",
    callback=_names,
    help="The tiers of TextGrids or ELAN documents that hold speech.  [default: all but notes, translations and such]",
)
lm = input_file("--lm", help="An n-gram language model in ARPA format.")
jobs = click.option("--jobs", "-j", type=click.IntRange(1), help="The number of cores to use.  [default: all]")
scheduler = together(
    click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address."),
    _refusing_jobs_on_cluster,
)
corpora = click.argument("corpora", metavar="CORPUS...", nargs=-1, required=True, type=EXISTING)
new_model = click.option("--output", "-o", type=NEW, required=True, help="The folder for the new model.")


def model_folder(model: Path | None) -> Path:
    """The folder of the model that a command will load, given the value of --model."""
    from asrkit.ready import model_folder

    return model_folder(model)


def check_model_output(output: Path, *inputs: Path | None) -> None:
    """Refuse a bad destination for a model before any work."""
    from asrkit._core.storage import check_destination
    from asrkit._core.storage.files import require_writable
    from asrkit._core.storage.outputs import OutputGuard
    from asrkit._core.storage.suffixes import require_suffix
    from asrkit.errors import AsrkitError
    from asrkit.ready import BUNDLED

    check_destination(output)
    if output.resolve().is_relative_to(BUNDLED.resolve()):
        raise AsrkitError("Writing here would overwrite the bundled model. Choose another folder.", output)
    OutputGuard(inputs).check_not_input(output)
    if not output.exists():
        require_suffix(output, (), "a model, which is a folder")
    for path in (output, *output.glob("model.json"), *output.glob("*.npy")):
        require_writable(path)


@contextmanager
def writing_model(output: Path, *inputs: Path | None) -> Iterator[Path]:
    """Check the destination of a model, and yield a work folder that success removes."""
    from asrkit._core.progress import log
    from asrkit.training.checkpoints import remove_work_folder

    check_model_output(output, *inputs)
    work = Path(f"{output.resolve()}.work")
    yield work
    remove_work_folder(work)
    log.info(f"Wrote {output}")
