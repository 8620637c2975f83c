"""What the commands that listen share: their options, and accounting for every input."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from asrkit._core.progress import log
from asrkit.cli import options

if TYPE_CHECKING:
    from asrkit.corpus import Corpus, Problem
    from asrkit.recognition.recognizer import Recognizer
    from asrkit.transcript import Transcript

_FORMATS = click.Choice(["text", "json", "ctm", "trn", "textgrid", "srt", "vtt"], case_sensitive=False)

listening_options = options.together(
    click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=options.NEW),
    options.model,
    options.lexicon,
    options.lm,
    click.option("--format", type=_FORMATS, help="By default the suffix of -o decides."),
    click.option("--output", "-o", type=click.Path(), help="A file, or a folder for a file a recording."),
    options.encoding,
    options.channel,
    options.allow_pipes,
    options.jobs,
    options.scheduler,
)


@dataclass(frozen=True)
class Listening:
    """The values of `listening_options`."""

    inputs: tuple[Path, ...]
    model: Path | None
    lexicon: Path | None
    lm: Path | None
    format: str | None
    output: str | None
    """As typed, since a slash at the end asks for a folder."""
    encoding: str
    channel: int | None
    allow_pipes: bool
    jobs: int | None
    scheduler: str | None

    @property
    def several(self) -> bool:
        from asrkit.corpus import is_corpus

        return len(self.inputs) > 1 or is_corpus(self.inputs[0])

    def corpus(self, transcripts: bool = False, text: Path | None = None) -> "Corpus":
        from asrkit.corpus import read_inputs

        reading: dict[str, Any] = {"encoding": self.encoding, "channel": self.channel, "allow_pipes": self.allow_pipes}
        return read_inputs(self.inputs, transcripts=transcripts, text=text, **reading)

    def recognizer(self, **settings: Any) -> "Recognizer":
        from asrkit.language import read_arpa
        from asrkit.lexicon import read_lexicon
        from asrkit.recognition.recognizer import load

        lexicon = self.lexicon and read_lexicon(self.lexicon, self.encoding)
        return load(self.model, lexicon=lexicon, lm=self.lm and read_arpa(self.lm, self.encoding), **settings)

    def protected(self, *files: Path | None) -> list[Path | None]:
        return [*files, self.model, self.lexicon, self.lm]

    def write(
        self, results: Iterable["Transcript | Problem"], protected: list[Path | None], usual: str, phones: bool = False
    ) -> int:
        """Report the problems and write the rest. Returns the exit status."""
        from asrkit.corpus import Problem
        from asrkit.output import format_for, write_transcripts

        problems = []

        def transcripts() -> Iterator["Transcript"]:
            for result in results:
                if isinstance(result, Problem):
                    problems.append(result)
                    log.error(f"Failed {result.id}: {result.reason}")
                else:
                    yield result

        format = self.format or format_for(self.output, usual)
        write_transcripts(transcripts(), format, self.output, self.several, protected, phones)
        return 1 if problems else 0
