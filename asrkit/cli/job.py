"""What `decode`, `align` and `spot` share: their options, reading the inputs, and writing the results."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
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

Results = Iterable["Transcript | Problem"]

_FORMATS = click.Choice(["text", "json", "ctm", "trn", "csv", "textgrid", "eaf", "srt", "vtt"], case_sensitive=False)

job_options = options.together(
    click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=options.NEW),
    options.model,
    options.lexicon,
    click.option("--format", type=_FORMATS, help="The format of the results. By default the suffix of -o decides."),
    click.option("--output", "-o", type=click.Path(), help="A file, or a folder with a file for each recording."),
    click.option("--overwrite", is_flag=True, help="Replace TextGrids, ELAN files, and subtitles beside their audio."),
    options.encoding,
    options.channel,
    options.allow_pipes,
    options.jobs,
    options.scheduler,
)


class _EveryInputFailed(Exception):
    """Stops the writer, which then leaves no file and changes none."""


@dataclass(frozen=True)
class Job:
    """One run of a recogniser over some inputs. The fields are the values of `job_options`, and of --lm."""

    inputs: tuple[Path, ...]
    model: Path | None
    lexicon: Path | None
    format: str | None
    output: str | None
    """This stays as it was typed, because a slash at the end asks for a folder."""
    overwrite: bool
    encoding: str
    channel: int | None
    allow_pipes: bool
    jobs: int | None
    scheduler: str | None
    lm: Path | None = None

    def __post_init__(self) -> None:
        if self.output == "":
            raise click.UsageError("The name after -o is empty.")
        options.only_if(self.output not in (None, "-"), "to a file or a folder that -o names", "--overwrite")

    @property
    def has_several_inputs(self) -> bool:
        """Whether there may be several recordings, as there may be in one corpus."""
        return len(self.inputs) > 1 or self._has_corpus

    @property
    def _has_corpus(self) -> bool:
        from asrkit.corpus import is_corpus

        return any(map(is_corpus, self.inputs))

    def check_encoding_applies(self, *text_files: Path | None) -> None:
        """Refuse --encoding if the job reads only audio. `text_files` are those of the command's own options."""
        reads_text = any([self.lexicon, self.lm, *text_files]) or self._has_corpus
        options.only_if(reads_text, "to text files, and this call reads none", "--encoding")

    def check_apart_from_output(self, flag: str, path: str | Path | None) -> None:
        """Refuse a second output that has the same name as the results."""
        if path and self.output and Path(path).resolve() == Path(self.output).resolve() and not Path(path).is_dir():
            raise click.UsageError(f"{flag} and -o name the same file.")

    def read_corpus(
        self, transcripts: bool = False, text: Path | None = None, tiers: list[str] | None = None
    ) -> "Corpus":
        from asrkit.corpus import read_inputs

        reading: dict[str, Any] = {"encoding": self.encoding, "channel": self.channel, "allow_pipes": self.allow_pipes}
        return read_inputs(self.inputs, transcripts=transcripts, text=text, tiers=tiers, **reading)

    def load_recognizer(self, **settings: Any) -> "Recognizer":
        from asrkit.language import read_arpa
        from asrkit.recognition.recognizer import load

        lm = self.lm and read_arpa(self.lm, self.encoding)
        return load(self.model, lexicon=self.lexicon, lm=lm, encoding=self.encoding, **settings)

    def input_files(self, corpus: "Corpus | None", *others: Path | None) -> list[Path | None]:
        """Everything that the job reads, which no output may replace."""
        return [*(corpus.files if corpus else ()), *others, options.model_folder(self.model), self.lexicon, self.lm]

    def write(
        self, results: Results, corpus: "Corpus | None", inputs: list[Path | None], default: str, **layout: Any
    ) -> int:
        """Report each problem, write the transcripts, and return the exit status.

        `results` is lazy, so that a bad output is refused before the work. `default` is the format to use when
        neither --format nor a suffix names one. `layout` is passed on to `write_transcripts`.
        """
        from asrkit._core.parallel import workers
        from asrkit.corpus import Problem
        from asrkit.output import format_for, write_transcripts

        failed = False

        def transcripts() -> Iterator["Transcript"]:
            nonlocal failed
            succeeded = False
            for result in results:
                if isinstance(result, Problem):
                    failed = True
                    log.error(f"Failed {result.id}: {result.reason}")
                else:
                    succeeded = succeeded or result.final
                    yield result
            if failed and not succeeded:
                raise _EveryInputFailed

        format = self.format or format_for(self.output, default)
        recordings = [utterance.source for utterance in corpus or ()]
        with workers(self.jobs, self.scheduler), suppress(_EveryInputFailed):
            write_transcripts(
                transcripts(), format, self.output, self.has_several_inputs, inputs,
                overwrite=self.overwrite, recordings=recordings, **layout,
            )  # fmt: skip
        return int(failed)
