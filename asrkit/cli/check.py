"""The command `asrkit check`, which finds the problems of a corpus before training does."""

from pathlib import Path

import click

from asrkit.cli import options


@click.command()
@click.argument("corpus", nargs=-1, required=True, type=options.EXISTING)
@options.lexicon
@click.option("--all-words", is_flag=True, help="List every unknown word, not only the 50 commonest.")
@options.encoding
@options.channel
@options.allow_pipes
@options.jobs
def check(
    corpus: tuple[Path, ...],
    lexicon: Path | None,
    all_words: bool,
    encoding: str,
    channel: int | None,
    allow_pipes: bool,
    jobs: int | None,
) -> None:
    """Describe a corpus and list its problems.

    The exit status is 1 if there are any. Unknown words are listed, but are not problems.
    """
    if all_words and not lexicon:
        raise click.UsageError("--all-words lists the words that a lexicon lacks, so it needs --lexicon.")
    from asrkit._core.parallel import workers
    from asrkit.corpus import read_inputs
    from asrkit.corpus.survey import survey
    from asrkit.lexicon import read_lexicon
    from asrkit.output import print_lines

    pronunciations = read_lexicon(lexicon, encoding) if lexicon else None
    with workers(jobs):
        found = survey(read_inputs(corpus, encoding=encoding, channel=channel, allow_pipes=allow_pipes), pronunciations)
    print_lines(found.lines(None if all_words else 50))
    if found.problems:
        raise SystemExit(1)
