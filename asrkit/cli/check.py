"""The command `asrkit check`, which finds the problems of a corpus before training does."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from asrkit._core.progress import log
from asrkit.cli import options

if TYPE_CHECKING:
    from asrkit.alignment.dictionary import Dictionary


@click.command()
@click.argument("corpus", nargs=-1, required=True, type=options.EXISTING)
@options.model
@options.lexicon
@options.spelling
@click.option("--all-words", is_flag=True, help="List every unknown word, not only the 50 commonest.")
@click.option("--unknown", type=options.NEW_FILE, help="Write the unknown words with guesses, as a lexicon to edit.")
@click.option("--overwrite", is_flag=True, help="Replace the file that --unknown names.")
@options.tiers
@options.encoding
@options.channel
@options.allow_pipes
@options.jobs
def check(
    corpus: tuple[Path, ...], model: Path | None, lexicon: Path | None, spelling: Path | None, all_words: bool,
    unknown: Path | None, overwrite: bool, encoding: str, jobs: int | None, **reading: Any,
) -> None:  # fmt: skip
    """Describe a corpus and list its problems.

    The exit status is 1 if there are any. Unknown words are listed, but are not problems. They are those that
    --lexicon and --spelling lack and, with --model or --unknown, that the model lacks too.
    """
    if all_words and not any((lexicon, spelling, model, unknown)):
        raise click.UsageError("--all-words lists the words that a lexicon lacks, so it needs --lexicon or --model.")
    options.only_if(unknown, "with --unknown", "--overwrite")
    from asrkit._core.parallel import workers
    from asrkit.corpus import read_inputs
    from asrkit.corpus.survey import survey
    from asrkit.language.g2p.spelling_table import read_spelling_table
    from asrkit.lexicon import read_lexicon
    from asrkit.output import print_lines

    with workers(jobs):
        utterances = read_inputs(corpus, encoding=encoding, **reading)
        if unknown:
            _check_destination(unknown, overwrite, [*utterances.files, lexicon, spelling, options.model_folder(model)])
        words = read_lexicon(lexicon, encoding) if lexicon else None
        table = read_spelling_table(spelling, encoding) if spelling else None
        if model or unknown:
            from asrkit.alignment.dictionary import Dictionary
            from asrkit.model import Model

            dictionary = Dictionary.of(Model.load(model), words, table)
            found = survey(utterances, dictionary, dictionary.model.language)
        else:
            options.only_if(not lexicon, "in place of --lexicon, unless --model is given", "--spelling")
            found = survey(utterances, table, None) if table else survey(utterances, words)
    print_lines(found.lines(None if all_words else 50))
    if unknown:
        _write_guesses([word for word, _ in found.unknown_words.most_common()], dictionary, unknown)
    if found.problems:
        raise SystemExit(1)


def _check_destination(path: Path, overwrite: bool, inputs: list[Path | None]) -> None:
    from asrkit._core.storage.outputs import OutputGuard
    from asrkit._core.storage.suffixes import require_suffix

    OutputGuard(inputs, overwrite).check(path, is_for_editing=True)
    require_suffix(path, (".dict", ".txt", ".tsv"), "a lexicon")


def _write_guesses(words: list[str], dictionary: "Dictionary", path: Path) -> None:
    """Write a line for each word. One that has no guess is a comment, so that the file can be used as it is."""
    from asrkit.output.destination import open_output, write_text

    guesses = {word: " ".join(dictionary.guess(word)) for word in words}
    with open_output(path) as file:
        write_text(file, "".join(f"{word}\t{said}\n" if said else f"# {word}\n" for word, said in guesses.items()))
    log.info(f"Wrote {len(words):,} unknown words to {path}")
