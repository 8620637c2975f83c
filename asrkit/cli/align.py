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
@options.tiers
@options.spelling
@options.phone_map
@options.language
@click.option("--phones", is_flag=True, help="In CTM or CSV, list phones in place of words.")
@click.option("--pronunciation", is_flag=True, help="Score how each phone and word is pronounced, from 0 to 1.")
@click.option("--doubts", "doubts_tier", is_flag=True, help="In TextGrids or ELAN, add a tier of doubtful stretches.")
@click.option("--report", type=options.NEW_FILE, help="Also write an HTML page that plays the doubtful stretches.")
def align(
    text: Path | None, tiers: list[str] | None, spelling: Path | None, phone_map: Path | None, language: str | None,
    phones: bool, pronunciation: bool, doubts_tier: bool, report: Path | None, **given: Any,
) -> None:  # fmt: skip
    """Find the times of words and phones.

    The input is a corpus, or audio files with their texts. The default format is JSON.
    The entries of --lexicon go first, and other words keep the model's. IPA is mapped to the model's nearest phones.
    """
    from asrkit._core.storage.outputs import check_output
    from asrkit.output import format_for
    from asrkit.output.doubts import Doubts
    from asrkit.output.report import REPORT_SUFFIXES, write_report

    job = Job(**given)
    options.only_if(not job.has_several_inputs, "to one audio file", "--text")
    options.only_if(job.lexicon or spelling, "with --lexicon or --spelling", "--phone-map")
    shows_scores = report or (job.format or format_for(job.output, "json")) in ("json", "csv")
    options.only_if(shows_scores, "to the formats json and csv, and to --report", "--pronunciation")
    job.check_apart_from_output("--report", report)
    corpus = job.read_corpus(transcripts=True, text=text, tiers=tiers)
    inputs, doubts = job.input_files(corpus, text, spelling, phone_map), Doubts(corpus)
    if report:
        check_output(report, REPORT_SUFFIXES, "an HTML page", inputs)

    def results() -> Results:
        recognizer = job.load_recognizer(spelling=spelling, phone_map=phone_map, language=language)
        yield from corpus.problems
        yield from recognizer.align_corpus(corpus, pronunciation)

    status = job.write(doubts.noting(results()), corpus, inputs, "json", phones=phones, doubts=doubts_tier)
    for line in doubts.summary():
        log.info(line)
    if report and (doubts.aligned or not report.exists()):
        write_report(doubts, report)
    sys.exit(status)
