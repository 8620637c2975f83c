"""Measure the aligner: agreement with Montreal Forced Aligner, an hour with the wrong text, and wrong words.

usage: run.py MODEL DEV_CLEAN [--audio CORPUS --textgrids FOLDER] [--only NAME]...

`--only phones` measures the phone loop against the aligned phones. For that and for the agreement, --utterances N
takes only the first N of each speaker.
TEXTGRIDS holds MFA's automatic alignments of utterances in AUDIO, whose speakers MODEL must not have heard.
"""

import argparse
import resource
import tempfile
import time
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np
import soundfile
from praatio import textgrid

import asrkit
from asrkit.hmm.phone_set import base_name

RATE = 16000


def pocketsphinx_times(utterances):
    from pocketsphinx import Decoder

    decoder = Decoder(loglevel="FATAL", lm=None)
    for utterance in utterances:
        try:
            decoder.set_align_text(utterance.text.lower())
        except RuntimeError:  # it has no pronunciation for a word
            continue
        decoder.start_utt()
        decoder.process_raw((utterance.load(RATE) * 32767).astype("<i2").tobytes(), full_utt=True)
        decoder.end_utt()
        words = [each for each in decoder.seg() or () if each.word[0] not in "<["]
        yield utterance.id, [(each.start_frame / 100, (each.end_frame + 1) / 100) for each in words]


def agreement(recognizer, arguments):
    theirs = {}
    for path in arguments.textgrids.rglob("*.TextGrid"):
        theirs[path.stem] = [entry[:2] for entry in textgrid.openTextgrid(path, False).getTier("words").entries]
    utterances = [each for each in asrkit.read_corpus(arguments.audio) if each.id in theirs]
    utterances = [
        each for _, own in groupby(utterances, lambda each: each.speaker) for each in list(own)[: arguments.utterances]
    ]
    ours = {
        each.id: [(word.start, word.end) for word in getattr(each, "words", ())]
        for each in recognizer.align_corpus(utterances)
    }
    peer = {id: times for id, times in pocketsphinx_times(utterances) if len(times) == len(theirs[id])}
    for name, times in [
        ("asrkit", ours),
        ("asrkit, same files", {id: ours[id] for id in peer}),
        ("PocketSphinx", peer),
    ]:
        errors = np.concatenate(
            [np.array(each, float) - theirs[id] for id, each in times.items() if len(each) == len(theirs[id])]
        )
        late, errors = np.nanmean(errors) * 1000, np.abs(errors).round(4) * 1000
        print(
            f"{name:19}{len(times)} files: median {np.nanmedian(errors):.0f} ms, mean {np.nanmean(errors):.1f} ms, "
            f"{np.mean(errors <= 50):.1%} within 50 ms, {late:+.1f} ms later, {np.isnan(errors).mean():.2%} not placed"
        )


def long_recording(recognizer, arguments):
    utterances, rest = dev_400(arguments.dev_clean)
    with tempfile.TemporaryDirectory() as folder:
        with soundfile.SoundFile(path := Path(folder, "joined.wav"), "w", RATE, 1) as file:
            bounds = np.cumsum(
                [0] + [file.write(samples := each.load(RATE)) or len(samples) / RATE for each in utterances]
            )
        spoken = [(each.text, number) for number, each in enumerate(utterances)]
        missing = [each for each in spoken if each[1] % 20 != 10]
        extra = [part for each in spoken for part in [each, (rest[each[1] * 5].text, -1)][: 1 + (each[1] % 20 == 10)]]
        for name, sentences in [("every 20th sentence missing", missing), ("20 sentences never spoken", extra)]:
            began = time.process_time()
            result = recognizer.align(path, " ".join(text for text, _ in sentences))
            speed = bounds[-1] / (time.process_time() - began)
            homes = np.array([number for text, number in sentences for _ in text.split()])
            middles = np.array([(word.start, word.end) for word in result.words], float).mean(axis=1)
            inside = ((bounds[homes] <= middles) & (middles <= bounds[homes + 1]))[homes >= 0]
            unspoken = (
                f", {np.isnan(middles[homes < 0]).mean():.1%} of the others without times" if (homes < 0).any() else ""
            )
            print(
                f"{name}: {inside.mean():.2%} of spoken words in their sentence{unspoken}, "
                f"{len(result.gaps)} gaps, {speed:.0f} times real time"
            )
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def wrong_words(recognizer, arguments):
    utterances, _ = dev_400(arguments.dev_clean)
    said = np.array([word for each in utterances for word in each.text.split()], object)
    written, rng = said.copy(), np.random.default_rng(0)
    written[10::20] = rng.choice(said, len(said[10::20]))
    texts = np.split(written, np.cumsum([len(each.text.split()) for each in utterances])[:-1])
    results = recognizer.align_corpus(
        [replace(each, text=" ".join(text)) for each, text in zip(utterances, texts, strict=True)]
    )
    scores = np.array([word.score for result in results for word in result.words], float)
    wrong, worst = written != said, scores <= np.nanquantile(scores, 0.1)
    print(
        f"wrong words: {worst[wrong].mean():.1%} in the worst-scored tenth, "
        f"and {np.isnan(scores[wrong]).mean():.1%} without times"
    )
    print(
        f"right words: {np.isnan(scores[~wrong]).mean():.2%} without times; "
        f"median score {np.nanmedian(scores[~wrong]):.1f}, wrong {np.nanmedian(scores[wrong]):.1f}"
    )


def phone_errors(recognizer, arguments):
    speakers = groupby(asrkit.read_corpus(arguments.dev_clean), lambda each: each.speaker)
    utterances = [each for _, spoken in speakers for each in list(spoken)[: arguments.utterances]]
    said = {
        result.id: " ".join(base_name(phone.phone) for word in result.words for phone in word.phones)
        for result in recognizer.align_corpus(utterances)
    }
    began = time.process_time()
    results = list(asrkit.load(recognizer.model, phone_loop=True).transcribe_corpus(utterances))
    speed = sum(each.end for each in results) / (time.process_time() - began)
    rate = asrkit.error_rate(said, {each.id: each.text for each in results})
    print(f"phone loop, {len(utterances)} utterances: {rate}, {speed:.0f} times real time")


def dev_400(folder):
    """The first ten utterances of each speaker, and the others."""
    speakers = [list(spoken) for _, spoken in groupby(asrkit.read_corpus(folder), lambda each: each.speaker)]
    return [each for spoken in speakers for each in spoken[:10]], [each for spoken in speakers for each in spoken[10:]]


def main():
    measures = {"long": long_recording, "wrong": wrong_words, "agreement": agreement, "phones": phone_errors}
    parser = argparse.ArgumentParser(usage=__doc__)
    for name in ("model", "dev_clean", "--audio", "--textgrids"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--only", choices=measures, action="append")
    parser.add_argument("--utterances", type=int)
    arguments = parser.parse_args()
    with asrkit.workers(1):
        for name in arguments.only or list(measures)[: 3 if arguments.textgrids else 2]:
            measures[name](asrkit.load(arguments.model), arguments)


if __name__ == "__main__":
    main()
