"""Time the ready models beside faster-whisper, as whole processes on one core. Run it on an idle machine.

usage: ready.py CORPUS WHISPER [--every N]

WHISPER is the folder of a model for faster-whisper. Every Nth file of the corpus is decoded.
"""

import argparse
import sys
from pathlib import Path

from measure import ASRKIT, process, report

import asrkit
from asrkit.audio import audio_info
from asrkit.ready import BUNDLED, READY_MODELS

WHISPER = """
import sys, faster_whisper
model = faster_whisper.WhisperModel(sys.argv[1], device="cpu", compute_type="int8", cpu_threads=1)
for path in sys.argv[2:]:
    segments, _ = model.transcribe(path, language="en", beam_size=1, temperature=0, without_timestamps=True)
    print("".join(segment.text for segment in segments))
"""


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("whisper", type=Path)
    parser.add_argument("--every", type=int, default=1)
    arguments = parser.parse_args()
    files = [each.path for each in asrkit.read_corpus(arguments.corpus)][:: arguments.every]
    seconds = sum(audio_info(path).duration for path in files)
    theirs = process(sys.executable, "-c", WHISPER, arguments.whisper, *files)
    report("faster-whisper", theirs.cpu, note=f"{seconds:.0f} s of audio, {theirs.megabytes:.0f} MB")
    for model in BUNDLED, *READY_MODELS:
        decode = *ASRKIT, "decode", "--model", model, "--jobs", 1
        process(*decode, files[0])  # This fills the caches.
        ours = process(*decode, *files)
        note = f"{seconds / ours.cpu:.0f} times real time, {ours.megabytes:.0f} MB"
        report(Path(model).name, ours.cpu, "faster-whisper", theirs.cpu, note)


if __name__ == "__main__":
    main()
