"""Train on AN4, 42 minutes of spelled words and numbers, and test on its ten other speakers.

usage: run.py [AN4_FOLDER] [--until STAGE]... [--at-most WER] [-o MODEL]

Without a folder the corpus is downloaded. It is from Carnegie Mellon University.
"""

import argparse
import re
import time
from pathlib import Path

import asrkit

HOME = "https://github.com/cmusphinx/an4/archive/refs/heads/master.tar.gz"


def read_part(an4, part):
    files = (an4 / f"etc/an4_{part}.fileids").read_text().split()
    lines = (an4 / f"etc/an4_{part}.transcription").read_text().splitlines()
    return [
        asrkit.Utterance(
            Path(file).name, an4 / f"wav/{file}.wav", Path(file).parent.name, re.sub(r"</?s>|\(.*\)", "", line)
        )
        for file, line in zip(files, lines, strict=True)
    ]


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--url", default=HOME)
    parser.add_argument("--until", action="append")
    parser.add_argument("--at-most", type=float, default=float("inf"), help="fail above this final WER, in percent")
    parser.add_argument("--output", "-o", help="save the last model here")
    arguments = parser.parse_args()
    an4 = next((arguments.folder or asrkit.download(arguments.url, "downloads")).rglob("an4.dic")).parents[1]
    train, test = read_part(an4, "train"), read_part(an4, "test")

    print("stage  training CPU s  WER")
    for stage in arguments.until or ["mono", "tri", "lda", "sat", "mmi"]:
        began = time.process_time()
        model = asrkit.train(train, an4 / "etc/an4.dic", an4 / "etc/an4.lm", until=stage)
        seconds = time.process_time() - began
        hypotheses = {result.id: result.text for result in asrkit.load(model).transcribe_corpus(test)}
        errors = asrkit.error_rate({each.id: each.text for each in test}, hypotheses)
        print(f"{stage:5}  {seconds:14.0f}  {errors}", flush=True)
    if arguments.output:
        model.save(arguments.output)
    if 100 * errors.rate > arguments.at_most:
        raise SystemExit(f"the WER is above {arguments.at_most}%")


if __name__ == "__main__":
    main()
