"""Adapt a model to five minutes of each of five speakers, and test on the rest of their files.

usage: adapt.py MODEL SUBSET

The adapted models are not kept, since they have heard test speech.
"""

import sys
from itertools import groupby, islice

import numpy as np

import asrkit
from asrkit.audio import audio_info

SPEAKERS, SECONDS = 5, 300


def word_error_rate(model, test):
    hypotheses = {result.id: result.text for result in asrkit.load(model).transcribe_corpus(test)}
    return asrkit.error_rate({each.id: each.text for each in test}, hypotheses)


def main(folder, subset):
    model = asrkit.Model.load(folder)
    print("speaker  words  before   after")
    for speaker, spoken in islice(groupby(asrkit.read_corpus(subset), lambda each: each.speaker), SPEAKERS):
        spoken = list(spoken)
        count = np.cumsum([audio_info(each.path).duration for each in spoken]).searchsorted(SECONDS)
        before, after = (word_error_rate(each, spoken[count:]) for each in (model, asrkit.adapt(model, spoken[:count])))
        print(f"{speaker:7}{before.words:7}{before.rate:8.1%}{after.rate:8.1%}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)
