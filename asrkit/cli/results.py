"""What the commands that listen share: their options, and accounting for every input."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from asrkit.cli import options
from asrkit.progress import log

if TYPE_CHECKING:
    from asrkit.corpus import Corpus, Problem
    from asrkit.recognition.recognizer import Recognizer
    from asrkit.transcript import Transcript

_FORMATS = click.Choice(["text", "json", "ctm", "trn", "textgrid", "srt", "vtt"], case_sensitive=False)


def listening_options(command: Callable[..., Any]) -> Callable[..., Any]:
    shared = (
        click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=options.NEW),
        options.model,
        options.lexicon,
        options.lm,
        click.option("--format", type=_FORMATS, help="By default the suffix of -o decides."),
        click.option("--output", "-o", type=options.NEW, help="A file, or a folder for a file a recording."),
        options.encoding,
        options.channel,
        options.allow_pipes,
        options.jobs,
        options.scheduler,
    )
    for option in reversed(shared):
        command = option(command)
    return command


class Listening:
    """The values of `listening_options`."""

    def __init__(self, **given: Any):
        self.given, self.failures = given, 0
        self.inputs: tuple[Path, ...] = given["inputs"]

    def workers(self) -> Any:
        from asrkit.parallel import workers

        return workers(self.given["jobs"], self.given["scheduler"])

    def corpus(self, transcripts: bool = False) -> "Corpus":
        from asrkit.corpus import read_inputs

        reading = {name: self.given[name] for name in ("encoding", "channel", "allow_pipes")}
        return read_inputs(self.inputs, transcripts=transcripts, **reading)

    def recognizer(self, **settings: Any) -> "Recognizer":
        from asrkit.language import read_arpa
        from asrkit.lexicon import read_lexicon
        from asrkit.recognition.recognizer import load

        lexicon, lm, encoding = (self.given[name] for name in ("lexicon", "lm", "encoding"))
        return load(
            self.given["model"],
            lexicon=lexicon and read_lexicon(lexicon, encoding),
            lm=lm and read_arpa(lm, encoding),
            **settings,
        )

    def succeeded(self, results: Iterable["Transcript | Problem"]) -> Iterator["Transcript"]:
        from asrkit.corpus import Problem

        for result in results:
            if isinstance(result, Problem):
                self.failures += 1
                log.error(f"Failed {result.id}: {result.reason}")
            else:
                yield result

    def protected(self, corpus: "Corpus | None", *more: Path | None) -> list[Path | None]:
        return [*(corpus.files if corpus else ()), *(self.given[name] for name in ("model", "lexicon", "lm")), *more]

    def write(
        self, transcripts: Iterable["Transcript"], protected: list[Path | None], usual: str, phones: bool = False
    ) -> None:
        from asrkit.corpus.manifest import is_manifest
        from asrkit.output import format_for, write_transcripts

        output, first = self.given["output"], self.inputs[0]
        several = len(self.inputs) > 1 or first.is_dir() or is_manifest(first)
        write_transcripts(
            transcripts, self.given["format"] or format_for(output, usual), output, several, protected, phones
        )

    def exit(self) -> None:
        if self.failures:
            raise SystemExit(1)
