"""`asrkit info`: describing a model."""

from pathlib import Path

import click

from asrkit.cli import options


@click.command()
@click.argument("model", required=False, type=options.EXISTING)
def info(model: Path | None) -> None:
    """Describe a model.

    The default is the one that ASRKIT_MODEL names, or else the bundled one.
    """
    from asrkit.model import Model
    from asrkit.output import print_lines

    facts = {"Folder": str(options.model_folder(model)), **Model.load(model).describe()}
    print_lines(f"{name + ':':17}{value}" for name, value in facts.items())
