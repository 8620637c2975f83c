"""`asrkit align`"""

import sys
from itertools import chain
from pathlib import Path
from typing import Any

import click

from asrkit._core.progress import log
from asrkit.cli import options
from asrkit.cli.results import Listening, listening_options


@click.command()
@listening_options
@click.option("--text", type=options.EXISTING_FILE, help="For one audio file: its .txt, .lab or .TextGrid.")
@click.option("--phones", is_flag=True, help="In CTM, list phones in place of words.")
@click.option("--report", type=options.NEW_FILE, help="Also write an HTML page that plays the doubtful stretches.")
def align(text: Path | None, phones: bool, report: Path | None, **given: Any) -> None:
    """Find the times of words and phones, in a corpus or in one file with --text. The usual format is JSON."""
    run = Listening(**given)
    if text and run.several:
        raise click.UsageError("--text goes with one audio file")
    if report and run.output and report.resolve() == Path(run.output).resolve():
        raise click.UsageError("--report and -o name the same file")
    from asrkit._core.parallel import workers
    from asrkit.output import refuse_overwrite
    from asrkit.output.doubts import Doubts
    from asrkit.output.report import write_report

    corpus = run.corpus(transcripts=True, text=text)
    protected, doubts = run.protected(*corpus.files), Doubts(corpus)
    refuse_overwrite(report, protected)
    recognizer = run.recognizer()
    with workers(run.jobs, run.scheduler):
        results = doubts.noting(chain(corpus.problems, recognizer.align_corpus(corpus)))
        status = run.write(results, protected, "json", phones)
    for line in doubts.summary():
        log.info(line)
    if report:
        write_report(doubts, report)
    sys.exit(status)
