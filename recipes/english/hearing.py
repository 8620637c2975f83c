"""Batches for the student, which never hears a recording the same way twice. The teacher heard it clean."""

from itertools import pairwise

import numpy as np
import student
import torch
from channels import RATE, excerpt

from asrkit.hmm.context import ALONE, CENTRE, INITIAL, PART, POSITION, SILENCE, field

FRAME = 2 * student.SHIFT
ROWS, ROW_FRAMES = 20, 256
NOISE_SHARE, CLIP_SHARE = 0.05, 0.07
PAUSE, UNKNOWN = -1, -2
"""In place of a frame's number: there is no speech here, or this is the silence that pads the input."""


def word_spans(contexts):
    """The first frame and the end of each aligned word that is long enough to be a command."""
    pauses = field(contexts, CENTRE) == SILENCE
    opening = np.isin(field(contexts, POSITION), (INITIAL, ALONE)) & (field(contexts, PART) == 0)
    bounds = 1 + np.flatnonzero((opening | pauses)[1:] & (np.diff(contexts) != 0))
    spans = np.column_stack([bounds[:-1], bounds[1:]])[~pauses[bounds[:-1]]]
    lengths, before_pause = spans[:, 1] - spans[:, 0], pauses[spans[:, 1]]
    return spans[(lengths >= np.where(before_pause, 10, 18)) & (lengths < 50)]


def one_word_clips(spans, length, rng):
    """Frame numbers for single words with pauses between them."""
    frames, first = np.full(length + 50, PAUSE), rng.integers(25)
    while first < length:
        word = np.arange(*spans[rng.integers(len(spans))])
        frames[first : first + len(word)] = word
        first += len(word) + rng.integers(10, 50)
    return frames[:length]


class Hearings:
    """All the speech lies end to end, and a row of a batch is five seconds of it."""

    def __init__(self, utterances, offsets, contexts, channels, rng):
        self.samples = np.zeros((offsets[-1], FRAME), np.int16)
        for utterance, (first, end) in zip(utterances, pairwise(offsets), strict=True):
            samples = utterance.load(RATE)[: (end - first) * FRAME].reshape(-1, FRAME)
            self.samples[first:end] = ((samples - samples.mean()) * (1500 / (samples.std() + 1e-9))).clip(-32e3, 32e3)
        self.spans, self.channels, self.rng, self.starts = word_spans(contexts), channels, rng, []
        self.filters = [torch.from_numpy(student.mel_filters(warp)) for warp in np.geomspace(0.87, 1.15, 31)]
        self.window = torch.hann_window(student.WINDOW)

    def batch(self):
        """The network's input, and for each of its frames the number of the teacher's."""
        energies, frames = zip(*(self._row() for _ in range(ROWS)), strict=True)
        inputs = student.normalised(torch.stack(energies))
        for row in inputs.view(ROWS, ROW_FRAMES, -1, student.BANDS):  # SpecAugment (Park and others, 2019), lightly
            band, frame = self.rng.integers(student.BANDS), self.rng.integers(ROW_FRAMES)
            row[:, :, band : band + self.rng.integers(10)] = 0
            row[frame : frame + self.rng.integers(5), :-1] = 0
        return inputs, torch.from_numpy(np.stack(frames))

    def _next_start(self):
        if not self.starts:
            starts = np.arange(self.rng.integers(ROW_FRAMES), len(self.samples) - 2 * ROW_FRAMES, ROW_FRAMES)
            self.starts = list(self.rng.permutation(starts))
        return self.starts.pop()

    def _row(self):
        """The tempo changes with the step between windows, and the voice with the filters, so both cost nothing."""
        rng, kind = self.rng, self.rng.random()
        is_clips = NOISE_SHARE <= kind < NOISE_SHARE + CLIP_SHARE
        step = int(student.SHIFT * (rng.uniform(0.7, 1.05) if is_clips else rng.uniform(0.87, 1.17)))
        length = ROW_FRAMES * step // student.SHIFT + 4
        if kind < NOISE_SHARE:
            frames, samples = np.full(length, PAUSE), excerpt(self.channels.noise, length * FRAME, rng)
        else:
            frames = one_word_clips(self.spans, length, rng) if is_clips else self._next_start() + np.arange(length)
            samples = self.samples[frames].ravel() * np.float32(4e-5)
            if is_clips:
                fades = np.interp(np.arange(len(samples)) / FRAME - 0.5, np.arange(length), frames >= 0)
                hiss = excerpt(self.channels.noise, len(samples), rng) * 10 ** rng.uniform(-4, -1)
                samples = np.float32(samples * (2 * fades - 1).clip(0) + hiss)
        samples = np.pad(self.channels(samples, rng, harshness=0.85), (student.LEADING, 0))
        if rng.random() < 0.2:
            end = length - rng.integers(12, 25)
            samples[student.LEADING + end * FRAME :], frames[end:] = 0, UNKNOWN
        windows = torch.from_numpy(samples).unfold(0, student.WINDOW, step)[: 2 * ROW_FRAMES + 2] * self.window
        spectra = torch.fft.rfft(windows, student.FFT)
        energies = (spectra.real.square() + spectra.imag.square()) @ self.filters[int(rng.triangular(0, 15.5, 31))]
        microphone = np.interp(np.linspace(0, 7, student.BANDS), np.arange(8), rng.normal(0, rng.uniform(0, 1.2), 8))
        centres = (2 * np.arange(ROW_FRAMES) + 1.5) * step + student.WINDOW / 2 - student.LEADING
        return energies * torch.from_numpy(np.exp(microphone, dtype=np.float32)), frames[(centres // FRAME).astype(int)]
