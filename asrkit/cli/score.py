"""The command `asrkit score`, which measures error rates."""

from pathlib import Path

import click

from asrkit.cli import options


@click.command()
@click.argument("reference", type=options.EXISTING)
@click.argument("hypotheses", type=options.EXISTING)
@click.option("--errors", is_flag=True, help="Show each utterance's errors side by side.")
@click.option(
    "--ids/--no-ids",
    default=None,
    help="Lines start with an id, even if it looks like a word; or compare the two sides as wholes, as for plain text.",
)
@click.option("--boundaries", is_flag=True, help="Measure the times of two sets of alignments, and not their words.")
@click.option("--json", "as_json", is_flag=True, help="Print the rates and counts as JSON.")
@options.encoding
def score(
    reference: Path, hypotheses: Path, errors: bool, ids: bool | None, boundaries: bool, as_json: bool, encoding: str
) -> None:
    """Measure word and character error rates.

    Each side is a corpus, or a file of Kaldi text, TRN, CTM, STM, JSON Lines, subtitles or a TextGrid.
    Letter case and punctuation around words do not count.

    With --boundaries, each side is a TextGrid, an ELAN document, a CTM file or JSON, or a folder of those.
    """
    options.only_if(not boundaries, "to error rates, and not with --boundaries", "--errors", "--ids")
    if boundaries:
        _score_boundaries(reference, hypotheses, as_json, encoding)
        return
    import json
    from dataclasses import asdict

    from asrkit.corpus.references import read_both_sides
    from asrkit.evaluation import align_words, error_rate, scored_words
    from asrkit.evaluation.view import side_by_side
    from asrkit.output import print_lines

    said, heard = read_both_sides(reference, hypotheses, encoding, ids)
    for key in said if errors else ():
        pairs = align_words(scored_words(said[key]), scored_words(heard.get(key, "")))
        if view := list(side_by_side(pairs)):
            print_lines([key, *view, ""])
    rates = {"wer": error_rate(said, heard), "cer": error_rate(said, heard, characters=True)}
    if as_json:
        counts = {name: {"rate": each.rate, "errors": each.errors, **asdict(each)} for name, each in rates.items()}
        print_lines([json.dumps(counts)])
    else:
        print_lines(f"{name.upper()} {rate}" for name, rate in rates.items())


def _score_boundaries(reference: Path, hypotheses: Path, as_json: bool, encoding: str) -> None:
    import json

    from asrkit.corpus.alignments import compare_alignments
    from asrkit.output import print_lines

    levels = compare_alignments(reference, hypotheses, encoding)
    if as_json:
        print_lines([json.dumps({level: errors.figures() for level, errors in levels.items()})])
    else:
        print_lines(f"{level}: {errors}" for level, errors in levels.items())
