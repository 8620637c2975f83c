"""`asrkit train`"""

from pathlib import Path
from typing import Any

import click

from asrkit.cli import options


@click.command()
@options.corpora
@options.new_model
@options.lexicon
@options.spelling
@options.tiers
@options.lm
@click.option(
    "--until",
    type=click.Choice(["mono", "tri", "lda", "sat", "mmi"]),
    help="Stop after this stage.  [default: mmi, or sat with --encoder]",
)
@options.language
@click.option("--states", type=click.IntRange(1), help="At most this many.  [default: by the amount of speech]")
@click.option("--gaussians", type=click.IntRange(1), help="At most this many.  [default: by the amount of speech]")
@click.option("--states-per-phone", type=click.IntRange(1, 3), help="Fewer suit fast speech.  [default: 3]")
@click.option("--viterbi", is_flag=True, help="Train on best paths in place of Baum-Welch's soft counts.")
@click.option(
    "--encoder", metavar="NAME",
    help="Then fit ridge on a pretrained encoder: a model on the Hugging Face hub, such as openai/whisper-tiny, "
    "a folder with one, or an ONNX file.",
)  # fmt: skip
@options.encoding
@options.channel
@options.allow_pipes
@options.jobs
@options.scheduler
def train(
    corpora: tuple[Path, ...], output: Path, lexicon: Path | None, spelling: Path | None, tiers: list[str] | None,
    lm: Path | None, encoding: str, channel: int | None, allow_pipes: bool, jobs: int | None, scheduler: str | None,
    **settings: Any,
) -> None:  # fmt: skip
    """Train a model on transcribed speech.

    Without --lexicon or --spelling each letter is a phone, and without --lm the transcripts make one.
    If training is interrupted, the same command resumes it.
    """
    from asrkit._core.parallel import workers
    from asrkit.corpus import read_inputs
    from asrkit.estimators.train import train
    from asrkit.language import read_arpa
    from asrkit.language.g2p.spelling_table import read_spelling_table
    from asrkit.lexicon import read_lexicon

    options.only_if(not lexicon, "in place of --lexicon, and not beside it", "--spelling")
    with options.writing_model(output) as work, workers(jobs, scheduler):
        corpus = read_inputs(corpora, encoding=encoding, channel=channel, allow_pipes=allow_pipes, tiers=tiers)
        words = read_spelling_table(spelling, encoding) if spelling else lexicon and read_lexicon(lexicon, encoding)
        train(corpus, words, lm and read_arpa(lm, encoding), work=work, **settings).save(output)
