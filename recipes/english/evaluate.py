"""Word error rates of the ready models and of their peers, each file on its own, in several conditions.

usage: evaluate.py LIBRISPEECH NOISE WORK [--system NAME]... [--only CONDITION]... [--files N]
                   [--common-voice CORPUS] [--prompts CORPUS] [--music FOLDER]

LIBRISPEECH holds dev-clean and dev-other, and NOISE is Speech Commands' _background_noise_. A system is "bundled",
any other name or folder that asrkit.load takes, "pocketsphinx", or the folder of a model for faster-whisper.
Results are kept in WORK, so a run can be stopped and continued.
"""

import argparse
import json
import re
from dataclasses import replace
from itertools import groupby, islice, zip_longest
from pathlib import Path

import numpy as np
import soundfile
import soxr
from channels import RATE, excerpt, noisy, within_range

import asrkit
from asrkit.evaluation import correct_words
from asrkit.text import fold, spoken_forms

TEST_NOISES = ("running_tap", "dude_miaowing")
TITLES = {"mr": "mister", "mrs": "missus", "dr": "doctor"}


def first_of_each_speaker(folder, count):
    speakers = groupby(asrkit.read_corpus(folder), lambda utterance: utterance.speaker)
    turns = zip_longest(*(list(spoken)[:count] for _, spoken in speakers))
    return [utterance for turn in turns for utterance in turn if utterance][:400]


def rewritten(utterances, folder, change, rate=RATE, subtype="PCM_16"):
    folder.mkdir(parents=True, exist_ok=True)
    for number, utterance in enumerate(utterances):
        path = folder / f"{utterance.id}.wav"
        if not path.exists():
            soundfile.write(path, within_range(change(utterance.load(RATE), number)), rate, subtype)
        yield replace(utterance, path=path)


def plain_sentences(corpus):
    """Of 3 to 30 words, with no figure or symbol whose reading could be disputed."""
    for utterance in corpus:
        words = re.sub("[-.,?!]", " ", utterance.text).split()
        if 3 <= len(words) <= 30 and all(re.fullmatch("[A-Za-z']+", word) for word in words):
            yield replace(utterance, text=" ".join(words), speaker=utterance.id)


def without_speech(name, recordings, folder):
    """Twenty excerpts of five seconds."""
    rng = np.random.default_rng(0)
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(20):
        path = folder / f"{name}-{number}.wav"
        soundfile.write(path, excerpt(recordings[number % len(recordings)], 5 * RATE, rng), RATE)
        yield asrkit.Utterance(path.stem, path, path.stem, "")


