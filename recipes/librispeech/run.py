"""Train on LibriSpeech subsets, and print the WER and the time of each stage.

usage: run.py TRAIN... --test TEST --lexicon FILE --lm FILE --work WORK [--until STAGE]... [--rescore FILE]

The subsets are at openslr.org/12 and openslr.org/31. Each stage's row is a whole `asrkit train --until STAGE`.
Models are kept in WORK, and are not trained again. The last one's lattices and confidences are measured too.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import asrkit
from asrkit.corpus import read_inputs
from asrkit.evaluation import correct_words, normalised_cross_entropy


def timed(work):
    began = time.process_time()
    return work(), time.process_time() - began


def decoded(name, recognizer, test, training="", **options):
    results, seconds = timed(lambda: list(recognizer.transcribe_corpus(test, lattices=True, **options)))
    errors = asrkit.error_rate({each.id: each.text for each in test}, {each.id: each.text for each in results})
    print(f"{name:16}{training:>10}{seconds:10.0f}  {errors}", flush=True)
    return results


def describe_lattices(results, test):
    references = {each.id: each.text for each in test}
    best_paths = asrkit.error_rate(references, {each.id: " ".join(each.lattice.best_words()) for each in results})
    oracle = sum(each.lattice.oracle_errors(references[each.id]) for each in results) / best_paths.words
    correct = [right for each in results for right in correct_words(references[each.id].split(), each.text.split())]
    entropy = normalised_cross_entropy([word.confidence for each in results for word in each.words], correct)
    print(
        f"best path {best_paths.rate:.2%}, oracle {oracle:.2%}, normalised cross-entropy of confidences {entropy:.3f}"
    )


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("train", nargs="+", type=Path)
    for name in ("--test", "--lexicon", "--lm", "--work"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--until", action="append")
    parser.add_argument("--rescore", type=Path, help="a larger ARPA model")
    parser.add_argument("--only-stages", action="store_true")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    train, test = read_inputs(arguments.train), list(asrkit.read_corpus(arguments.test))

    print(f"{'CPU seconds':16}{'training':>10}{'decoding':>10}  WER")
    with asrkit.workers(arguments.jobs):
        for stage in arguments.until or ["mono", "tri", "lda", "sat", "mmi"]:
            folder, training = arguments.work / stage, ""
            if not folder.exists():
                model, seconds = timed(
                    lambda stage=stage: asrkit.train(train, arguments.lexicon, arguments.lm, until=stage)
                )
                model.save(folder)
                training = f"{seconds:.0f}"
            results = decoded(stage, recognizer := asrkit.load(folder), test, training)
        if not arguments.only_stages:
            describe_lattices(results, test)
            decoded("each file alone", recognizer, [replace(each, speaker=each.id) for each in test])
        if arguments.rescore:
            decoded("rescored", recognizer, test, rescore=asrkit.read_arpa(arguments.rescore))


if __name__ == "__main__":
    main()
