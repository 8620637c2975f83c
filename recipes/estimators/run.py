"""Compare estimators on the same alignments: those that a trained MODEL gives for its TRAINING corpus."""

import time
from pathlib import Path

import click
import numpy as np

import asrkit

ALL = (
    "ridge", "pls", "mlp", "gmm-spherical", "gmm-diagonal", "gmm-full", "gmm-tied",
    "lda", "logistic", "lasso", "elastic-net", "svm", "svm-rbf", "knn", "tree",
)  # fmt: skip
CORPUS = click.Path(exists=True, path_type=Path)


def decoding(model: asrkit.Model, corpus: asrkit.Corpus) -> str:
    """The cells for WER and speed."""
    results = asrkit.load(model).transcribe_corpus(corpus)
    began = time.process_time()
    heard = [each for each in results if isinstance(each, asrkit.Transcript)]
    speed = sum(each.end - each.start for each in heard) / (time.process_time() - began)
    errors = asrkit.error_rate({each.id: each.text for each in corpus}, {each.id: each.text for each in heard})
    return f"{100 * errors.rate:.2f} | {speed:.0f}"


def frame_accuracy(scorer, speech: asrkit.AlignedSpeech) -> float:
    """On held-out speakers, against the GMM's alignments, which favour the GMM."""
    log_priors = speech.log_priors()
    right = [
        (scorer.log_likelihoods(features) + log_priors).argmax(axis=1) == states
        for _, features, states in speech.utterances(held_out=True)
    ]
    return 100 * np.concatenate(right).mean() if right else np.nan


@click.command(help=__doc__)
@click.argument("folder", metavar="MODEL", type=CORPUS)
@click.argument("training", type=CORPUS)
@click.argument("test", type=CORPUS)
@click.argument("estimators", nargs=-1, type=click.Choice(ALL))
@click.option("--fuse", is_flag=True, help="Also decode with each one fused with the GMM.")
def main(folder: Path, training: Path, test: Path, estimators: tuple[str, ...], fuse: bool) -> None:
    model, corpus = asrkit.Model.load(folder), asrkit.read_corpus(test)
    with asrkit.aligned_speech(training, model, jobs=1) as speech:
        print("| Scorer | WER % | Times real time | Frame accuracy % | Seconds to fit |\n" + "|---" * 5 + "|")
        print(f"| GMM | {decoding(model, corpus)} | {frame_accuracy(model.scorer, speech):.1f} | |")
        for name in estimators or ALL:
            began = time.process_time()
            scorer = asrkit.fit_scorer(speech, name)
            seconds = time.process_time() - began
            cells = f"{frame_accuracy(scorer, speech):.1f} | {seconds:.0f}"
            alone = asrkit.with_scorer(speech, scorer)
            print(f"| {name} | {decoding(alone, corpus)} | {cells} |", flush=True)
            if fuse:
                fused = asrkit.with_scorer(speech, scorer, fuse=True)
                print(f"| {name} and GMM | {decoding(fused, corpus)} | | |", flush=True)


if __name__ == "__main__":
    main()
