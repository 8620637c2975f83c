"""`asrkit spot`"""

import sys
from itertools import chain
from typing import Any

import click

from asrkit.cli.results import Listening, listening_options


@click.command()
@listening_options
@click.option("--keyword", "-k", "keywords", multiple=True, required=True, metavar="PHRASE", help="May be repeated.")
@click.option(
    "--false-alarms", type=click.FloatRange(0, min_open=True), default=1.0, show_default=True,
    help="How many an hour to bear for each keyword. More misses fewer.",
)  # fmt: skip
def spot(keywords: tuple[str, ...], false_alarms: float, **given: Any) -> None:
    """Find keywords, and when they were said. The usual format is JSON."""
    from asrkit._core.parallel import workers

    run = Listening(**given)
    corpus, recognizer = run.corpus(), run.recognizer()
    with workers(run.jobs, run.scheduler):
        results = chain(corpus.problems, recognizer.spot_corpus(corpus, keywords, false_alarms))
        sys.exit(run.write(results, run.protected(*corpus.files), "json"))
