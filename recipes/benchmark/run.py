"""Time asrkit beside whichever peers are installed. Run it on an idle machine.

usage: run.py TRAIN TEST LEXICON LM WORK [--only NAME]... [--kaldi SCRIPT]

Measures: train, ready, decode, parts, start, batch, cores, beams, small; and on request mmi, fit, tenfold and large.
The last of each list run every command and its library call, on four utterances of TEST and on all of it.

For Kaldi's figures TRAIN and TEST are Kaldi data directories, and `SCRIPT TRAIN TEST LEXICON LM WORK/kaldi` runs
its recipe. It must leave there times.tsv: a header, then a step's name and CPU seconds on each line.
"""

import argparse
import csv
import shlex
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import commands
import parts
import soundfile
from measure import ASRKIT, median_process, process, report

import asrkit
from asrkit.audio import audio_info

KALDI_STEPS = {
    "train": ("feats_train", "train_", "align_", "silprobs"),
    "ready": ("G_", "graph_"),
    "decode": ("feats_test", "decode_"),
}
POCKETSPHINX = """
import sys, pocketsphinx
decoder = pocketsphinx.Decoder(loglevel="FATAL")
decoder.start_utt()
decoder.process_raw(open(sys.argv[1], "rb").read()[44:], full_utt=True)
decoder.end_utt()
print(decoder.hyp().hypstr)
"""


