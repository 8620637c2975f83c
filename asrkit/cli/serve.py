"""`asrkit serve`: speech to text for Home Assistant and other clients of the Wyoming protocol."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from asrkit.cli import options
from asrkit.cli.expected import Expected, expected_options
from asrkit.errors import AsrkitError


@click.command()
@click.option(
    "--host", default="127.0.0.1", show_default=True,
    help="The address to listen on. With 0.0.0.0, anyone who can reach this machine can use the server.",
)  # fmt: skip
@click.option("--port", type=click.IntRange(0, 65535), default=10300, show_default=True, help="With 0, any free port.")
@options.model
@options.lexicon
@options.lm
@expected_options
@click.option("--language", metavar="CODE", help="The language to announce, such as it.  [default: the model's]")
@click.option(
    "--max-connections", type=click.IntRange(1), default=100, show_default=True, help="Any more are turned away."
)
@click.option(
    "--max-seconds", type=click.FloatRange(1, 600), default=60, show_default=True, help="The longest utterance."
)
@options.encoding
@options.jobs
def serve(
    host: str,
    port: int,
    model: Path | None,
    lexicon: Path | None,
    lm: Path | None,
    language: str | None,
    max_connections: int,
    max_seconds: float,
    encoding: str,
    jobs: int | None,
    **given: Any,
) -> None:
    """Serve speech to text over the Wyoming protocol, as Home Assistant uses it.

    Ctrl-C stops the server.
    """
    expected = Expected.taken_from(given)
    if not host.strip():  # The system would take that for every address.
        raise click.UsageError("The address after --host is empty.")
    if not find_spec("wyoming"):
        raise AsrkitError("The server needs the wyoming package. Install it with: pip install 'asrkit[serve]'")

    from asrkit.language import read_arpa
    from asrkit.recognition.recognizer import load
    from asrkit.server import Limits, Server

    language_model = read_arpa(lm, encoding) if lm else None
    recognizer = load(model, lexicon=lexicon, lm=language_model, encoding=encoding, **expected.settings(encoding))
    if not (language := language or recognizer.model.language):
        raise click.UsageError("Clients ask which language is served, and this model does not say. Give --language.")
    name = options.model_folder(model).resolve().name
    Server(recognizer, name, language, Limits(max_connections, max_seconds)).run(host, port, jobs or os.cpu_count())
