"""`asrkit decode`: transcribing recordings or live audio."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from asrkit._core.signals import signals_end_input
from asrkit.cli import options
from asrkit.cli.job import Job, Results, job_options
from asrkit.cli.live import streamed
from asrkit.errors import AsrkitError, UsageError

if TYPE_CHECKING:
    from asrkit.output.destination import OutputFolder


@click.command()
@job_options
@options.lm
@options.input_file("--grammar", help="Recognise only these phrases: a JSGF grammar, or a phrase on each line.")
@click.option("--no-reject", is_flag=True, help="Take the grammar's closest phrase even for speech outside it.")
@click.option("--phone-loop", is_flag=True, help="Recognise phones, with no word list.")
@options.input_file("--rescore", help="A larger ARPA language model with which to rescore the lattices.")
@click.option("--lattices", type=click.Path(), help="Also write each lattice into this folder, in HTK's SLF.")
@click.option(
    "--beam",
    type=click.FloatRange(1, 100),
    help="The width of the search. Narrower is faster and less accurate.  "
    "[default: 11.5; 13 after `fit` without --fuse]",
)
@click.option(
    "--rate",
    type=click.IntRange(1000),
    help="The sample rate of raw 16-bit samples on standard input.  [default: 16000]",
)
@click.option("--partial", is_flag=True, help="With - and --format json, also write the words so far as they change.")
def decode(
    grammar: Path | None,
    no_reject: bool,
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

    job = Job(**given)
    live = Path("-") in job.inputs
    if live and len(job.inputs) > 1:
        raise click.UsageError("Standard input (-) cannot be combined with other inputs.")
    options.only_if(live, "to standard input (-)", "--rate", "--partial")
    options.only_if(not live, "to files and corpora", "--rescore", "--scheduler", "--allow-pipes")
    options.only_if((job.format or format_for(job.output)) == "json", "with --format json", "--partial")
    options.only_if(grammar, "with --grammar", "--no-reject")
    options.only_if(not grammar, "without --grammar, which takes the language model's place", "--rescore")
    options.only_if(not no_reject, "without --no-reject, since with a grammar it serves only to reject", "--lm")
    with_words = "--lexicon", "--lm", "--grammar", "--rescore"
    options.only_if(not phone_loop, "without --phone-loop, which has no words", *with_words)
    job.check_encoding_applies(grammar, rescore)
    job.check_apart_from_output("--lattices", lattices)

    corpus = None if live else job.read_corpus()
    inputs = job.input_files(corpus, grammar, rescore)
    ids = [utterance.id for utterance in corpus or ()]
    folder = OutputFolder(lattices, ".slf", OutputGuard(inputs), ids) if lattices else None

    def results(signals: list[int]) -> Results:
        from asrkit.language import read_arpa, read_grammar
        from asrkit.search import Beams

        phrases = grammar and read_grammar(grammar, job.encoding)
        beams = beam and Beams.of_width(beam)
        recognizer = job.load_recognizer(grammar=phrases, reject=not no_reject, beams=beams, phone_loop=phone_loop)
        if corpus is None:
            yield from _until_input_fails(streamed(recognizer, rate, job.channel, partial), signals)
        else:
            larger = read_arpa(rescore, job.encoding) if rescore else None
            yield from corpus.problems
            yield from recognizer.transcribe_corpus(corpus, bool(lattices), larger)

    with ExitStack() as stack:
        signals = stack.enter_context(signals_end_input()) if live else []
        found = _saving_lattices(results(signals), folder) if folder else results(signals)
        sys.exit(job.write(found, corpus, inputs, "text"))


def _until_input_fails(results: Results, signals: list[int]) -> Results:
    """Turn an error of live input into a problem, so that what was said before it is still saved."""
    from asrkit.corpus import Problem

    try:
        yield from results
    except UsageError:
        raise
    except (AsrkitError, OSError) as error:
        if not signals:  # A signal cuts the input off on purpose.
            yield Problem("stdin", str(error))


def _saving_lattices(results: Results, folder: "OutputFolder") -> Results:
    from asrkit.corpus import Problem
    from asrkit.lattice.slf import write_slf

    for result in results:
        if not isinstance(result, Problem) and result.lattice:
            write_slf(result.lattice, folder.file_for(result.id), result.id)
        yield result
