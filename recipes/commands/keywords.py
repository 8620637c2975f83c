"""Live keyword spotting beside PocketSphinx's spotter: misses, false alarms, delay, and the CPU that listening takes.

usage: keywords.py CORPUS [--every N] [--keywords N] [--model MODEL]
                   [--false-alarms RATE]... [--pocketsphinx THRESHOLD]...

The utterances are joined into one stream. The keywords are words of six letters or more from their transcripts, and
their true times come from forced alignment. False alarms are counted for each keyword, in an hour of speech.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from speech import CHUNK, RATE, live_results

import asrkit

QUIET_SECONDS = 30


def joined(utterances):
    """The samples, and the word, the start and the end of each word in them."""
    pieces, words = [each.load(RATE) for each in utterances], []
    starts = np.cumsum([0, *map(len, pieces)]) / RATE
    for start, result in zip(starts, asrkit.load().align_corpus(utterances), strict=False):
        words += [(word.word.lower(), start + word.start, start + word.end) for word in result.words if word.phones]
    return np.hstack(pieces), words


def ours(model, keywords, false_alarms):
    """A function that starts a stream, and returns one from samples to (keyword, middle, time of the report)."""
    recognizer = asrkit.load(model)

    def start():
        stream = recognizer.stream(RATE, keywords=keywords, false_alarms=false_alarms)
        return lambda samples: [
            (each.keyword, (each.start + each.end) / 2, now) for now, each in live_results(stream, samples)
        ]

    return start


def pocketsphinx(keywords, threshold):
    from pocketsphinx import Decoder

    def start():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "keywords").write_text("".join(f"{word} /{threshold}/\n" for word in keywords), "utf-8")
            decoder = Decoder(kws=f"{folder}/keywords", loglevel="FATAL")

        def listen(samples):
            found, pcm = [], (samples.clip(-1, 1) * 32767).astype("<i2")
            decoder.start_utt()
            for first in range(0, len(pcm), CHUNK):
                decoder.process_raw(pcm[first : first + CHUNK].tobytes())
                if decoder.hyp():
                    now = (first + CHUNK) / RATE
                    found += [
                        (each.word.strip(), now - (each.end_frame - each.start_frame) / 200 - 0.1, now)
                        for each in decoder.seg()
                    ]
                    decoder.end_utt()
                    decoder.start_utt()
            return found

        return listen

    return start


def report(name, start, samples, spoken, keywords):
    shares, hiss = [], np.random.default_rng(0).normal(0, 1e-3, QUIET_SECONDS * RATE).astype(np.float32)
    for audio in hiss, samples:
        listen, began = start(), time.process_time()
        found = listen(audio)
        shares.append((time.process_time() - began) * RATE / len(audio))
    waiting, delays = [each for each in spoken if each[0] in keywords], []
    count = len(waiting)
    for keyword, middle, now in found:
        if hit := next(
            (each for each in waiting if each[0] == keyword and each[1] - 0.3 < middle < each[2] + 0.3), None
        ):
            waiting.remove(hit)
            delays.append(now - hit[2])
    alarms = (len(found) - len(delays)) / len(keywords) / (len(samples) / RATE / 3600)
    print(
        f"{name}: {len(waiting) / count:.1%} of {count} missed, {alarms:.2f} false alarms an hour for each; "
        f"median delay {np.median(delays):.2f} s, {np.mean(np.less(delays, 0.3)):.0%} within 0.3 s; "
        f"CPU {shares[0]:.1%} in quiet, {shares[1]:.1%} in speech",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--keywords", type=int, default=100)
    parser.add_argument("--model")
    parser.add_argument("--false-alarms", type=float, action="append")
    parser.add_argument("--pocketsphinx", action="append", metavar="THRESHOLD", default=[])
    arguments = parser.parse_args()
    with asrkit.workers(1):
        samples, spoken = joined(list(asrkit.read_corpus(arguments.corpus))[:: arguments.every])
    language_model = asrkit.Model.load().language_model
    words = sorted({word for word, _, _ in spoken if len(word) >= 6 and word in language_model.vocabulary})
    keywords = np.random.default_rng(0).permutation(words)[: arguments.keywords].tolist()
    for rate in arguments.false_alarms or ():
        report(f"--false-alarms {rate:g}", ours(arguments.model, keywords, rate), samples, spoken, keywords)
    for threshold in arguments.pocketsphinx:
        report(f"PocketSphinx at {threshold}", pocketsphinx(keywords, threshold), samples, spoken, keywords)


if __name__ == "__main__":
    main()
