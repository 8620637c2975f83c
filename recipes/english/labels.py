"""Model-labelled transcripts: the words on which `english` and Whisper agree, with their states (self-training).

The two err in different ways, since one has a lexicon and a trigram, and the other neither. So a word that both hear
is nearly always right, and the rest of its clip need not be. Even unchecked, the words are better than the student's.
"""

import logging

import numpy as np
from channels import RATE
from evaluate import said, whisper_of

import asrkit
from asrkit.evaluation import correct_words
from asrkit.features import Frames
from asrkit.hmm.emissions import Emissions
from asrkit.lattice import NO_WORD
from asrkit.lattice.states import align_arcs
from asrkit.recognition.decoders import build_decoder

UNCONFIRMED = -1
BEAMS = asrkit.Beams(9.0, 1500, lattice=0.0)
"""Narrow, since the words that only a wide search finds are seldom confirmed."""
WINDOW_SECONDS, GAP_SECONDS = 29, 0.3
"""Whisper always encodes 30 s, so it is given several clips at a time."""


def windows(clips):
    """Yield the samples of as many clips as fit in one window."""
    window = []
    for samples in (clip.load(RATE) for clip in clips):
        if window and sum(len(each) / RATE + GAP_SECONDS for each in [*window, samples]) > WINDOW_SECONDS:
            yield window
            window = []
        window.append(samples)
    yield window


def best_path(samples, model, decoder):
    """The word of each arc, which is "" for a pause, and the states of each arc's frames."""
    scores = model.acoustic.scorer.log_likelihoods(Frames.of(samples, model.front_end).features)
    best = decoder.decode(scores, model.weights, BEAMS, model.frame_seconds).only_best()
    paths = align_arcs(best, decoder.lexicon, model.phones, Emissions.of_table(scores), model.frame_seconds)
    words = ["" if word == NO_WORD else best.vocabulary[word] for word in best.words]
    return words, [paths.states[paths.offsets[path] : paths.offsets[path + 1]] for path in paths.of_arc]


def confirmed_states(words, states, verdicts):
    """Keep the states of the confirmed words, and of the pauses that only those touch."""
    kept = np.array([next(verdicts) if word else True for word in words])
    spoken, around = np.array([bool(word) for word in words]), np.pad(kept, 1, constant_values=True)
    kept &= spoken | (around[:-2] & around[2:] & spoken.any())
    return np.where(np.repeat(kept, list(map(len, states))), np.concatenate(states), UNCONFIRMED).astype(np.int16)


def model_labelled(clips, model, whisper_folder):
    """For each clip, the state of each frame, or UNCONFIRMED. With no Whisper, which is slow, all words are kept."""
    decoder = build_decoder(model, model.language_model)
    if whisper_folder is None:
        return [np.concatenate(best_path(clip.load(RATE), model, decoder)[1]).astype(np.int16) for clip in clips]
    whisper = whisper_of(whisper_folder)
    gap, labels, all_verdicts = np.zeros(int(GAP_SECONDS * RATE), np.float32), [], []
    for window in windows(clips):
        paths = [best_path(samples, model, decoder) for samples in window]
        text = whisper(np.hstack([part for each in window for part in (each * (0.06 / (each.std() + 1e-9)), gap)]))
        verdicts = correct_words(said(text), [word for words, _ in paths for word in words if word])
        all_verdicts, verdicts = all_verdicts + verdicts, iter(verdicts)
        labels += [confirmed_states(words, states, verdicts) for words, states in paths]
    logging.info("Whisper confirms %d of %d words", sum(all_verdicts), len(all_verdicts))
    return labels
