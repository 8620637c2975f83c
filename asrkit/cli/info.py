"""`asrkit info`"""

from pathlib import Path

import click

from asrkit.cli import options


@click.command()
@click.argument("model", required=False, type=options.EXISTING)
def info(model: Path | None) -> None:
    """Describe a model: by default the bundled one."""
    from asrkit.model import BUNDLED, Model
    from asrkit.output import print_lines

    facts = {"Folder": str(model or BUNDLED), **Model.load(model).describe()}
    print_lines(f"{name + ':':17}{value}" for name, value in facts.items())
