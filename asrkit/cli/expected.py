"""The options of `decode` and `serve` that say what speech to expect: a grammar with its lists, or hotwords."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import click

from asrkit.cli import options


def _lists(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, Path]:
    lists = {}
    for name, _, path in (each.partition("=") for each in given):
        if not (name := name.strip("<> ")) or not path or name in lists:
            raise click.BadParameter("It takes NAME=FILE, with each name once.")
        lists[name] = options.EXISTING_FILE.convert(str(Path(path).expanduser()), option, context)
    return {name: Path(str(path)) for name, path in lists.items()}


expected_options = options.together(
    options.input_file("--grammar", help="Recognise only these phrases: a JSGF grammar, or a phrase on each line."),
    click.option(
        "--list", "lists", multiple=True, metavar="NAME=FILE", callback=_lists,
        help="Fill the grammar's rule <NAME> with the lines of the file. Repeat the option for more.",
    ),
    click.option(
        "--threshold", type=click.FloatRange(0, 1, max_open=True), metavar="P",
        help="Reject a phrase whose confidence is below this.  [default: 0.5]",
    ),
    click.option("--no-reject", is_flag=True, help="Take the grammar's closest phrase even for speech outside it."),
    options.input_file("--hotwords", help="Words and phrases to favour, a line each, with an optional weight."),
    click.option("--digits", is_flag=True, help="Write English numbers as digits."),
)  # fmt: skip


@dataclass(frozen=True)
class Expected:
    """The values of `expected_options`."""

    grammar: Path | None
    lists: dict[str, Path]
    threshold: float | None
    no_reject: bool
    hotwords: Path | None
    digits: bool

    def __post_init__(self) -> None:
        options.only_if(self.grammar, "with --grammar", "--no-reject", "--list", "--threshold")
        options.only_if(not self.grammar, "to dictation, and not with --grammar", "--hotwords", "--digits")
        options.only_if(not self.no_reject, "without --no-reject", "--threshold")
        options.only_if(
            not self.no_reject, "without --no-reject, since with a grammar it serves only to reject", "--lm"
        )

    @classmethod
    def taken_from(cls, given: dict[str, Any]) -> Self:
        """Remove the values from those of all of a command's options."""
        return cls(**{each.name: given.pop(each.name) for each in fields(cls)})

    @property
    def files(self) -> list[Path | None]:
        return [self.grammar, *self.lists.values(), self.hotwords]

    def settings(self, encoding: str) -> dict[str, Any]:
        """Read the files, and return the arguments for `asrkit.load`."""
        from asrkit.language import read_grammar
        from asrkit.recognition.hotwords import read_hotwords

        return {
            "grammar": self.grammar and read_grammar(self.grammar, encoding, self.lists),
            "reject": not self.no_reject,
            "hotwords": read_hotwords(self.hotwords, encoding) if self.hotwords else (),
            "digits": self.digits,
            **({} if self.threshold is None else {"threshold": self.threshold}),
        }
