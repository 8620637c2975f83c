"""`asrkit adapt`: adapting a model to new speech."""

from pathlib import Path

import click

from asrkit.cli import options


@click.command()
@options.corpora
@options.new_model
@options.model
@options.tiers
@options.encoding
@options.channel
@options.allow_pipes
@options.jobs
def adapt(
    corpora: tuple[Path, ...],
    output: Path,
    model: Path | None,
    tiers: list[str] | None,
    encoding: str,
    channel: int | None,
    allow_pipes: bool,
    jobs: int | None,
) -> None:
    """Adapt a model to a voice, a microphone or a domain, from a few minutes of transcribed speech."""
    from asrkit.corpus import read_inputs
    from asrkit.estimators.adapt import adapt
    from asrkit.model import Model

    with options.writing_model(output, options.model_folder(model)):
        corpus = read_inputs(corpora, encoding=encoding, channel=channel, allow_pipes=allow_pipes, tiers=tiers)
        adapt(Model.load(model), corpus, jobs=jobs).save(output)
