"""`asrkit align`: forced alignment of recordings with their texts."""

import sys
from pathlib import Path
from typing import Any

import click

from asrkit._core.progress import log
from asrkit.cli import options
from asrkit.cli.job import Job, Results, job_options


@click.command()
@job_options
@options.input_file("--text", help="The text of one audio file.  [default: the file of the same name beside it]")
@click.option("--phones", is_flag=True, help="In CTM or CSV, list phones in place of words.")
@click.option("--report", type=options.NEW_FILE, help="Also write an HTML page that plays the doubtful stretches.")
def align(text: Path | None, phones: bool, report: Path | None, **given: Any) -> None:
    """Find the times of words and phones.

    The input is a corpus, or audio files with their texts. The default format is JSON.
    """
    from asrkit._core.storage.outputs import check_output
    from asrkit.output.doubts import Doubts
    from asrkit.output.report import REPORT_SUFFIXES, write_report

    job = Job(**given)
    options.only_if(not job.has_several_inputs, "to one audio file", "--text")
    job.check_apart_from_output("--report", report)
    corpus = job.read_corpus(transcripts=True, text=text)
    inputs, doubts = job.input_files(corpus, text), Doubts(corpus)
    if report:
        check_output(report, REPORT_SUFFIXES, "an HTML page", inputs)

    def results() -> Results:
        recognizer = job.load_recognizer()
        yield from corpus.problems
        yield from recognizer.align_corpus(corpus)

    status = job.write(doubts.noting(results()), corpus, inputs, "json", phones)
    for line in doubts.summary():
        log.info(line)
    if report and (doubts.aligned or not report.exists()):
        write_report(doubts, report)
    sys.exit(status)
