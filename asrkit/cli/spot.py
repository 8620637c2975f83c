"""`asrkit spot`: keyword spotting."""

import sys
from typing import Any

import click

from asrkit.cli import options
from asrkit.cli.job import Job, Results, job_options


@click.command()
@job_options
@options.lm
@click.option(
    "--keyword", "-k", "keywords", multiple=True, required=True, metavar="PHRASE",
    help="A word or a phrase to find. Repeat the option for more.",
)  # fmt: skip
@click.option(
    "--false-alarms", type=click.FloatRange(0, min_open=True), default=1.0, show_default=True,
    help="The false alarms to accept in an hour, for each keyword. With more, fewer keywords are missed.",
)  # fmt: skip
def spot(keywords: tuple[str, ...], false_alarms: float, **given: Any) -> None:
    """Find keywords, and when they were said.

    The default format is JSON.
    """
    job = Job(**given)
    job.check_encoding_applies()
    corpus = job.read_corpus()

    def results() -> Results:
        found = job.load_recognizer().spot_corpus(corpus, keywords, false_alarms)
        yield from corpus.problems
        yield from found

    sys.exit(job.write(results(), corpus, job.input_files(corpus), "json"))
