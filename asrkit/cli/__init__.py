"""The `asrkit` command. A subcommand imports what it needs when it runs, so that `--help` is instant."""

import logging
import sys
from importlib import import_module
from typing import Any

import click

from asrkit._core.progress import log
from asrkit.errors import AsrkitError, UsageError

COMMANDS = (
    "decode",
    "align",
    "spot",
    "serve",
    "train",
    "fit",
    "adapt",
    "score",
    "lm",
    "crossval",
    "export",
    "check",
    "info",
    "plot",
)


class _Commands(click.Group):
    """Imports a subcommand when it is asked for, and turns its errors into messages and exit statuses."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"asrkit.cli.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        handler = logging.StreamHandler(sys.stderr)
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click then ends quietly.
        except UsageError as error:
            raise click.UsageError(str(error)) from None
        except AsrkitError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from None
        except MemoryError:
            raise click.ClickException("There is not enough memory for this input.") from None
        finally:
            log.removeHandler(handler)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="asrkit")
def main() -> None:
    """Speech recognition and forced alignment."""
