"""`asrkit spot`: keyword spotting."""

import sys
from contextlib import ExitStack
from typing import Any

import click

from asrkit._core.signals import signals_end_input
from asrkit.cli import options
from asrkit.cli.job import Job, Results, job_options
from asrkit.cli.live import is_live, live_rate, streamed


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
@live_rate
def spot(keywords: tuple[str, ...], false_alarms: float, rate: int | None, **given: Any) -> None:
    """Find keywords, and when they were said.

    The default format is JSON. The input - is live audio on standard input, and each keyword is then written as soon
    as it has been said.
    """
    job = Job(**given)
    live = is_live(job)
    job.check_encoding_applies()
    corpus = None if live else job.read_corpus()

    def results(signals: list[int]) -> Results:
        recognizer = job.load_recognizer()
        if corpus is None:
            yield from streamed(recognizer, rate, job.channel, signals, keywords=keywords, false_alarms=false_alarms)
        else:
            found = recognizer.spot_corpus(corpus, keywords, false_alarms)
            yield from corpus.problems
            yield from found

    with ExitStack() as stack:
        signals = stack.enter_context(signals_end_input()) if live else []
        sys.exit(job.write(results(signals), corpus, job.input_files(corpus), "json"))
