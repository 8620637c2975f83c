"""`asrkit decode`: transcribing recordings or live audio."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from asrkit._core.progress import log
from asrkit._core.signals import signals_end_input
from asrkit.cli import options
from asrkit.cli.expected import Expected, expected_options
from asrkit.cli.job import Job, Results, job_options
from asrkit.cli.live import is_live, live_rate, streamed

if TYPE_CHECKING:
    from asrkit.output.destination import OutputFolder


@click.command()
@job_options
@options.lm
@expected_options
@click.option("--phone-loop", is_flag=True, help="Recognise phones, with no word list.")
@options.input_file("--rescore", help="A larger ARPA language model with which to rescore the lattices.")
@click.option("--lattices", type=click.Path(), help="Also write each lattice into this folder, in HTK's SLF.")
@click.option(
    "--beam",
    type=click.FloatRange(1, 100),
    help="The width of the search. Narrower is faster and less accurate.  [default: the model's, from 10 to 13]",
)
@live_rate
@click.option("--partial", is_flag=True, help="With - and --format json, also write the words so far as they change.")
def decode(
    phone_loop: bool,
    rescore: Path | None,
    lattices: str | None,
    beam: float | None,
    rate: int | None,
    partial: bool,
    **given: Any,
) -> None:
    """Transcribe audio files or corpora.

    The input - is live audio on standard input. Ctrl-C ends it, and the transcript so far is kept.
    """
    from asrkit._core.storage.outputs import OutputGuard
    from asrkit.output import format_for
    from asrkit.output.destination import OutputFolder

    expected = Expected.taken_from(given)
    job = Job(**given)
    live = is_live(job, "--partial")
    options.only_if(not live, "to files and corpora", "--rescore")
    options.only_if((job.format or format_for(job.output)) == "json", "with --format json", "--partial")
    is_plain = not expected.grammar and not expected.hotwords
    options.only_if(is_plain, "without --grammar and --hotwords, which it would undo", "--rescore")
    with_words = "--lexicon", "--lm", "--grammar", "--hotwords", "--digits", "--rescore"
    options.only_if(not phone_loop, "without --phone-loop, which has no words", *with_words)
    job.check_encoding_applies(*expected.files, rescore)
    job.check_apart_from_output("--lattices", lattices)

    corpus = None if live else job.read_corpus()
    inputs = job.input_files(corpus, *expected.files, rescore)
    ids = [utterance.id for utterance in corpus or ()]
    folder = OutputFolder(lattices, ".slf", OutputGuard(inputs), ids) if lattices else None

    def results(signals: list[int]) -> Results:
        from asrkit.language import read_arpa
        from asrkit.search import Beams

        beams = beam and Beams.of_width(beam)
        recognizer = job.load_recognizer(beams=beams, phone_loop=phone_loop, **expected.settings(job.encoding))
        if corpus is None:
            yield from streamed(recognizer, rate, job.channel, signals, partial)
        else:
            larger = read_arpa(rescore, job.encoding) if rescore else None
            yield from corpus.problems
            yield from recognizer.transcribe_corpus(corpus, bool(lattices), larger)

    with ExitStack() as stack:
        signals = stack.enter_context(signals_end_input()) if live else []
        found = _saving_lattices(results(signals), folder) if folder else results(signals)
        sys.exit(job.write(_reporting_rejections(found), corpus, inputs, "text"))


def _reporting_rejections(results: Results) -> Results:
    """Most formats show a rejection only as no words, so say what was heard."""
    from asrkit.corpus import Problem

    for result in results:
        for phrase in () if isinstance(result, Problem) else result.phrases or [result]:
            if phrase.rejected:
                log.info(f"Rejected speech in {result.id} at {phrase.start:.1f} s, which sounds like: {phrase.heard}")
        yield result


def _saving_lattices(results: Results, folder: "OutputFolder") -> Results:
    from asrkit.corpus import Problem
    from asrkit.lattice.slf import write_slf

    for result in results:
        if not isinstance(result, Problem) and result.lattice:
            write_slf(result.lattice, folder.file_for(result.id), result.id)
        yield result
