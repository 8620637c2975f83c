"""`asrkit lm`: estimating, pruning, mixing and testing n-gram language models."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path

import click

from asrkit.cli import options
from asrkit.errors import AsrkitError

ARPA_SUFFIXES = (".arpa", ".txt", ".gz", ".xz")
COUNT = click.IntRange(1)
SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)


@click.command()
@click.argument("texts", metavar="TEXT...", nargs=-1, type=options.EXISTING_FILE)
@click.option(
    "--output", "-o", type=options.NEW, help="The ARPA file to write, or with --model a folder for the whole model."
)
@click.option("--order", type=COUNT, default=3, show_default=True, help="The length of the longest n-grams.")
@click.option("--vocabulary-limit", type=COUNT, metavar="N", help="Keep the N commonest words.")
@options.input_file("--extra-words", help="Add the first word of each line of this file to the vocabulary.")
@click.option("--max-ngrams", type=COUNT, metavar="N", help="Prune to N n-grams.")
@options.input_file("--lm", "base", help="Start from this ARPA model, in place of TEXT.")
@options.input_file("--interpolate", "other", help="Mix in this ARPA model.")
@click.option(
    "--model", "into", type=options.NEW, metavar="MODEL",
    help="Mix TEXT or --lm into the language model of this one: a folder, bundled, english or english-fast.",
)  # fmt: skip
@click.option("--weight", type=SHARE, help="The share of what is mixed in.  [default: 0.5; 0.2 with --model]")
@options.input_file("--perplexity", "test", help="Print the perplexity on this text.")
@click.option("--language", default="en", show_default=True, metavar="CODE", help="The language to read numbers in.")
@click.option("--verbatim", is_flag=True, help="Keep case and punctuation, and take each line as a sentence.")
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
    into: Path | None,
    weight: float | None,
    test: Path | None,
    language: str,
    verbatim: bool,
    encoding: str,
) -> None:
    """Estimate an n-gram language model from text, or prune, mix or test one."""
    from asrkit._core.progress import log, progress
    from asrkit._core.storage.outputs import check_output
    from asrkit.language import estimate, interpolate, perplexity, prune, read_arpa, read_sentences, write_arpa
    from asrkit.model import Model

    if bool(texts) == bool(base):
        raise click.UsageError("Give either TEXT files or --lm.")
    if not output and not test:
        raise click.UsageError("Give -o to write the model, or --perplexity to test it.")
    options.only_if(texts, "to TEXT files, and not to --lm", "--order", "--vocabulary-limit", "--extra-words")
    options.only_if(texts or test, "to TEXT files or the text of --perplexity", "--language", "--verbatim")
    options.only_if(not verbatim, "without --verbatim, which leaves numbers as they are", "--language")
    options.only_if(other or into, "with --interpolate or --model", "--weight")
    options.only_if(not other, "without --interpolate", "--model")
    inputs = [*texts, extra_words, base, other, test, into and options.model_folder(into)]
    writes_model = output and into and output.suffix.lower() not in ARPA_SUFFIXES
    if output and writes_model:
        options.check_model_output(output, *inputs)
    elif output:
        try:
            check_output(output, ARPA_SUFFIXES, "an ARPA model", inputs)
        except AsrkitError as error:
            raise click.UsageError(str(error)) from None

    def sentences_of(path: Path) -> Iterable[list[str]]:
        return progress(read_sentences(path, encoding, language, verbatim), path.name)

    if base:
        model = read_arpa(base, encoding)
    else:
        words = _first_words(extra_words, encoding) if extra_words else []
        sentences = chain.from_iterable(map(sentences_of, texts))
        model = estimate(sentences, order, vocabulary_limit, words, max_ngrams)
    if other:
        model = interpolate(model, read_arpa(other, encoding), weight or 0.5)
    if whole := into and Model.load(into):
        model = interpolate(whole.language_model, model, weight or 0.2)
    if max_ngrams:
        model = prune(model, max_ngrams)
    tested = perplexity(model, sentences_of(test)) if test else None  # If this fails, the old output must stay.
    if output:
        replace(whole, language_model=model).save(output) if whole and writes_model else write_arpa(model, output)
        log.info(f"Wrote {len(model.arc_words):,} n-grams of {len(model.words):,} words to {output}")
    if test:
        click.echo(tested)


def _first_words(path: Path, encoding: str) -> list[str]:
    from asrkit.text.files import numbered_lines, read_text, require_plain_text

    text = require_plain_text(read_text(path, encoding), path, "one word a line")
    return [line.split()[0] for _, line in numbered_lines(text)]
