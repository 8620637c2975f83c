"""`asrkit lm`"""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import click

from asrkit.cli import options

COUNT = click.IntRange(1)
SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)


@click.command()
@click.argument("texts", metavar="TEXT...", nargs=-1, type=options.EXISTING_FILE)
@click.option("--output", "-o", type=options.NEW, help="The ARPA file to write; .gz and .xz compress it.")
@click.option("--order", type=COUNT, default=3, show_default=True, help="The longest n-grams.")
@click.option("--vocabulary-limit", type=COUNT, metavar="N", help="Keep the N commonest words.")
@click.option("--extra-words", type=options.EXISTING_FILE, help="Add the first word of each line.")
@click.option("--max-ngrams", type=COUNT, metavar="N", help="Prune to N n-grams.")
@click.option("--lm", "base", type=options.EXISTING_FILE, help="Start from this ARPA model, in place of TEXT.")
@click.option("--interpolate", "other", type=options.EXISTING_FILE, help="Mix in this ARPA model.")
@click.option("--weight", type=SHARE, default=0.5, show_default=True, help="The share of the mixed-in model.")
@click.option("--perplexity", "test", type=options.EXISTING_FILE, help="Print the perplexity on this text.")
@click.option("--language", default="en", show_default=True, metavar="CODE", help="For reading out numbers.")
@click.option("--verbatim", is_flag=True, help="Keep case and punctuation; a sentence is a line.")
@options.encoding
def lm(
    texts: tuple[Path, ...],
    output: Path | None,
    order: int,
    vocabulary_limit: int | None,
    extra_words: Path | None,
    max_ngrams: int | None,
    base: Path | None,
    other: Path | None,
    weight: float,
    test: Path | None,
    language: str,
    verbatim: bool,
    encoding: str,
) -> None:
    """Estimate an n-gram language model from text, or prune, mix or test one."""
    from asrkit._core.progress import log, progress
    from asrkit.language import estimate, interpolate, perplexity, prune, read_arpa, read_sentences, write_arpa
    from asrkit.text import read_lines

    if bool(texts) == bool(base):
        raise click.UsageError("Give either TEXT files or --lm.")
    if base and (vocabulary_limit or extra_words):
        raise click.UsageError("--vocabulary-limit and --extra-words need TEXT files, not --lm.")
    if not output and not test:
        raise click.UsageError("Give -o to write the model, or --perplexity to test it.")
    inputs = filter(None, [*texts, extra_words, base, other, test])
    if output and output.exists() and (output.is_dir() or any(map(output.samefile, inputs))):
        raise click.UsageError(f"{output} is a folder or one of the inputs; choose another output path.")

    def sentences_of(path: Path) -> Iterable[list[str]]:
        return progress(read_sentences(path, encoding, language, verbatim), path.name)

    if base:
        model = read_arpa(base, encoding)
    else:
        words = [line.split()[0] for _, line in read_lines(extra_words, encoding)] if extra_words else []
        sentences = chain.from_iterable(map(sentences_of, texts))
        model = estimate(sentences, order, vocabulary_limit, words, max_ngrams)
    if other:
        model = interpolate(model, read_arpa(other, encoding), weight)
    if max_ngrams:
        model = prune(model, max_ngrams)
    if output:
        write_arpa(model, output)
        log.info(f"Wrote {len(model.arc_words):,} n-grams of {len(model.words):,} words to {output}")
    if test:
        click.echo(perplexity(model, sentences_of(test)))
