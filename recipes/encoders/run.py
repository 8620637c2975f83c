"""Fit each estimator on each encoder with the alignments of a trained MODEL, and decode TEST with it.

The times are CPU seconds of the whole commands, on one core. The new models are kept in the folder OUTPUT.
"""

import os
import subprocess
import sys
from pathlib import Path

import click

import asrkit

EXISTING = click.Path(exists=True, path_type=Path)


def run(*arguments) -> str:
    """Run a command of asrkit, and return the table cells for its time and its peak memory."""
    child = subprocess.Popen([sys.executable, "-m", "asrkit", *map(str, arguments), "--jobs", "1"])
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"asrkit {arguments[0]} failed.")
    return f"{usage.ru_utime + usage.ru_stime:.0f} | {usage.ru_maxrss / 1024:.0f}"


@click.command(help=__doc__)
@click.argument("model", type=EXISTING)
@click.argument("training", type=EXISTING)
@click.argument("test", type=EXISTING)
@click.argument("output", type=click.Path(file_okay=False, path_type=Path))
@click.option("--encoder", "encoders", multiple=True, default=["openai/whisper-tiny", "openai/whisper-base"])
@click.option("--estimator", "estimators", multiple=True, default=["ridge", "pls"])
def main(model: Path, training: Path, test: Path, output: Path, encoders: list[str], estimators: list[str]) -> None:
    said = {each.id: each.text for each in asrkit.read_corpus(test)}
    output.mkdir(parents=True, exist_ok=True)
    print("| Encoder | Estimator | WER % | Fit, s | MB | Decoding, s | MB |\n" + "|---" * 7 + "|")
    for encoder in encoders:
        for estimator in estimators:
            fitted = output / f"{Path(encoder).stem}-{estimator}"
            fitting = run(
                "fit", training, "--model", model, "--encoder", encoder, "--estimator", estimator, "-o", fitted
            )
            asrkit.load(fitted).transcribe(
                Path(__file__).parents[2] / "sample_audio/train.wav"
            )  # This fills the caches.
            decoding = run("decode", test, "--model", fitted, "-o", text := Path(f"{fitted}.txt"))
            heard = dict(line.partition(" ")[::2] for line in text.read_text(encoding="utf-8").splitlines())
            rate = asrkit.error_rate(said, heard).rate
            print(f"| {encoder} | {estimator} | {100 * rate:.2f} | {fitting} | {decoding} |", flush=True)


if __name__ == "__main__":
    main()
