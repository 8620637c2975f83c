"""`asrkit info`: describing a model."""

from pathlib import Path

import click

from asrkit.cli import options


@click.command()
@click.argument("model", required=False, type=click.Path(path_type=Path))
def info(model: Path | None) -> None:
    """Describe a model, and list the ready ones.

    The default is the one that ASRKIT_MODEL names, or else the bundled one.
    """
    from asrkit.model import Model
    from asrkit.output import print_lines
    from asrkit.ready import READY_MODELS

    facts = {"Folder": str(options.model_folder(model)), **Model.load(model).describe()}
    if model is None:
        facts |= {f"--model {name}": about for name, about in READY_MODELS.items()}
    width = max(map(len, facts)) + 2
    print_lines(f"{name + ':':{width}}{value}" for name, value in facts.items())
