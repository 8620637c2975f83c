"""A new language from recordings and their spelling alone: Asterisk's telephone prompts, a tenth held out.

usage: run.py --voice SOUNDS TEXTS [--voice SOUNDS TEXTS]... -o FOLDER [--encoder NAME] [--jobs N] [--prepare-only]

SOUNDS is a folder of WAV files, such as /usr/share/asterisk/sounds/it_IT_m_Carlo, and TEXTS is the list of
what they say, such as /usr/share/doc/asterisk-core-sounds-it/core-sounds-it.txt.gz. The folder's name begins
with the language's code. A GMM is trained, and then ridge on the encoder.
"""

import argparse
import csv
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

from asrkit.text import read_lines

REMARK = re.compile(r"\[.*?\]|\(.*?\)|<.*?>")
NOT_SPEECH = ("beep", "beeperr")  # the Italian list describes these tones without brackets
ROW = "{:24}{:>15}{:>15}{:>10}{:>10}{:>14}{:>14}"


def read_prompts(sounds, texts):
    """The text of each file that has words. A line of the list is `name: text`."""
    prompts = {}
    for _, line in read_lines(texts):
        name, _, text = line.partition(":")
        path, text = sounds.resolve() / f"{name}.wav", REMARK.sub("", text).strip()
        if not line.startswith(";") and name not in NOT_SPEECH and text and path.is_file():
            prompts[path] = text
    return sorted(prompts.items())


def prepare(sounds, texts, folder):
    prompts = read_prompts(sounds, texts)
    parts = {"train": [each for number, each in enumerate(prompts) if number % 10], "test": prompts[::10]}
    folder.mkdir(parents=True, exist_ok=True)
    for name, part in parts.items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            rows = [(path, sounds.name, text) for path, text in part]
            csv.writer(file).writerows([("audio", "speaker", "text"), *rows])
    return parts["test"]


def asrkit(folder, command, check=True):
    print(f"{folder}$ asrkit {command}", file=sys.stderr)
    call = [sys.executable, "-m", "asrkit", *shlex.split(command)]
    return subprocess.run(call, cwd=folder, check=check, stdout=subprocess.PIPE, encoding="utf-8").stdout


def error_rates(folder, model, jobs):
    asrkit(folder, f"decode test.csv --model {model} -o {model}.txt {jobs}")
    errors = json.loads(asrkit(folder, f"score test.csv {model}.txt --json"))
    return [f"{errors[name]['rate']:.1%}" for name in ("wer", "cer")]


def train_and_test(folder, held_out, encoder, jobs):
    asrkit(folder, f"train train.csv --language {folder.name[:2]} -o gmm {jobs}")
    asrkit(folder, f"fit train.csv --model gmm --encoder {shlex.quote(encoder)} -o model {jobs}")
    # The status is 1 if any file fails. Those are counted below.
    aligned = asrkit(folder, f"align test.csv --model model --report report.html {jobs}", check=False)
    results = [json.loads(line) for line in aligned.splitlines()]
    placed = sum(word["start"] is not None for result in results for word in result["words"])
    words = sum(any(map(str.isalnum, token)) for _, text in held_out for token in text.split())
    rates = error_rates(folder, "gmm", jobs) + error_rates(folder, "model", jobs)
    return ROW.format(folder.name, f"{len(results)} of {len(held_out)}", f"{placed} of {words}", *rates)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--voice", nargs=2, type=Path, action="append", required=True)
    parser.add_argument("--output", "-o", type=Path, required=True, help="gets a subfolder for each voice")
    parser.add_argument("--encoder", default="openai/whisper-tiny")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--prepare-only", action="store_true", help="only write train.csv and test.csv")
    arguments = parser.parse_args()
    rows = []
    for sounds, texts in arguments.voice:
        folder = arguments.output / sounds.name
        if len(held_out := prepare(sounds, texts, folder)) == 0:
            parser.error(f"{texts} names no WAV file in {sounds}")
        if not arguments.prepare_only:
            jobs = f"--jobs {arguments.jobs}" if arguments.jobs else ""
            rows.append(train_and_test(folder, held_out, arguments.encoder, jobs))
    if rows:
        headings = "voice", "files aligned", "words placed", "GMM WER", "GMM CER", "encoder WER", "encoder CER"
        print(ROW.format(*headings), *rows, sep="\n")


if __name__ == "__main__":
    main()
