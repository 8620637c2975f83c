"""`asrkit plot`: drawing pictures."""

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
        raise click.BadParameter("The name must end in .png, .svg or .pdf.")
    return path


_output = click.option(
    "--output", "-o", type=options.NEW, required=True, callback=_picture_file, help="A .png, .svg or .pdf file."
)
_text = options.input_file("--text", help="The text that is said.  [default: the text beside AUDIO, or what is heard]")
_one_recording = options.together(
    _output,
    click.option("--start", type=click.FloatRange(0), metavar="SECONDS", help="Where to begin.  [default: 0]"),
    click.option("--end", type=click.FloatRange(0), metavar="SECONDS", help="Where to end.  [default: 10 s later]"),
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
    """Draw a spectrogram with words and phones."""
    from asrkit.output.plots import plot_alignment, save_figure

    _, utterance, transcript = _aligned(output, **given)
    save_figure(plot_alignment(utterance, transcript, start=start, end=end), output)


@plot.command()
@click.argument("audio", type=options.EXISTING_FILE)
@_text
@_one_recording
def trellis(output: Path, start: float | None, end: float | None, **given: Any) -> None:
    """Draw the state occupancies and the best path."""
    from asrkit.output.plots import plot_trellis, save_figure

    save_figure(plot_trellis(*_aligned(output, **given), start=start, end=end), output)


@plot.command()
@click.argument("source", metavar="AUDIO_OR_SLF", type=options.EXISTING_FILE)
@click.option("--least", type=click.FloatRange(1e-4, 1), default=0.002, help="Hide words of a lower posterior.")
@_one_recording
def lattice(source: Path, output: Path, model: Path | None, encoding: str, channel: int | None, **view: Any) -> None:
    """Draw the words that the recogniser considered."""
    from asrkit.corpus import Utterance
    from asrkit.errors import AsrkitError
    from asrkit.lattice.slf import read_slf
    from asrkit.output.plots import plot_lattice, save_figure
    from asrkit.recognition.recognizer import load

    is_lattice = {".slf", ".lat"} & set(map(str.lower, source.suffixes[-2:]))
    options.only_if(not is_lattice, "to audio, and not to a saved lattice", "--model", "--channel")
    options.only_if(is_lattice, "to a saved lattice, and not to audio", "--encoding")
    _check_output(output, source)
    if is_lattice:
        found = read_slf(source, encoding)
    else:
        found = load(model).transcribe(Utterance(source.stem, source, "", channel=channel)).lattice
    if found is None:
        raise AsrkitError("No speech was heard.", source)
    save_figure(plot_lattice(found, **view), output)


@plot.command()
@click.argument("model", required=False, type=options.EXISTING)
@_output
def training(model: Path | None, output: Path) -> None:
    """Draw a model's objective and size at each iteration."""
    from asrkit.model import Model
    from asrkit.output.plots import plot_training, save_figure

    _check_output(output)
    save_figure(plot_training(Model.load(model)), output)


@plot.command()
@click.argument("reference", type=options.EXISTING)
@click.argument("hypotheses", type=options.EXISTING)
@_output
@click.option("--letters", is_flag=True, help="Compare letters in place of words.")
@click.option(
    "--most", type=click.IntRange(1, 100), default=20, show_default=True, help="How many words or letters to show."
)
@click.option("--ids/--no-ids", default=None, help="Whether lines start with an id, as for `asrkit score`.")
@options.encoding
def confusion(
    reference: Path, hypotheses: Path, output: Path, letters: bool, most: int, ids: bool | None, encoding: str
) -> None:
    """Draw a confusion matrix, from the same inputs as `asrkit score`."""
    from asrkit.corpus.references import read_both_sides
    from asrkit.evaluation import align_words, scored_words
    from asrkit.output.plots import plot_confusion, save_figure

    def units(text: str) -> list[str]:
        return list("".join(scored_words(text))) if letters else scored_words(text)

    _check_output(output, *filter(Path.is_file, (reference, hypotheses)))
    said, heard = read_both_sides(reference, hypotheses, encoding, ids)
    pairs = (pair for key in said for pair in align_words(units(said[key]), units(heard.get(key, ""))))
    save_figure(plot_confusion(pairs, most), output)


@plot.command()
@click.argument("corpus", type=options.EXISTING)
@click.argument("phones", metavar="PHONE...", nargs=-1, required=True)
@_output
@click.option(
    "--components", type=click.IntRange(1, 16), default=2, show_default=True, help="Gaussians for each phone."
)
@options.model
@options.encoding
@options.jobs
def regions(
    corpus: Path, phones: tuple[str, ...], output: Path, components: int, model: Path | None, encoding: str,
    jobs: int | None,
) -> None:  # fmt: skip
    """Draw a GMM classifier's regions for three or more phones of a corpus."""
    from asrkit._core.parallel import workers
    from asrkit.corpus import read_inputs
    from asrkit.output.plots import plot_phone_regions, save_figure
    from asrkit.recognition.recognizer import load

    speech = read_inputs([corpus], encoding=encoding)
    _check_output(output, *speech.files)
    with workers(jobs):
        save_figure(plot_phone_regions(load(model), speech, phones, components), output)


def _check_output(output: Path, *inputs: Path | None) -> None:
    from asrkit._core.storage.outputs import OutputGuard

    OutputGuard(inputs).check(output)


def _aligned(
    output: Path, audio: Path, text: Path | None, model: Path | None, encoding: str, channel: int | None
) -> tuple["Recognizer", "Utterance", "Transcript"]:
    from asrkit.corpus import Utterance
    from asrkit.corpus.transcripts import read_transcript, transcript_beside
    from asrkit.recognition.recognizer import load

    text = text or transcript_beside(audio)
    options.only_if(text, "to a text file, and this call reads none", "--encoding")
    _check_output(output, audio, text)
    recognizer, whole = load(model), Utterance(audio.stem, audio, "", channel=channel)
    if text:
        words = " ".join(turn.text or "" for turn in read_transcript(whole, text, encoding))
    else:
        words = recognizer.transcribe(whole).text
    return recognizer, whole, recognizer.align(whole, words)
