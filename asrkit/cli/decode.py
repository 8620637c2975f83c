"""`asrkit decode`"""

import sys
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from asrkit.cli import options
from asrkit.cli.live import streamed
from asrkit.cli.results import Listening, listening_options

if TYPE_CHECKING:
    from asrkit.corpus import Problem
    from asrkit.transcript import Transcript

Results = Iterable["Transcript | Problem"]


@click.command()
@listening_options
@click.option("--grammar", type=options.EXISTING_FILE, help="JSGF, or a phrase a line. Only these are recognised.")
@click.option("--no-reject", is_flag=True, help="Always take the grammar's closest phrase.")
@click.option("--rescore", type=options.EXISTING_FILE, help="A larger ARPA model, to apply to the lattices.")
@click.option("--lattices", type=options.NEW, help="Also write each lattice into this folder, as HTK SLF.")
@click.option(
    "--beam",
    type=click.FloatRange(1, 100),
    help="Narrower is faster and less accurate.  [default: 11.5; 13 after `fit` without --fuse]",
)
@click.option("--rate", type=click.IntRange(1000), default=16000, help="Of raw 16-bit samples on standard input.")
@click.option("--partial", is_flag=True, help="With - and JSON: also write partial results.")
def decode(
    grammar: Path | None,
    no_reject: bool,
    rescore: Path | None,
    lattices: Path | None,
    beam: float | None,
    rate: int,
    partial: bool,
    **given: Any,
) -> None:
    """Transcribe audio files or corpora. `-` streams from standard input."""
    run = Listening(**given)
    streaming = Path("-") in run.inputs
    if streaming and (len(run.inputs) > 1 or rescore):
        raise click.UsageError("- cannot be combined with other inputs, or with --rescore")
    if grammar and rescore:
        raise click.UsageError("--rescore applies to a language model, not to a --grammar")
    from asrkit._core.parallel import workers
    from asrkit.language import read_arpa, read_grammar
    from asrkit.search import Beams

    corpus = None if streaming else run.corpus()
    phrases = grammar and read_grammar(grammar, run.encoding)
    recognizer = run.recognizer(grammar=phrases, reject=not no_reject, beams=beam and Beams.of_width(beam))
    protected = run.protected(*(corpus.files if corpus else ()), grammar, rescore)
    with workers(run.jobs, run.scheduler):
        if corpus is None:
            results = streamed(recognizer, rate, run.channel, partial)
        else:
            larger = read_arpa(rescore, run.encoding) if rescore else None
            results = chain(corpus.problems, recognizer.transcribe_corpus(corpus, bool(lattices), larger))
        sys.exit(run.write(_saving_lattices(results, lattices) if lattices else results, protected, "text"))


def _saving_lattices(results: Results, path: Path) -> Results:
    from asrkit.corpus import Problem
    from asrkit.lattice.slf import write_slf
    from asrkit.output.destination import OutputFolder

    folder = OutputFolder(path, ".slf", ())
    for result in results:
        if not isinstance(result, Problem) and result.lattice:
            write_slf(result.lattice, folder.file_for(result.id), result.id)
        yield result
