"""`asrkit align`"""

from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import click

from asrkit.cli import options
from asrkit.cli.results import Listening, listening_options
from asrkit.progress import log


@click.command()
@listening_options
@click.option("--text", type=options.EXISTING_FILE, help="For one audio file: its .txt, .lab or .TextGrid.")
@click.option("--phones", is_flag=True, help="In CTM, list phones in place of words.")
@click.option("--report", type=options.NEW, help="Also write an HTML page that ranks and plays the doubtful stretches.")
def align(text: Path | None, phones: bool, report: Path | None, **given: Any) -> None:
    """Find the times of words and phones, in a corpus or in one file with --text. The usual format is JSON."""
    run = Listening(**given)
    if text and (len(run.inputs) > 1 or run.inputs[0].is_dir()):
        raise click.UsageError("--text goes with one audio file")
    from asrkit.corpus.folder import read_transcript, transcript_beside
    from asrkit.output import refuse_overwrite
    from asrkit.output.doubts import Doubts

    corpus = run.corpus(transcripts=True)
    named = set(run.inputs)
    texts = {each.id: path for each in corpus if each.path in named and (path := text or transcript_beside(each.path))}
    utterances = []
    for each in corpus:
        utterances += read_transcript(each, texts[each.id], given["encoding"]) if each.id in texts else [each]
    corpus = replace(corpus, utterances=utterances)
    protected, doubts = run.protected(corpus, *texts.values()), Doubts(corpus)
    refuse_overwrite(report, protected)
    if report and given["output"] and report.resolve() == given["output"].resolve():
        raise click.UsageError("--report and -o name the same file")
    recognizer = run.recognizer()
    with run.workers():
        results = doubts.noting(chain(corpus.problems, recognizer.align_corpus(corpus)))
        run.write(run.succeeded(results), protected, "json", phones)
    for line in doubts.summary():
        log.info(line)
    if report:
        from asrkit.output.report import write_report

        write_report(doubts, report)
    run.exit()
