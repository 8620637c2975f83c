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


@click.command()
@options.corpora
@options.model
@options.new_model
@click.option("--estimator", type=click.Choice(ESTIMATORS, False), default="ridge", show_default=True)
@click.option("--fuse", is_flag=True, help="Combine its scores with the GMM's.")
@click.option("--realign", type=click.IntRange(0), default=0, help="Times to align with it and fit again.")
@click.option("--features", type=click.Choice(FEATURES, False), help="What it sees of each frame.")
@click.option("--units", type=_COUNT, help="Random features, exemplars, or the width of the MLP.")
@click.option("--frames", type=_COUNT, help="The sample that a classifier or a softmax layer learns from.")
@click.option(
    "--passes", type=click.FloatRange(0, min_open=True), help="Over that sample, for a softmax layer or the MLP."
)
@click.option("--directions", type=_COUNT, help="Of ridge's or PLS's outputs, which the softmax layer takes.")
@click.option("--penalty", type=click.FloatRange(0), help="Of ridge. 0 is least squares.")
@click.option("--components", type=_COUNT, help="Of PLS, or the most Gaussians in a state.")
@options.encoding
@options.channel
@options.allow_pipes
@options.jobs
@options.scheduler
def fit(
    corpora: tuple[Path, ...], model: Path | None, output: Path, estimator: str, encoding: str,
    channel: int | None, allow_pipes: bool, jobs: int | None, scheduler: str | None, **settings: Any,
) -> None:  # fmt: skip
    """Fit another state-likelihood estimator on a model's alignments.

    The new model keeps the states, the lexicon, the language model and the speaker adaptation. Settings
    that are left out suit the amount of speech, or are chosen on held-out speakers.
    """
    from asrkit._core.parallel import workers
    from asrkit.corpus import read_inputs
    from asrkit.estimators.fit import check_saveable, fit
    from asrkit.model import Model

    check_saveable(estimator)
    with options.writing_model(output, options.model_folder(model)) as work, workers(jobs, scheduler):
        corpus = read_inputs(corpora, encoding=encoding, channel=channel, allow_pipes=allow_pipes)
        fit(corpus, Model.load(model), estimator, work=work, **settings).save(output)