class Benchmark:
    def __init__(self, arguments):
        self.given, self.work, self.model = arguments, arguments.work, arguments.work / "sat"
        self.test = list(asrkit.read_corpus(arguments.test))
        self.kaldi = {}
        if arguments.kaldi:
            inputs = (arguments.train, arguments.test, arguments.lexicon, arguments.lm, self.work / "kaldi")
            subprocess.run([*shlex.split(arguments.kaldi), *inputs], check=True)
            rows = list(csv.reader((self.work / "kaldi/times.tsv").read_text().splitlines()[1:], delimiter="\t"))
            self.kaldi = {
                name: sum(float(row[1]) for row in rows if row[0].startswith(steps))
                for name, steps in KALDI_STEPS.items()
            }

    def cold(self, *command):
        """With kernels compiled, and nothing else cached."""
        with tempfile.TemporaryDirectory() as cache:
            return process(*command, ASRKIT_CACHE=cache)

    def training(self, output, *options, copies=1):
        words = ("--lexicon", self.given.lexicon, "--lm", self.given.lm)
        return self.cold(*ASRKIT, "train", *[self.given.train] * copies, *words, "-o", self.work / output, *options)

    def decoding(self, *options, model=None):
        """Returns the cost and the WER."""
        outputs = ("-o", self.work / "decoded.txt", "--lattices", self.work / "lattices")
        cost = self.cold(*ASRKIT, "decode", self.given.test, "--model", model or self.model, *outputs, *options)
        hypotheses = dict(line.partition(" ")[::2] for line in (self.work / "decoded.txt").read_text().splitlines())
        return cost, asrkit.error_rate({each.id: each.text for each in self.test}, hypotheses).rate

    def train(self):
        cost = self.training("sat", "--until", "sat", "--jobs", 1)
        report(
            "audio to --until sat",
            cost.cpu,
            "Kaldi",
            self.kaldi.get("train"),
            f"{cost.wall:.1f} s wall, {cost.megabytes:.0f} MB",
        )

    def mmi(self):
        cost = self.training("mmi", "--jobs", 1)
        report("default training", cost.cpu, "Kaldi to SAT", self.kaldi.get("train"), f"{cost.megabytes:.0f} MB")
        cost, rate = self.decoding("--jobs", 1, model=self.work / "mmi")
        report("decoding with that model", cost.cpu, note=f"{rate:.2%} WER")

    def fit(self):
        for name in ("ridge", "pls"):
            options = ("--model", self.model, "--estimator", name, "-o", self.work / name, "--jobs", 1)
            cost = self.cold(*ASRKIT, "fit", self.given.train, *options)
            report(f"fitting {name}", cost.cpu, note=f"{cost.megabytes:.0f} MB")
            cost, rate = self.decoding("--jobs", 1, model=self.work / name)
            report("decoding with that model", cost.cpu, note=f"{cost.megabytes:.0f} MB, {rate:.2%} WER")

    def ready(self):
        soundfile.write(blip := self.work / "blip.wav", self.test[0].load(16000)[:8000], 16000)
        words = ("--lexicon", self.given.lexicon, "--lm", self.given.lm)
        cost = self.cold(*ASRKIT, "decode", blip, "--model", self.model, *words, "--jobs", 1)
        report(
            "lexicon and ARPA to first words", cost.cpu, "Kaldi", self.kaldi.get("ready"), f"{cost.megabytes:.0f} MB"
        )

    def decode(self):
        cost, rate = self.decoding("--jobs", 1)
        report(
            "decoding, with lattices",
            cost.cpu,
            "Kaldi",
            self.kaldi.get("decode"),
            f"{cost.wall:.1f} s wall, {cost.megabytes:.0f} MB, {rate:.2%} WER",
        )

    def cores(self):
        cost = self.training("sat-2", "--until", "sat", "--jobs", 2)
        same = (self.work / "sat-2/model.json").read_bytes() == (self.model / "model.json").read_bytes()
        report(
            "wall time, training on two cores",
            cost.wall,
            note=f"{cost.megabytes:.0f} MB, {'the same' if same else 'ANOTHER'} model",
        )
        cost, rate = self.decoding("--jobs", 2)
        report("wall time, decoding on two cores", cost.wall, note=f"{cost.megabytes:.0f} MB, {rate:.2%} WER")

    def tenfold(self):
        model = asrkit.Model.load(self.model)
        size = ("--states", model.phones.state_count, "--gaussians", len(model.gmm.weights))
        cost = self.training("tenfold", "--until", "sat", *size, copies=10)
        report("ten times the speech", cost.cpu, note=f"{cost.megabytes:.0f} MB")

    def parts(self):
        with asrkit.workers(1):
            parts.mfcc(self.test)
            parts.gmm_scoring(asrkit.Model.load(self.model).gmm)
            parts.baum_welch(self.test)

    def start(self):
        """With the bundled model."""
        report("wall time, asrkit --help", median_process(*ASRKIT, "--help").wall)
        nearest = min(self.test, key=lambda each: abs(audio_info(each.path).duration - 4))
        soundfile.write(clip := self.work / "four-seconds.wav", nearest.load(16000), 16000)
        with tempfile.TemporaryDirectory() as empty:
            report(
                "first decode after installing",
                process(*ASRKIT, "decode", clip, NUMBA_CACHE_DIR=empty, ASRKIT_CACHE=empty).cpu,
            )
        theirs = median_process(sys.executable, "-c", POCKETSPHINX, clip).wall if find_spec("pocketsphinx") else None
        report("wall time, one 4 s file", median_process(*ASRKIT, "decode", clip).wall, "PocketSphinx", theirs)

    def batch(self):
        """What one more short file costs with the bundled model."""
        clips = [self.work / f"second-{number}.wav" for number in range(min(101, len(self.test)))]
        for clip, each in zip(clips, self.test, strict=False):
            soundfile.write(clip, each.load(16000)[:16000], 16000)
        _, one, many = (process(*ASRKIT, "decode", *some, "--jobs", 1).cpu for some in (clips[:1], clips[:1], clips))
        report("each further file of 1 s", (many - one) / (len(clips) - 1))

    def small(self):
        commands.measure_all(self.test[:: len(self.test) // 4][:4], self.work / "small")

    def large(self):
        commands.measure_all(self.test, self.work / "large")

    def beams(self):
        from matplotlib.figure import Figure

        seconds = sum(audio_info(each.path).duration for each in self.test)
        figure = Figure((5.5, 3.4), layout="constrained")
        axes, points = figure.subplots(), []
        for beam in self.given.beam or (7, 9, 11, 13):
            cost, rate = self.decoding("--beam", beam)
            report(f"beam {beam:g}", cost.cpu, note=f"{rate:.2%} WER")
            points.append((cost.cpu / seconds, 100 * rate))
            axes.annotate(f"{beam:g}", points[-1], xytext=(4, 4), textcoords="offset points")
        axes.plot(*zip(*points, strict=True), "o-", label="asrkit, by beam")
        if "decode" in self.kaldi:
            axes.axvline(self.kaldi["decode"] / seconds, color="grey", linestyle="--", label="Kaldi at its usual beam")
        axes.margins(0.1)
        axes.set(xlabel="real-time factor on one core", ylabel="WER %", xlim=0)
        axes.legend()
        figure.savefig(self.work / "beams.png")


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("train", "test", "lexicon", "lm", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--only", action="append")
    parser.add_argument("--beam", action="append", type=float)
    parser.add_argument("--kaldi")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    benchmark = Benchmark(arguments)
    for name in arguments.only or ("train", "ready", "decode", "parts", "start", "batch", "cores", "beams", "small"):
        getattr(benchmark, name)()


if __name__ == "__main__":
    main()
