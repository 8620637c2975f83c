"""The bundled model's encoder: a small convolutional network from samples to frames of 20 ms.

It hears 80 log mel bands, less their mean over the last two seconds, in which loud frames count most. Each residual
block is a depthwise convolution over time and a gated linear unit, as in ConvNeXt (Liu and others, 2022) and Shazeer
(2020). Most blocks work at 40 ms, which halves their cost. Seven of them look at the next frame.
"""

import numpy as np
import torch
from channels import RATE
from librosa.filters import mel
from torch import nn
from torch.nn import functional

WINDOW, SHIFT, FFT, BANDS, STACKED = 400, 160, 512, 80, 4
LEADING = 280
"""With these samples before the speech, a frame's four windows are centred on it."""
MEAN_FRAMES, RANGE, TINY = 100, 14.0, 1e-10
"""Energies are floored at RANGE nats below the strongest band of the mean."""
OUTER, INNER, TAPS = 256, 320, 7
LOOK_AHEAD_SECONDS = 0.32


def mel_filters(warp=1.0):
    """Of shape (frequencies, bands). A warp above 1 makes a voice sound higher."""
    filters, bins = mel(sr=RATE, n_fft=FFT, n_mels=BANDS, fmin=40, fmax=7600), np.arange(FFT // 2 + 1)
    warped = np.interp(bins, [0, 0.7 * bins[-1], bins[-1]], [0, 0.7 * bins[-1] * warp, bins[-1]])
    return np.float32([np.interp(warped, bins, each) for each in filters]).T.copy()


def normalised(energies):
    """Turn mel energies of shape (rows, 2 frames + 2, bands) into the network's input."""
    frames = (energies.shape[1] - 2) // 2
    logs = (energies + TINY).log()
    taps = [logs[:, tap : tap + 2 * frames : 2] for tap in range(STACKED)]
    loudness = (energies[:, 2 : 2 + 2 * frames : 2] + TINY).sum(2, keepdim=True).sqrt()
    recent = torch.ones(frames, frames).tril().triu(1 - MEAN_FRAMES)
    mean = recent @ (loudness * taps[2]) / (recent @ loudness)
    floor = mean.amax(2, keepdim=True) - RANGE
    mean = mean.maximum(floor)
    return torch.cat([*(tap.maximum(floor) - mean for tap in taps), mean - mean.mean(2, keepdim=True)], 2) / 3


class Block(nn.Module):
    def __init__(self, width, looks_ahead):
        super().__init__()
        hidden = 4 * width // 3 // 64 * 64
        self.taps = nn.Parameter(0.15 * torch.randn(TAPS, width) + (torch.arange(TAPS) == TAPS - 2)[:, None])
        self.register_buffer("heard", (torch.arange(TAPS) < TAPS - 1 + looks_ahead).float()[:, None])
        self.norm = nn.LayerNorm(width)
        self.gate, self.wide, self.narrow = nn.Linear(width, hidden), nn.Linear(width, hidden), nn.Linear(hidden, width)

    def forward(self, values):
        padded, taps = functional.pad(values, (0, 0, TAPS - 2, 1)), self.taps * self.heard
        mixed = self.norm(sum(padded[:, tap : tap + values.shape[1]] * taps[tap] for tap in range(TAPS)))
        return values + self.narrow(functional.silu(self.gate(mixed)) * self.wide(mixed))


class Student(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Linear((STACKED + 1) * BANDS, OUTER)
        self.early = nn.Sequential(Block(OUTER, True))
        self.down = nn.Linear(2 * OUTER, INNER)
        self.middle = nn.Sequential(*(Block(INNER, number % 3 != 2) for number in range(8)))
        self.up = nn.Linear(INNER, 2 * OUTER)
        self.late = nn.Sequential(Block(OUTER, False))
        self.norm = nn.LayerNorm(OUTER)

    def forward(self, inputs):
        early = self.early(self.first(inputs))
        middle = self.middle(self.down(early.reshape(len(early), -1, 2 * OUTER)))
        return self.norm(self.late(early + self.up(middle).reshape(early.shape)))