def conditions(arguments):
    clean, work = first_of_each_speaker(arguments.librispeech / "dev-clean", 10), arguments.work
    noises = [soundfile.read(arguments.noise / f"{name}.wav")[0] for name in TEST_NOISES]

    def with_noise(samples, number):
        return noisy(samples, noises[(number + number // 40) % 2], 10, np.random.default_rng(number))

    if arguments.common_voice:
        yield "common-voice", asrkit.read_corpus(arguments.common_voice)
    yield "dev-400", clean
    if (arguments.librispeech / "dev-other").exists():
        yield "dev-other-400", first_of_each_speaker(arguments.librispeech / "dev-other", 13)
    yield "8-khz-mu-law", rewritten(clean, work / "8k", lambda x, _: soxr.resample(x, RATE, 8000), 8000, "ULAW")
    yield "noise-10-db", rewritten(clean, work / "noise", with_noise)
    if arguments.prompts:
        yield "prompts", islice(plain_sentences(asrkit.read_corpus(arguments.prompts)), 100)
    hiss = np.random.default_rng(0).normal(size=10 * RATE)
    yield "silence", without_speech("silence", [level * hiss for level in (0, 3e-5, 3e-4, 1e-3)], work / "sounds")
    for name, noise in zip(TEST_NOISES, noises, strict=True):
        yield name, without_speech(name, [noise], work / "sounds")
    if arguments.music:
        pieces = [asrkit.Utterance("", path, "").load(RATE) for path in sorted(arguments.music.glob("*.wav"))]
        yield "music", without_speech("music", pieces, work / "sounds")


def pocketsphinx():
    from pocketsphinx import Decoder

    decoder = Decoder(loglevel="FATAL")

    def transcribe(utterance):
        decoder.reinit_feat()  # forget the last file's mean
        decoder.start_utt()
        decoder.process_raw((utterance.load(RATE).clip(-1, 1) * 32767).astype("<i2").tobytes(), full_utt=True)
        decoder.end_utt()
        return decoder.hyp().hypstr if decoder.hyp() else "", None

    return transcribe


def whisper_of(folder):
    """A function from samples to their text, by faster-whisper with 8-bit weights and greedy search."""
    from faster_whisper import WhisperModel

    model = WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=1)
    settings = {"language": "en", "beam_size": 1, "temperature": 0, "without_timestamps": True}
    return lambda samples: "".join(segment.text for segment in model.transcribe(samples, **settings)[0])


def transcriber(system):
    """A function from an utterance to its text and, if the system has them, the confidences of its words."""
    if system == "pocketsphinx":
        return pocketsphinx()
    if Path(system, "model.bin").exists():
        whisper = whisper_of(system)
        return lambda utterance: (whisper(utterance.load(RATE)), None)
    recognizer = asrkit.load(None if system == "bundled" else system)

    def transcribe(utterance):
        result = recognizer.transcribe(utterance)
        return result.text, [word.confidence for word in result.words]

    return transcribe


def said(text):
    """The words of a text, with figures and titles written out, so that no system loses by how it writes them."""
    text = " ".join(word for token in spoken_forms(text, ()) for word in token.readings[0])
    return [TITLES.get(word, word) for word in fold(text).split()]


def report(utterances, results):
    references = {each.id: " ".join(said(each.text)) for each in utterances}
    if not any(references.values()):
        counts = [len(re.findall(r"[\w']+", text)) for text, _ in results]
        return f"{np.count_nonzero(counts)} with words, {sum(counts)} words in all"
    hypotheses = {each.id: " ".join(said(text)) for each, (text, _) in zip(utterances, results, strict=True)}
    errors = asrkit.error_rate(references, hypotheses)
    if results[0][1] is None:
        return str(errors)
    confidences = np.hstack([each for _, each in results])
    found = ([TITLES.get(word, word) for word in text.split()] for text, _ in results)
    right = np.hstack([correct_words(*pair) for pair in zip(map(str.split, references.values()), found, strict=True)])
    gap = np.abs(np.bincount((10 * confidences).astype(int).clip(max=9), confidences - right)).sum() / len(right)
    return f"{errors}; mean confidence {confidences.mean():.1%}, {right.mean():.1%} right, calibration error {gap:.1%}"


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("librispeech", "noise", "work", "--common-voice", "--prompts", "--music"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--system", action="append")
    parser.add_argument("--only", action="append", help="the name of a condition")
    parser.add_argument("--files", type=int, help="of each condition, taking the speakers in turn")
    arguments = parser.parse_args()
    wanted = (pair for pair in conditions(arguments) if not arguments.only or pair[0] in arguments.only)
    sets = {name: list(islice(utterances, arguments.files)) for name, utterances in wanted}
    for system in arguments.system or ["bundled", "english-fast", "english"]:
        transcribe = transcriber(system)
        for name, utterances in sets.items():
            (folder := arguments.work / Path(system).name / name).mkdir(parents=True, exist_ok=True)
            paths = [folder / f"{each.id.replace('/', '-')}.json" for each in utterances]
            for path, utterance in zip(paths, utterances, strict=True):
                if not path.exists():
                    path.write_text(json.dumps(transcribe(utterance)), encoding="utf-8")
            results = [json.loads(path.read_text(encoding="utf-8")) for path in paths]
            print(f"{Path(system).name:13} {name:14} {len(paths):4} files ", report(utterances, results), flush=True)


if __name__ == "__main__":
    main()
