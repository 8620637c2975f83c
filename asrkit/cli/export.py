"""`asrkit export`: writing features and alignments for other toolkits."""

from pathlib import Path

import click

from asrkit.cli import options


@click.command()
@options.corpora
@options.model
@click.option("--output", "-o", type=options.NEW_FILE, required=True, help="The .npz file to write.")
@options.encoding
@options.channel
@options.allow_pipes
@options.jobs
def export(
    corpora: tuple[Path, ...], model: Path | None, output: Path, encoding: str, channel: int | None,
    allow_pipes: bool, jobs: int | None,
) -> None:  # fmt: skip
    """Write features, alignments and state priors, to train a scorer elsewhere.

    The file holds features/ID and states/ID for each utterance, and log_priors, state_phones, state_positions and
    frame_seconds.
    """
    from asrkit._core.storage.outputs import check_output
    from asrkit.corpus import read_inputs
    from asrkit.estimators.export import export_alignments
    from asrkit.estimators.preparation import aligned_speech
    from asrkit.model import Model

    corpus = read_inputs(corpora, encoding=encoding, channel=channel, allow_pipes=allow_pipes)
    check_output(output, (".npz",), "a NumPy archive", [options.model_folder(model), *corpus.files])
    loaded = Model.load(model)
    encoder = loaded.front_end if loaded.aligner else None
    with aligned_speech(corpus, loaded, encoder=encoder, hold_out=False, copies=False, jobs=jobs) as speech:
        export_alignments(speech, output)
