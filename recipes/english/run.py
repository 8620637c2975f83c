"""Build the three ready English models, which share one lexicon, one language model and one set of states.

usage: run.py --books CORPUS... --an4 FOLDER --common-voice FOLDER --tune CORPUS --rooms FOLDER --noise FOLDER
              --music FOLDER --whisper FOLDER --words FOLDER --gmm MODEL --work WORK -o FOLDER
              [--confirmed N] [--minutes FRAMES SEQUENCES]

The books are parts of LibriSpeech's training sets, and --tune is its dev-clean. The Common Voice folder has train.tsv,
dev.tsv, and untranscribed.txt with the path of a clip on each line. The rooms are the Aachen impulse responses, and
the noise is Speech Commands' _background_noise_. The music is Ogg files with no singing, such as those of Debian's
singularity-music and hyperrogue-music. --whisper is whisper-tiny, converted for faster-whisper.
words.py and residual.py make --words, and gmm.py makes --gmm.

Each step is kept in WORK, so the same command goes on after a stop. It needs PyTorch, 60 GB of disk and 8 GB of memory.
"""

import argparse
import logging
import pickle
from dataclasses import fields, replace
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path

import distil
import heads
import labels
import noises
import numpy as np
import speech
import teacher
import torch
from export import write_onnx
from hearing import Hearings

import asrkit
from asrkit._core.storage import load_record
from asrkit.corpus import read_inputs
from asrkit.model_format import PARTS
from asrkit.ready import save_variant

ENCODERS = {"english": "openai/whisper-base", "english-fast": "openai/whisper-tiny"}
HEARD_BOOKS, COPIED_BOOKS = {"english": 1, "english-fast": 2}, 8
"""One in this many of the other utterances is heard, and gets an altered copy. Every clip of Common Voice does both."""
LABELLED_TOGETHER = 500


class Recipe:
    def __init__(self, arguments):
        self.given, self.work = arguments, arguments.work

    def kept(self, name, make):
        if not (path := self.work / f"{name}.pickle").exists():
            (draft := path.with_suffix(".draft")).write_bytes(pickle.dumps(make()))
            draft.replace(path)
        return pickle.loads(path.read_bytes())

    @cached_property
    def gmm(self):
        model, words = asrkit.Model.load(self.given.gmm).for_alignment, self.given.words
        model = model.with_acoustic(scorer=model.gmm).with_lexicon(asrkit.read_lexicon(words / "lexicon.txt"))
        trigram, residual = asrkit.read_arpa(words / "english.arpa.gz"), load_record(words / "residual", PARTS)
        return replace(model, language_model=replace(trigram, residual=residual))

    @cached_property
    def aligned(self):
        def align():
            voices = speech.clips(asrkit.read_corpus(self.given.common_voice / "train.tsv"), self.work / "clips")
            return speech.aligned([*voices, *speech.an4(self.given.an4), *read_inputs(self.given.books)], self.gmm)

        return self.kept("aligned", align)

    @cached_property
    def channels(self):
        given = self.given
        return noises.every_channel(given.rooms, given.noise, given.music, [each for each, _ in self.aligned])

    def encoder(self, name):
        encoder = asrkit.Encoder.open(ENCODERS[name])
        if name != "english":
            return encoder
        settings = {each.name: getattr(encoder, each.name) for each in fields(encoder)}
        return speech.Remembering(**settings, folder=self.work / "whisper-base")

    @cached_property
    def untranscribed(self):
        return speech.clips(speech.listed(self.given.common_voice / "untranscribed.txt"), self.work / "clips")

    @cached_property
    def lessons(self):
        def teach():
            return teacher.lessons(self.aligned, self.untranscribed, self.encoder("english"), self.gmm.phones)

        return self.kept("lessons", teach)

    def labels(self):
        """The model-labelled states of the untranscribed clips, which are kept a part at a time."""
        english = self.model("english").with_acoustic(front_end=self.encoder("english"))
        for first in range(0, len(self.untranscribed), LABELLED_TOGETHER):
            clips = self.untranscribed[first : first + LABELLED_TOGETHER]
            whisper = self.given.whisper if first < self.given.confirmed else None
            yield from self.kept(f"labels-{first}", partial(labels.model_labelled, clips, english, whisper))

    def encoded(self, name, encoder, utterances):
        return heads.encoded(self.gmm, self.lessons.phones, encoder, utterances, self.work / name)

    def on_whisper(self, name):
        voices = [pair for pair in self.aligned if pair[0].path.parent == self.work / "clips"]
        copied, heard = (voices + self.aligned[len(voices) :: step] for step in (COPIED_BOOKS, HEARD_BOOKS[name]))
        utterances = [*heads.listed(heard, self.work / "alignments")]
        utterances += self.kept("copies", lambda: heads.copies(copied, self.channels, self.work / "copies"))
        model = heads.fitted(self.encoded(name, self.encoder(name), utterances))
        return model.with_acoustic(front_end=asrkit.Encoder.open(ENCODERS[name]))

    def student(self):
        lessons, rng = self.lessons, np.random.default_rng()  # A run that goes on must not repeat its batches.
        lessons.add_labels(len(self.aligned), self.labels())
        hearings = Hearings(lessons.utterances, lessons.offsets, lessons.contexts, self.channels, rng)
        both, stages = distil.untrained(lessons), (distil.FRAMES, distil.SEQUENCES)
        checkpoints = [self.work / f"student-{stage.name}.pt" for stage in stages]
        for stage, minutes, checkpoint in zip(stages, self.given.minutes, checkpoints, strict=True):
            distil.train(both, hearings, lessons, stage, minutes, checkpoint)
        return distil.averaged(both, checkpoints)

    def on_student(self, student, layer):
        write_onnx(student, path := self.work / "student.onnx")
        some = [*heads.listed(self.aligned[::6], self.work / "alignments")]
        encoded = self.encoded("bundled", asrkit.Encoder.open(path, embed=True), some)
        return heads.with_own_layer(encoded, layer, self.lessons.log_priors())

    @cached_property
    def tuning_speech(self):
        """Common Voice's dev set, and the last two utterances of each dev-clean speaker."""
        speakers = groupby(asrkit.read_corpus(self.given.tune), lambda utterance: utterance.speaker)
        books = [each for _, spoken in speakers for each in list(spoken)[-2:]]
        return [*asrkit.read_corpus(self.given.common_voice / "dev.tsv"), *books]

    def model(self, name):
        fitted = self.kept(
            name, lambda: self.on_whisper(name) if name in ENCODERS else self.on_student(*self.student())
        )
        return self.kept(f"{name}-tuned", lambda: heads.tuned(fitted, self.tuning_speech))


def parse(arguments=None):
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--books", nargs="+", type=Path, required=True)
    for name in ("an4", "common-voice", "tune", "rooms", "noise", "music", "whisper", "words", "gmm", "work"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--confirmed", type=int, default=10**6, help="how many clips Whisper checks; by default all")
    parser.add_argument("--minutes", type=float, nargs=2, default=[480, 120], help="of the student's two stages")
    return parser.parse_args(arguments)


def main():
    arguments = parse()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    arguments.work.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)
    recipe = Recipe(arguments)
    recipe.model("bundled").save(arguments.output, compact=True)
    for name in ENCODERS:
        save_variant(recipe.model(name), arguments.output / name)


if __name__ == "__main__":
    main()
