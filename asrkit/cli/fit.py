"""`asrkit fit`"""

from pathlib import Path
from typing import Any

import click

from asrkit.cli import options

ESTIMATORS = (
    "ridge", "pls", "mlp", "gmm-spherical", "gmm-diagonal", "gmm-full", "gmm-tied",
    "lda", "logistic", "lasso", "elastic-net", "svm", "svm-rbf", "knn", "tree",
)  # fmt: skip
FEATURES = ("spliced", "discriminants", "random", "exemplars")
_COUNT = click.IntRange(1)


def _parse_layers(context: click.Context, parameter: click.Parameter, text: str | None) -> list[int] | None:
    return None if text is None else [click.INT(each, parameter, context) for each in text.split(",")]


@click.command()
@options.corpora
@options.model
@options.new_model
@click.option("--estimator", type=click.Choice(ESTIMATORS, False), default="ridge", show_default=True)
@click.option(
    "--encoder", metavar="NAME",
    help="Fit on a pretrained encoder: a model on the Hugging Face hub, such as openai/whisper-tiny, "
    "a folder with one, or an ONNX file.",
)  # fmt: skip
@click.option("--layers", metavar="N,N", callback=_parse_layers, help="The encoder's layers to use, counted from 1.")
@click.option("--states", type=_COUNT, help="The most tied states at the encoder's frame rate.")
@click.option("--states-per-phone", type=click.IntRange(1, 3), help="At that frame rate. Fewer suit fast speech.")
@click.option("--copies/--no-copies", default=True, help="Also learn from altered copies of the speech.")
@click.option(
    "--generated-words/--no-generated-words", default=True,
    help="With an encoder and no lexicon, also recognise words that are spelled like those of the transcripts.",
)  # fmt: skip
@click.option("--fuse", is_flag=True, help="Combine its scores with the GMM's.")
@click.option("--realign", type=click.IntRange(0), default=0, help="Times to align with it and fit again.")
@click.option("--features", type=click.Choice(FEATURES, False), help="What it sees of each frame of MFCCs.")
@click.option("--units", type=_COUNT, help="The number of random features, exemplars or hidden units.")
@click.option("--frames", type=_COUNT, help="How many frames a classifier or a softmax layer learns from.")
@click.option(
    "--passes", type=click.FloatRange(0, min_open=True), help="How often a softmax layer or the MLP sees each frame."
)
@click.option("--directions", type=_COUNT, help="How many directions of ridge's or PLS's outputs are kept.")
@click.option("--penalty", type=click.FloatRange(0), help="The penalty of ridge. 0 gives least squares.")
@click.option("--components", type=_COUNT, help="The components of PLS, or the most Gaussians in a state.")
@options.tiers
@options.encoding
@options.channel
@options.allow_pipes
@options.jobs
@options.scheduler
def fit(
    corpora: tuple[Path, ...], model: Path | None, output: Path, estimator: str, tiers: list[str] | None, encoding: str,
    channel: int | None, allow_pipes: bool, jobs: int | None, scheduler: str | None, **settings: Any,
) -> None:  # fmt: skip
    """Fit another state-likelihood estimator on a model's alignments.

    The new model keeps the lexicon and the language model. With --encoder it gets states that suit the encoder's
    frames, and the same command resumes an interrupted run. Settings that are left out suit the amount of speech,
    or are chosen on held-out speakers.
    """
    from asrkit._core.parallel import workers
    from asrkit.corpus import read_inputs
    from asrkit.estimators.fit import fit
    from asrkit.model import Model

    with options.writing_model(output, options.model_folder(model)) as work, workers(jobs, scheduler):
        corpus = read_inputs(corpora, encoding=encoding, channel=channel, allow_pipes=allow_pipes, tiers=tiers)
        fit(corpus, Model.load(model), estimator, work=work, **settings).save(output)
