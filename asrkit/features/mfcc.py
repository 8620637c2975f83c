"""Mel-frequency cepstral coefficients: basis @ log(filters @ |FFT(window * frame)|²).

A preset is a choice of those three arrays, so a saved model holds its exact front end.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from asrkit._core.jit import kernel
from asrkit.errors import require

_FRAMES_AT_ONCE = 128  # their spectra stay in the processor's cache
_DECIBEL = np.log(10) / 10


@dataclass(frozen=True, eq=False)
class Mfcc:
    """Call it on mono samples between -1 and 1 for an array of shape (frames, coefficients).

    >>> Mfcc.kaldi(16000)(np.zeros(16000, np.float32)).shape
    (98, 13)
    """

    sample_rate: int
    shift: int
    """Samples from one frame to the next."""
    padding: int
    """Samples added at each end of the signal."""
    padding_mode: str
    remove_dc: bool
    preemphasis: float
    window: np.ndarray
    filters: np.ndarray
    """(bands, FFT size / 2 + 1)"""
    basis: np.ndarray
    """(coefficients, bands)"""
    floor: float
    dynamic_range: float | None = None
    """Energies are also floored this many decibels below the signal's highest."""

    def __post_init__(self) -> None:
        require(self.window.ndim == 1 and self.filters.ndim == self.basis.ndim == 2, "a window and two matrices")
        require(0 < self.shift <= len(self.window) <= self._fft_size, "frames that overlap and fit the FFT")
        require(0 <= self.padding <= len(self.window), "padding shorter than a frame")
        require(self.padding_mode in ("symmetric", "constant"), "a known padding")
        require(self.basis.shape[1] == len(self.filters), "a basis over the bands")
        require(np.isfinite(self.window.sum() + self.filters.sum() + self.basis.sum()), "finite filters")
        require(1000 <= self.sample_rate <= 400_000 and self.floor > 0, "a plausible sample rate and floor")

    @classmethod
    def kaldi(cls, sample_rate: int = 16000, coefficients: int = 13, bands: int = 23) -> Self:
        """As `compute-mfcc-feats --use-energy=false --dither=0`."""
        length = int(0.025 * sample_rate)
        fft_size = 1 << (length - 1).bit_length()
        mels = np.log1p(np.fft.rfftfreq(fft_size, 1 / sample_rate) / 700)
        corners, spacing = np.linspace(np.log1p(20 / 700), mels[-1], bands + 2, retstep=True)
        triangles = np.maximum(0, 1 - np.abs(mels - corners[1:-1, None]) / spacing)
        lifter = 1 + 11 * np.sin(np.pi * np.arange(coefficients) / 22)
        return cls(
            sample_rate,
            shift=int(0.01 * sample_rate),
            padding=0,
            padding_mode="symmetric",
            remove_dc=True,
            preemphasis=0.97,
            window=(32768 * np.hanning(length) ** 0.85).astype(np.float32),
            filters=triangles.astype(np.float32),
            basis=(lifter[:, None] * _cosines(coefficients, bands)).astype(np.float32),
            floor=float(np.finfo(np.float32).eps),
        )

    @classmethod
    def default(cls, sample_rate: int = 16000) -> Self:
        """Kaldi's, except that frame t is centred on the t-th 10 ms, and silence is never infinitely deep."""
        kaldi = cls.kaldi(sample_rate)
        return replace(kaldi, padding=(len(kaldi.window) - kaldi.shift) // 2, dynamic_range=80.0)

    @classmethod
    def librosa(
        cls, sample_rate: int = 22050, coefficients: int = 20, bands: int = 128, length: int = 2048, shift: int = 512
    ) -> Self:
        """As the transpose of `librosa.feature.mfcc`, whose `n_fft` is `length` here."""
        from librosa.filters import mel

        return cls(
            sample_rate,
            shift,
            padding=length // 2,
            padding_mode="constant",
            remove_dc=False,
            preemphasis=0.0,
            window=np.hanning(length + 1)[:-1].astype(np.float32),
            filters=mel(sr=sample_rate, n_fft=length, n_mels=bands),
            basis=(_cosines(coefficients, bands) / _DECIBEL).astype(np.float32),
            floor=1e-10,
            dynamic_range=80.0,
        )

    @property
    def frame_seconds(self) -> float:
        return self.shift / self.sample_rate

    @property
    def _fft_size(self) -> int:
        return 2 * (self.filters.shape[1] - 1)

    @cached_property
    def _interleaved_filters(self) -> np.ndarray:
        """The filters for squared real and imaginary parts, as they lie in a complex array."""
        return np.repeat(self.filters.T, 2, axis=0)

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        return self.cepstra(self.energies(samples))

    def energies(self, samples: np.ndarray) -> np.ndarray:
        """The power in each mel band: (frames, bands)."""
        require(np.ndim(samples) == 1, "mono samples")
        samples = np.ascontiguousarray(samples, np.float32)
        if self.padding and len(samples):
            samples = np.pad(samples, self.padding, self.padding_mode)  # type: ignore[call-overload]
        return self.unpadded_energies(samples)

    def unpadded_energies(self, samples: np.ndarray) -> np.ndarray:
        """Of each frame that lies wholly within the samples."""
        count = max(0, (len(samples) - len(self.window)) // self.shift + 1)
        energies = np.empty((count, len(self.filters)), np.float32)
        buffer = np.zeros((min(count, _FRAMES_AT_ONCE), self._fft_size), np.float32)
        for first in range(0, count, _FRAMES_AT_ONCE):
            frames = buffer[: count - first]
            _cut_frames(
                samples[first * self.shift :], self.shift, self.remove_dc, self.preemphasis, self.window, frames
            )
            # Unscaled, numpy would compute in double precision.
            parts = np.fft.rfft(frames, norm="forward").view(np.float32)
            np.matmul(np.square(parts, out=parts), self._interleaved_filters, out=energies[first : first + len(frames)])
        energies *= self._fft_size**2
        return energies

    def cepstra(self, energies: np.ndarray) -> np.ndarray:
        floor = self.floor
        if self.dynamic_range is not None:
            floor = max(floor, float(energies.max(initial=0)) * 10 ** (-self.dynamic_range / 10))
        return np.log(np.maximum(energies, np.float32(floor))) @ self.basis.T


def _cosines(coefficients: int, bands: int) -> np.ndarray:
    """The first rows of the orthonormal DCT-II."""
    basis = np.sqrt(2 / bands) * np.cos(np.pi / bands * np.outer(np.arange(coefficients), np.arange(bands) + 0.5))
    basis[0] /= np.sqrt(2)
    return basis


@kernel
def _cut_frames(
    samples: np.ndarray, shift: int, remove_dc: bool, preemphasis: float, window: np.ndarray, frames: np.ndarray
) -> None:
    length, lean = len(window), np.float32(preemphasis)
    for t in range(len(frames)):
        frame, out = samples[t * shift : t * shift + length], frames[t]
        total = np.float32(0)
        for n in range(length):
            total += frame[n]
        offset = np.float32(remove_dc * (1 - preemphasis) * total / length)
        out[0] = (frame[0] - lean * frame[0] - offset) * window[0]
        for n in range(length - 1):
            out[n + 1] = (frame[n + 1] - lean * frame[n] - offset) * window[n + 1]
