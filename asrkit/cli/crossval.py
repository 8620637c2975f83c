"""`asrkit crossval`: cross-validation and grid search."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from asrkit.cli import options

MAX_MATRIX_WORDS, LISTED_CONFUSIONS = 20, 20


def _parse_grid(context: click.Context, parameter: click.Parameter, settings: tuple[str, ...]) -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    for setting in settings:
        name, _, values = setting.partition("=")
        if not values.strip():
            raise click.BadParameter(f"{setting!r} must be a name and its values, such as until=tri,sat.")
        parse = str if name.strip() == "encoder" else _parse_value  # A path keeps its capitals.
        grid.setdefault(name.strip(), []).extend(parse(each.strip()) for each in values.split(","))
    return grid


def _parse_value(text: str) -> Any:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return {"true": True, "yes": True, "false": False, "no": False}.get(text.lower(), text.lower())


@click.command()
@options.corpora
@options.lexicon
@options.lm
@options.input_file("--grammar", help="A JSGF grammar, or a phrase on each line. The closest phrase is always taken.")
@click.option("--folds", type=click.IntRange(2), default=5, show_default=True, help="The number of folds, by speaker.")
@click.option("--splits", type=click.IntRange(1), help="Use this many random splits in place of folds.")
@click.option(
    "--test-share", type=click.FloatRange(0, 1, min_open=True, max_open=True), default=0.2, show_default=True,
    help="The share of each random split that is tested on.",
)  # fmt: skip
@click.option(
    "--grid",
    multiple=True,
    metavar="NAME=A,B",
    callback=_parse_grid,
    help="A setting and the values to try. Repeat the option for more.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the results, and every confusion, as JSON.")
@options.tiers
@options.encoding
@options.channel
@options.allow_pipes
@options.jobs
@options.scheduler
def crossval(
    corpora: tuple[Path, ...], lexicon: Path | None, lm: Path | None, grammar: Path | None, as_json: bool,
    encoding: str, channel: int | None, allow_pipes: bool, jobs: int | None, scheduler: str | None,
    tiers: list[str] | None, **plan: Any,
) -> None:  # fmt: skip
    """Cross-validate training by speaker, and search a grid of settings.

    The grid's names are until, viterbi, states and gaussians, as for `train`, and estimator, encoder, fuse,
    realign, features, units, frames, passes, directions, penalty and components, as for `fit`. The estimator
    gmm is the trained model. Each fold chooses among them on a fifth of its training speech.
    """
    options.only_if(plan["splits"], "with --splits", "--test-share")
    options.only_if(not plan["splits"], "without --splits", "--folds")
    options.only_if(not grammar, "without --grammar, which takes the language model's place", "--lm")
    from asrkit._core.parallel import workers
    from asrkit.corpus import read_inputs
    from asrkit.estimators.crossval import cross_validate
    from asrkit.language import read_arpa, read_grammar
    from asrkit.lexicon import read_lexicon
    from asrkit.output import print_lines

    with workers(jobs, scheduler):
        corpus = read_inputs(corpora, encoding=encoding, channel=channel, allow_pipes=allow_pipes, tiers=tiers)
        words = read_lexicon(lexicon, encoding) if lexicon else None
        sentences = read_arpa(lm, encoding) if lm else None
        phrases = read_grammar(grammar, encoding) if grammar else None
        result = cross_validate(corpus, words, sentences, phrases, **plan)
    means, deviations = ({name: pair[which] for name, pair in result.summary.items()} for which in (0, 1))
    if as_json:
        folds = [{**fold.measures, "settings": fold.settings} for fold in result.folds]
        confusions = [[*pair, count] for pair, count in sorted(result.confusions.items())]
        print_lines([json.dumps({"folds": folds, "mean": means, "deviation": deviations, "confusions": confusions})])
        return
    rows = [_row(str(number), fold.measures, fold.settings) for number, fold in enumerate(result.folds, 1)]
    header = f"{'fold':9}" + "".join(f"{name + ' %':>13}" for name in means)
    print_lines([header, *rows, _row("mean", means, {}), _row("deviation", deviations, {}), ""])
    print_lines(_confusion_lines(result.confusions))


def _row(label: str, measures: dict[str, float], settings: dict[str, Any]) -> str:
    numbers = "".join(f"{100 * value:13.2f}" for value in measures.values())
    return f"{label:9}{numbers}" + "".join(f"  {name}={value}" for name, value in settings.items())


def _confusion_lines(confusions: Counter[tuple[str, str]]) -> Iterator[str]:
    words = sorted({word for pair in confusions for word in pair})
    if len(words) > MAX_MATRIX_WORDS:
        yield "The commonest errors, said -> heard:"
        errors = [(pair, count) for pair, count in confusions.most_common() if pair[0] != pair[1]]
        yield from (f"{count:6} {said or '-'} -> {heard or '-'}" for (said, heard), count in errors[:LISTED_CONFUSIONS])
        return
    yield "Said (rows) and heard (columns):"
    table = [["", *(word or "-" for word in words)]]
    table += [[said or "-", *(str(confusions[said, heard]) for heard in words)] for said in words]
    width = max(len(cell) for row in table for cell in row)
    yield from (" ".join(cell.rjust(width) for cell in row) for row in table)
