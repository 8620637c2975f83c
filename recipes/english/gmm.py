"""Train the GMM-HMM that aligns: first the training speech, and later users' texts in all the ready models.

usage: gmm.py CORPUS... --words FOLDER --noise NOISE --work WORK -o MODEL

The corpora are any that asrkit reads, FOLDER is what words.py wrote, and NOISE is Speech Commands' _background_noise_.
Beside each utterance, the GMMs hear a copy through a telephone, a room, noise or MP3.
"""

import argparse
import logging
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path

import channels
import numpy as np
from channels import RATE
from noises import training_recordings
from speech import saved

import asrkit
from asrkit._core.parallel import parallel_map
from asrkit.corpus import read_inputs

UTTERANCES_A_SITTING = 6
NOISE_CLIPS = 200


def channel(rng, noises):
    """One way to be heard, as a function of samples."""
    speed, kind, room = rng.choice([0.9, 0.95, 1.05, 1.1]), rng.random(), channels.made_up_room(rng)
    noise = channels.band_limited(noises[rng.integers(len(noises))], rng.uniform(30, 900), rng.uniform(1500, 7900))
    decibels, low, high = rng.uniform(5, 22), rng.uniform(50, 300), rng.uniform(3400, 7900)

    def hear(samples):
        samples = channels.faster(samples, speed)
        if kind < 0.3:
            return channels.coded(channels.band_limited(samples, low, high), 8000, "WAV", "ULAW")
        if kind < 0.7:
            return channels.noisy(samples, noise, decibels, rng)
        samples = channels.reverberant(channels.band_limited(samples, low, 7900), room)
        samples = channels.noisy(samples, noise, decibels + 12, rng)
        return (
            channels.coded(samples, RATE, "MP3", "MPEG_LAYER_III", compression_level=0.85) if kind > 0.92 else samples
        )

    return hear


def sittings(corpus):
    """A minute or so of one speaker: about as much as decoding usually has to adapt with."""
    for _, spoken in groupby(corpus, lambda utterance: utterance.speaker):
        spoken = list(spoken)
        yield from (
            spoken[first : first + UTTERANCES_A_SITTING] for first in range(0, len(spoken), UTTERANCES_A_SITTING)
        )


def augmented(numbered_sitting, noises, folder):
    number, sitting = numbered_sitting
    hear = channel(np.random.default_rng(number), noises)
    return [
        saved(
            replace(each, id=f"copy-{number}-{turn}", speaker=f"copy-{number}"),
            lambda each=each: hear(each.load(RATE)),
            folder,
        )
        for turn, each in enumerate(sitting)
    ]


def noise_alone(number, noises, folder):
    """Teaches silence what noise is like when nothing louder sets the level."""
    rng = np.random.default_rng(number)
    samples = channels.faster(
        channels.excerpt(noises[max(0, rng.integers(-2, 4))], 4 * RATE, rng), rng.uniform(0.6, 1.3)
    )
    samples = channels.band_limited(samples, rng.uniform(30, 500), rng.uniform(1000, 7900))
    utterance = asrkit.Utterance(f"noise-{number}", folder, f"noise-{number}", "")
    return saved(utterance, lambda: samples / np.abs(samples).max() / 4, folder)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("corpora", nargs="+", type=Path)
    for name in ("--words", "--noise", "--work"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--output", "-o", required=True)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    (audio := arguments.work / "audio").mkdir(parents=True, exist_ok=True)

    clean = [replace(each, text=each.text.lower()) for each in read_inputs(arguments.corpora)]
    noises = training_recordings(arguments.noise)
    with asrkit.workers(arguments.jobs):
        copies = parallel_map(
            partial(augmented, noises=noises, folder=audio), list(enumerate(sittings(clean))), "Augmenting"
        )
        corpus = clean + [each for sitting in copies for each in sitting]
        corpus += [noise_alone(number, noises, audio) for number in range(NOISE_CLIPS)]
        words, work = (arguments.words / "lexicon.txt", arguments.words / "english.arpa.gz"), arguments.work / "gmm"
        asrkit.train(corpus, *words, until="sat", states=3000, gaussians=28_000, work=work).save(arguments.output)


if __name__ == "__main__":
    main()
