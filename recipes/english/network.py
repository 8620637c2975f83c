"""The bundled model's MLP, which never hears a recording the same way twice.

Each hearing is through a new channel, and keeps the states of the clean alignment. It is normalised and
adapted as decoding would do it: with one utterance to go on or, like a command, with a second or so.

A short second lesson is mostly of such clips, through microphones more varied than an audiobook's. A clip is
too short for its mean to cancel that colour.
"""

from functools import partial
from itertools import chain
from typing import NamedTuple

import channels
import noises
import numpy as np
from channels import RATE

from asrkit._core.parallel import parallel_map
from asrkit._core.ragged import offsets_of
from asrkit.estimators.inputs import spliced
from asrkit.estimators.softmax import improve_layers, train_layers
from asrkit.features import Frames
from asrkit.gmm.posteriors import Posteriors
from asrkit.scorers.feature_maps import Rows
from asrkit.scorers.layered import LayeredScorer


class Lesson(NamedTuple):
    hearings: float
    """Of each utterance, on average."""
    clipped_share: float
    colour: float
    """The standard deviation of a microphone's effect on each cepstral coefficient."""
    rate: float
    first_seed: int


LESSONS = Lesson(4, 0.35, 0, 0.0018, 0), Lesson(0.7, 0.6, 9, 0.0005, 10**6)
HIDDEN = (512, 512, 512, 192)
NOISE_ALONE_SHARE = 0.03


def through_a_channel(samples, recordings, rng):
    samples, kind = channels.faster(samples, rng.uniform(0.86, 1.16)), rng.random(4)
    if kind[0] < 0.3:
        samples = channels.reverberant(samples, rng)
    if kind[1] < 0.55:
        samples = channels.noisy(samples, noises.any_noise(recordings, len(samples), rng), rng.uniform(4, 30), rng)
    if kind[2] < 0.35:
        samples = channels.band_limited(samples, rng.uniform(50, 350), rng.uniform(3400, 7900))
    if kind[3] < 0.2:
        return channels.coded(samples, 8000, "WAV", "ULAW")
    if kind[3] > 0.96:
        return channels.coded(samples, RATE, "MP3", "MPEG_LAYER_III", compression_level=0.85)
    return samples


def stretched(frames, length):
    return frames[np.arange(length) * len(frames) // length]


def features_of(cepstra, model):
    """Normalise and project cepstra that have been cut, stretched or coloured. C0 gives their levels."""
    levels = cepstra[:, 0] * 10 / np.log(10) / np.sqrt(len(model.front_end.filters))
    return model.acoustic.speech([Frames(cepstra, levels, np.zeros(len(levels), bool), model.frame_seconds)])[
        0
    ].features


def clips(cepstra, states, model, rng, colour):
    """Words said alone are slower than words read from a book."""
    cuts = np.cumsum(rng.integers(40, 160, len(states) // 40))
    for frames in np.split(np.arange(len(states)), cuts[cuts < len(states) - 20]):
        frames = stretched(frames, int(len(frames) * rng.uniform(0.95, 1.35)))
        microphone = colour and colour * rng.standard_normal(cepstra.shape[1], np.float32)
        yield features_of(cepstra[frames] + microphone, model), states[frames]


def adapted(cepstra, states, model, rng):
    """Decoding has no true states, so a transform from a part of them is nearer to what it finds."""
    features = features_of(cepstra, model)
    spoken = np.flatnonzero(~np.isin(states, model.phones.silence_states))
    spoken = np.roll(spoken, rng.integers(len(states)))[: int(len(spoken) * rng.uniform(0.3, 1))]
    held = Posteriors(spoken, states[spoken], np.ones(len(spoken), np.float32))
    return model.acoustic.adaptation.adapter().updated(features, held)(features), states


def hearing(numbered, lesson, model, recordings, pause):
    number, (utterance, states) = numbered
    rng, samples = np.random.default_rng(number), utterance.load(RATE)
    if rng.random() < NOISE_ALONE_SHARE:
        samples, states = noises.any_noise(recordings, len(samples), rng), np.full_like(states, pause)
    cepstra = model.front_end(through_a_channel(samples, recordings, rng).astype(np.float32))
    heard = cepstra, stretched(states, len(cepstra)), model, rng
    pieces = clips(*heard, lesson.colour) if rng.random() < lesson.clipped_share else [adapted(*heard)]
    return [(features.astype(np.float16), states) for features, states in pieces]


def hearings(lesson, speech, corpus, recordings, inputs):
    """The rows and states of them all, and the states' log priors."""
    by_id = {each.id: each for each in corpus}
    aligned = [(by_id[name], states) for name, _, states in speech.utterances()]
    whole, tenths = divmod(round(10 * lesson.hearings), 10)
    chosen = aligned * whole + [each for number, each in enumerate(aligned) if number % 10 < tenths]
    pause = speech.log_priors().argmax()
    hear = partial(hearing, lesson=lesson, model=speech.model, recordings=recordings, pause=pause)
    pieces = list(chain(*parallel_map(hear, list(enumerate(chosen, lesson.first_seed)), "Hearing")))
    features, states = map(np.concatenate, zip(*pieces, strict=True))
    bounds = offsets_of([len(each) for each, _ in pieces])
    counts = np.bincount(states, minlength=speech.state_count) + 1
    return Rows(inputs, features, bounds), states, np.log(counts / counts.sum()).astype(np.float32)


def network(speech, corpus, recordings):
    (first, second), inputs = LESSONS, spliced(speech)
    heard = partial(hearings, speech=speech, corpus=corpus, recordings=recordings, inputs=inputs)
    layers = train_layers(*heard(first), passes=1, rate=first.rate, hidden=HIDDEN)
    improve_layers(layers, *heard(second), passes=1, rate=second.rate, random=np.random.default_rng(0))
    return LayeredScorer("MLP", inputs, layers)
