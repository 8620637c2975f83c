"""Spectra that are sharp in time, for placing the boundaries between phones.

MFCCs have a window of 25 ms, and the acoustic model sees nine of them at once, so it hears a sound about 50 ms before
that sound begins. These spectra have a window of 10 ms, as a wideband spectrogram does, and no context.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from asrkit.features.mfcc import Mfcc

_WINDOW_SECONDS, _SHIFT_SECONDS, _BANDS = 0.012, 0.0025, 16


def short_time_spectra(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Return log mel energies of shape (frames, bands). Frame t is centred on the t-th `short_time_step`."""
    analysis = _analysis(sample_rate)
    return analysis.log_energies(analysis.energies(samples)).astype(np.float16)


def short_time_step(sample_rate: int) -> float:
    """Return the seconds from one frame of `short_time_spectra` to the next."""
    return _analysis(sample_rate).frame_seconds


@cache
def _analysis(sample_rate: int) -> Mfcc:
    usual = Mfcc.kaldi(sample_rate, bands=_BANDS)
    length, shift = round(_WINDOW_SECONDS * sample_rate), round(_SHIFT_SECONDS * sample_rate)
    window = (32768 * np.hanning(length)).astype(np.float32)
    filters = usual.filters[:, ::2]  # for an FFT of half the size
    return replace(
        usual, shift=shift, padding=(length - shift) // 2, window=window, filters=filters, dynamic_range=80.0
    )
