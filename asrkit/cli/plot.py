"""`asrkit plot`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from asrkit.cli import options

if TYPE_CHECKING:
    from asrkit.corpus import Utterance
    from asrkit.recognition.recognizer import Recognizer
    from asrkit.transcript import Transcript


def _picture_file(_context: click.Context, _option: click.Parameter, path: Path) -> Path:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise click.BadParameter("the name must end in .png, .svg or .pdf")
    return path


_output = click.option(
    "--output", "-o", type=options.NEW, required=True, callback=_picture_file, help="A .png, .svg or .pdf file."
)
_text = click.option(
    "--text", type=options.EXISTING_FILE, help="What is said.  [default: the text beside AUDIO, or what is heard]"
)
_one_recording = options.together(
    _output,
    click.option("--start", type=click.FloatRange(0), metavar="SECONDS", help="[default: 0]"),
    click.option("--end", type=click.FloatRange(0), metavar="SECONDS", help="[default: 10 s after the start]"),
    options.model,
    options.encoding,
    options.channel,
)


@click.group()
def plot() -> None:
    """Draw an alignment, a lattice, training curves and more."""


@plot.command()
@click.argument("audio", type=options.EXISTING_FILE)
@_text
@_one_recording
def alignment(output: Path, start: float | None, end: float | None, **given: Any) -> None:
    """A spectrogram with words and phones."""
    from asrkit.output.plots import plot_alignment, save_figure

    _, utterance, transcript = _aligned(output, **given)
    save_figure(plot_alignment(utterance, transcript, start=start, end=end), output)


@plot.command()
@click.argument("audio", type=options.EXISTING_FILE)
@_text
@_one_recording
def trellis(output: Path, start: float | None, end: float | None, **given: Any) -> None:
    """State occupancies and the best path."""
    from asrkit.output.plots import plot_trellis, save_figure

    save_figure(plot_trellis(*_aligned(output, **given), start=start, end=end), output)


@plot.command()
@click.argument("source", metavar="AUDIO_OR_SLF", type=options.EXISTING_FILE)
@click.option("--least", type=click.FloatRange(1e-4, 1), default=0.002, help="Hide words of lower posterior.")
@_one_recording
def lattice(source: Path, output: Path, model: Path | None, encoding: str, channel: int | None, **view: Any) -> None:
    """The rival words of a recognition."""
    from asrkit.corpus import Utterance
    from asrkit.errors import AsrkitError
    from asrkit.lattice.slf import read_slf
    from asrkit.output import refuse_overwrite
    from asrkit.output.plots import plot_lattice, save_figure
    from asrkit.recognition.recognizer import load

    refuse_overwrite(output, [source])
    if {".slf", ".lat"} & set(map(str.lower, source.suffixes[-2:])):
        found = read_slf(source, encoding)
    else:
        found = load(model).transcribe(Utterance(source.stem, source, "", channel=channel)).lattice
    if found is None:
        raise AsrkitError("no speech was heard", source)
    save_figure(plot_lattice(found, **view), output)


@plot.command()
@click.argument("model", required=False, type=options.EXISTING)
@_output
def training(model: Path | None, output: Path) -> None:
    """A model's objective and size at each iteration."""
    from asrkit.model import Model
    from asrkit.output.plots import plot_training, save_figure

    save_figure(plot_training(Model.load(model)), output)


@plot.command()
@click.argument("reference", type=options.EXISTING)
@click.argument("hypotheses", type=options.EXISTING)
@_output
@click.option("--letters", is_flag=True, help="Compare letters in place of words.")
@click.option("--most", type=click.IntRange(1, 100), default=20, show_default=True, help="Words or letters.")
@options.encoding
def confusion(reference: Path, hypotheses: Path, output: Path, letters: bool, most: int, encoding: str) -> None:
    """A confusion matrix, from the same inputs as `asrkit score`."""
    from asrkit.corpus.references import read_both_sides
    from asrkit.evaluation import align_words, scored_words
    from asrkit.output import refuse_overwrite
    from asrkit.output.plots import plot_confusion, save_figure

    def units(text: str) -> list[str]:
        return list("".join(scored_words(text))) if letters else scored_words(text)

    refuse_overwrite(output, [path for path in (reference, hypotheses) if path.is_file()])
    said, heard = read_both_sides(reference, hypotheses, encoding)
    pairs = (pair for key in said for pair in align_words(units(said[key]), units(heard.get(key, ""))))
    save_figure(plot_confusion(pairs, most), output)


@plot.command()
@click.argument("corpus", type=options.EXISTING)
@click.argument("phones", metavar="PHONE...", nargs=-1, required=True)
@_output
@click.option("--components", type=click.IntRange(1, 16), default=2, show_default=True, help="Gaussians a phone.")
@options.model
@options.encoding
@options.jobs
def regions(
    corpus: Path, phones: tuple[str, ...], output: Path, components: int, model: Path | None, encoding: str,
    jobs: int | None,
) -> None:  # fmt: skip
    """A GMM classifier's regions for three or more phones of a corpus."""
    from asrkit._core.parallel import workers
    from asrkit.corpus import read_inputs
    from asrkit.output import refuse_overwrite
    from asrkit.output.plots import plot_phone_regions, save_figure
    from asrkit.recognition.recognizer import load

    speech = read_inputs([corpus], encoding=encoding)
    refuse_overwrite(output, speech.files)
    with workers(jobs):
        save_figure(plot_phone_regions(load(model), speech, phones, components), output)


def _aligned(
    output: Path, audio: Path, text: Path | None, model: Path | None, encoding: str, channel: int | None
) -> tuple["Recognizer", "Utterance", "Transcript"]:
    from asrkit.corpus import Utterance
    from asrkit.corpus.transcripts import read_transcript, transcript_beside
    from asrkit.output import refuse_overwrite
    from asrkit.recognition.recognizer import load

    text = text or transcript_beside(audio)
    refuse_overwrite(output, [audio, text])
    recognizer, whole = load(model), Utterance(audio.stem, audio, "", channel=channel)
    if text:
        words = " ".join(turn.text or "" for turn in read_transcript(whole, text, encoding))
    else:
        words = recognizer.transcribe(whole).text
    return recognizer, whole, recognizer.align(whole, words)
