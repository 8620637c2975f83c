"""The command `asrkit score`, which measures error rates and compares two systems."""

from collections.abc import Iterator
from pathlib import Path

import click

from asrkit.cli import options
from asrkit.errors import AsrkitError


@click.command()
@click.argument("reference", type=options.EXISTING)
@click.argument("hypotheses", type=options.EXISTING)
@click.argument("others", type=options.EXISTING, required=False, metavar="[OTHER_HYPOTHESES]")
@click.option("--utterances", is_flag=True, help="List each utterance's words and errors.")
@click.option("--errors", is_flag=True, help="Show each utterance's errors side by side.")
@click.option(
    "--ids/--no-ids",
    default=None,
    help="Lines start with an id, even if it looks like a word; or compare the two sides as wholes, as for plain text.",
)
@click.option("--boundaries", is_flag=True, help="Measure the times of two sets of alignments, and not their words.")
@click.option("--json", "as_json", is_flag=True, help="Print the rates and counts, also of each utterance, as JSON.")
@options.encoding
def score(
    reference: Path, hypotheses: Path, others: Path | None, utterances: bool, errors: bool, ids: bool | None,
    boundaries: bool, as_json: bool, encoding: str,
) -> None:  # fmt: skip
    """Measure word and character error rates, or compare two systems.

    Each side is a corpus, or a file of Kaldi text, TRN, CTM, STM, JSON Lines, subtitles or a TextGrid.
    Letter case and punctuation around words do not count.

    Given two sets of hypotheses, A and B, it also prints B's rate less A's, with a paired interval and p-value.

    With --boundaries, each side is a TextGrid, an ELAN document, a CTM file or JSON, or a folder of those.
    """
    options.only_if(not boundaries, "to error rates, and not with --boundaries", "--errors", "--ids", "--utterances")
    options.only_if(not as_json, "without --json, which always has each utterance", "--utterances")
    if boundaries and others:
        raise click.UsageError("--boundaries takes one set of hypotheses.")
    if boundaries:
        _score_boundaries(reference, hypotheses, as_json, encoding)
        return
    import json

    from asrkit.corpus.references import read_both_sides
    from asrkit.evaluation import Comparison, error_rate
    from asrkit.evaluation.view import counts_table
    from asrkit.output import print_lines

    paths = {"A ": hypotheses, "B ": others} if others else {"": hypotheses}
    texts = {label: read_both_sides(reference, path, encoding, ids) for label, path in paths.items()}
    if others and texts["A "][0].keys() != texts["B "][0].keys():
        raise AsrkitError("One of A and B is by utterance, and the other by recording. Give both in the same format.")
    for label, (said, heard) in texts.items() if errors else ():
        print_lines(_side_by_side(label, said, heard))
    rates = {
        name: {label: error_rate(*pair, characters=name == "cer") for label, pair in texts.items()}
        for name in ("wer", "cer")
    }
    results = {name: Comparison.of(*each.values()) if others else each[""] for name, each in rates.items()}
    if as_json:
        print_lines([json.dumps({name: result.figures() for name, result in results.items()})])
        return
    if utterances:
        print_lines([*counts_table({label.replace(" ", ":"): rate for label, rate in rates["wer"].items()}), ""])
    for name, result in results.items():
        print_lines(f"{label}{name.upper()} {rate}" for label, rate in rates[name].items())
        if others:
            print_lines([f"B-A {name.upper()} {result}"])


def _side_by_side(label: str, said: dict[str, str], heard: dict[str, str]) -> Iterator[str]:
    from asrkit.evaluation import align_words, scored_words
    from asrkit.evaluation.view import side_by_side

    for key, text in said.items():
        if view := list(side_by_side(align_words(scored_words(text), scored_words(heard.get(key, ""))))):
            yield from [label + key, *view, ""]


def _score_boundaries(reference: Path, hypotheses: Path, as_json: bool, encoding: str) -> None:
    import json

    from asrkit.corpus.alignments import compare_alignments
    from asrkit.output import print_lines

    levels = compare_alignments(reference, hypotheses, encoding)
    if as_json:
        print_lines([json.dumps({level: errors.figures() for level, errors in levels.items()})])
    else:
        print_lines(f"{level}: {errors}" for level, errors in levels.items())
