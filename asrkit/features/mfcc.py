"""Mel-frequency cepstral coefficients (MFCCs; Davis and Mermelstein, 1980).

A phone is told by the rough shape of its spectrum, and not by the pitch or the phase. MFCCs keep that shape in about
13 numbers for each 10 ms:

1. Cut the signal into frames of 25 ms. In each, subtract the mean, raise the treble (pre-emphasis: x_n − 0.97 x_{n−1}),
   and taper the ends with a `window`.
2. Take the power spectrum of each frame, by the FFT.
3. Sum it under triangular `filters` that are evenly spaced in mel = 1127 ln(1 + f / 700). Like the ear, they are
   narrow at low frequencies and wide at high ones.
4. Take logarithms, so that the gain and the microphone's frequency response become constants to subtract.
5. Take the discrete cosine transform (the `basis`), and keep its first coefficients. They describe the smooth
   envelope, and are nearly uncorrelated, which suits Gaussians with diagonal covariances.

    c = basis @ log(filters @ |FFT(window * frame)|²)

A preset is a choice of those three arrays, so a saved model holds its exact front end.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from asrkit._core.jit import kernel
from asrkit.errors import require

_FRAMES_AT_ONCE = 128  # their spectra stay in the processor's cache
_DECIBEL = np.log(10) / 10


@dataclass(frozen=True, eq=False, repr=False)
class Mfcc:
    """The MFCC front end. Make one with `default`, `kaldi` or `librosa`, and call it on samples.

    Examples
    --------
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
        shaped = self.window.ndim == 1 and self.filters.ndim == self.basis.ndim == 2
        require(shaped, "The window must be a vector, and the filters and the basis must be matrices.")
        require(0 < self.shift <= len(self.window) <= self._fft_size, "The frames must overlap, and fit the FFT.")
        require(0 <= self.padding <= len(self.window), "The padding must not be longer than a frame.")
        require(self.padding_mode in ("symmetric", "constant"), 'The padding must be "symmetric" or "constant".')
        require(self.basis.shape[1] == len(self.filters), "The basis must have a column for each filter.")
        require(np.isfinite(self.window.sum() + self.filters.sum() + self.basis.sum()), "The filters must be finite.")
        require(1000 <= self.sample_rate <= 400_000, "The sample rate must be from 1 to 400 kHz.")
        require(self.floor > 0, "The floor of the energies must be above zero.")

    def __repr__(self) -> str:
        return f"<{self.dimensions} MFCCs every {1000 * self.frame_seconds:.3g} ms, at {self.sample_rate} Hz>"

    def __str__(self) -> str:
        return f"{self.dimensions} MFCCs"

    @classmethod
    def kaldi(cls, sample_rate: int = 16000, coefficients: int = 13, bands: int = 23) -> Self:
        """Return the MFCCs of Kaldi's `compute-mfcc-feats --use-energy=false --dither=0`.

        Parameters
        ----------
        sample_rate : int
            Of the samples that it will be called on, in hertz.
        coefficients, bands : int
            The number of cepstral coefficients, and of the mel filters that they are made from.
        """
        length = int(0.025 * sample_rate)
        fft_size = 1 << (length - 1).bit_length()
        mels = np.log1p(np.fft.rfftfreq(fft_size, 1 / sample_rate) / 700)
        corners, spacing = np.linspace(np.log1p(20 / 700), mels[-1], bands + 2, retstep=True)
        triangles = np.maximum(0, 1 - np.abs(mels - corners[1:-1, None]) / spacing)
        # The lifter is a fixed weight for each coefficient, which brings them to similar sizes.
        lifter = 1 + 11 * np.sin(np.pi * np.arange(coefficients) / 22)
        return cls(
            sample_rate,
            shift=int(0.01 * sample_rate),
            padding=0,
            padding_mode="symmetric",
            remove_dc=True,
            preemphasis=0.97,
            # Kaldi takes 16-bit samples, and its Povey window is a Hann window to the power 0.85.
            window=(32768 * np.hanning(length) ** 0.85).astype(np.float32),
            filters=triangles.astype(np.float32),
            basis=(lifter[:, None] * _cosines(coefficients, bands)).astype(np.float32),
            floor=float(np.finfo(np.float32).eps),
        )

    @classmethod
    def default(cls, sample_rate: int = 16000) -> Self:
        """Return the MFCCs that asrkit trains on.

        They are Kaldi's, except that frame t is centred on the t-th 10 ms, and that no energy lies more than 80 dB
        below the highest.
        """
        kaldi = cls.kaldi(sample_rate)
        return replace(kaldi, padding=(len(kaldi.window) - kaldi.shift) // 2, dynamic_range=80.0)

    @classmethod
    def librosa(
        cls, sample_rate: int = 22050, coefficients: int = 20, bands: int = 128, length: int = 2048, shift: int = 512
    ) -> Self:
        """Return the MFCCs of `librosa.feature.mfcc`, with frames in rows.

        The parameters are librosa's `sr`, `n_mfcc`, `n_mels`, `n_fft` and `hop_length`, in that order.
        """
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
    def dimensions(self) -> int:
        return len(self.basis)

    @property
    def context_seconds(self) -> float:
        return (len(self.window) - self.shift) / 2 / self.sample_rate

    def has_filterbank_of(self, other: "Mfcc") -> bool:
        """Whether the two give the same log energies, and so differ at most in their basis."""
        names = [each.name for each in fields(self) if each.name != "basis"]
        return all(np.array_equal(getattr(self, name), getattr(other, name)) for name in names)

    @property
    def _fft_size(self) -> int:
        return 2 * (self.filters.shape[1] - 1)

    @cached_property
    def _interleaved_filters(self) -> np.ndarray:
        """The filters for squared real and imaginary parts, as they lie in a complex array."""
        return np.repeat(self.filters.T, 2, axis=0)

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """Compute the MFCCs of a signal.

        Parameters
        ----------
        samples : np.ndarray [shape=(n,)]
            Mono samples between -1 and 1, at `sample_rate`.

        Returns
        -------
        np.ndarray [shape=(frames, coefficients)]
        """
        return self.log_energies(self.energies(samples)) @ self.basis.T

    def energies(self, samples: np.ndarray) -> np.ndarray:
        """Steps 1 to 3: return the power in each mel band, with the shape (frames, bands)."""
        require(np.ndim(samples) == 1, "The samples must be mono, with the shape (samples,).")
        samples = np.ascontiguousarray(samples, np.float32)
        if self.padding and len(samples):
            samples = np.pad(samples, self.padding, self.padding_mode)  # type: ignore[call-overload]
        count = max(0, (len(samples) - len(self.window)) // self.shift + 1)
        energies = np.empty((count, len(self.filters)), np.float32)
        buffer = np.zeros((min(count, _FRAMES_AT_ONCE), self._fft_size), np.float32)
        for first in range(0, count, _FRAMES_AT_ONCE):
            frames = buffer[: count - first]
            _cut_frames(
                samples[first * self.shift :], self.shift, self.remove_dc, self.preemphasis, self.window, frames
            )
            # Without a scaling `norm`, numpy would compute in double precision.
            parts = np.fft.rfft(frames, norm="forward").view(np.float32)
            np.matmul(np.square(parts, out=parts), self._interleaved_filters, out=energies[first : first + len(frames)])
        energies *= self._fft_size**2
        return energies

    def log_energies(self, energies: np.ndarray) -> np.ndarray:
        """Step 4: take logarithms, above a floor that keeps silence finite."""
        floor = self.floor
        if self.dynamic_range is not None:
            floor = max(floor, float(energies.max(initial=0)) * 10 ** (-self.dynamic_range / 10))
        return np.log(np.maximum(energies, np.float32(floor)))


def _cosines(coefficients: int, bands: int) -> np.ndarray:
    """The first rows of the orthonormal DCT-II."""
    basis = np.sqrt(2 / bands) * np.cos(np.pi / bands * np.outer(np.arange(coefficients), np.arange(bands) + 0.5))
    basis[0] /= np.sqrt(2)
    return basis


@kernel
def _cut_frames(
    samples: np.ndarray, shift: int, remove_dc: bool, preemphasis: float, window: np.ndarray, frames: np.ndarray
) -> None:
    """Step 1: fill the rows of `frames` with pieces of the signal, without their mean, pre-emphasised and tapered."""
    length, factor = len(window), np.float32(preemphasis)
    for t in range(len(frames)):
        frame, out = samples[t * shift : t * shift + length], frames[t]
        total = np.float32(0)
        for n in range(length):
            total += frame[n]
        offset = np.float32(remove_dc * (1 - preemphasis) * total / length)
        out[0] = (frame[0] - factor * frame[0] - offset) * window[0]
        for n in range(length - 1):
            out[n + 1] = (frame[n + 1] - factor * frame[n] - offset) * window[n + 1]
