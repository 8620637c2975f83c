"""Data augmentation: copies of the training speech that imitate other speakers, noise, telephones and commands.

Every copy is played at another speed. Some also get noise, or lose all above 4 kHz as on a telephone. Some are cut
into clips of a few words, because an encoder with attention hears a short command differently from the same words in
a sentence. Each copy that is cut up also gets a clip of noise alone, which must be recognised as silence.
"""

import numpy as np
import soxr

from asrkit.estimators.topology import phones_in
from asrkit.hmm.context import ALONE, CENTRE, INITIAL, POSITION, SILENCE, field

SPEEDS = (0.9, 0.95, 1.05, 1.1)
NOISY_SHARE, NARROWBAND_SHARE, CLIPPED_SHARE = 0.3, 0.15, 0.15
SIGNAL_TO_NOISE_DB = (8, 30)
CLIP_SECONDS = (0.5, 4.0)


def degraded(samples: np.ndarray, sample_rate: int, random: np.random.Generator) -> np.ndarray:
    """Return the samples, perhaps with noise, and perhaps through a telephone's bandwidth."""
    if random.random() < NOISY_SHARE:
        level = samples.std() * 10 ** (-random.uniform(*SIGNAL_TO_NOISE_DB) / 20)
        samples = samples + np.float32(level) * noise(len(samples), sample_rate, random)
    if random.random() < NARROWBAND_SHARE:
        samples = np.resize(soxr.resample(soxr.resample(samples, sample_rate, 8000), 8000, sample_rate), len(samples))
    return samples


def noise(length: int, sample_rate: int, random: np.random.Generator) -> np.ndarray:
    """Return noise of unit variance, with a random spectrum, and a loudness that is steady or comes in bursts."""
    size = 1 << length.bit_length()

    def random_curve(points: int, spread: float, count: int) -> np.ndarray:
        return np.exp(np.interp(np.linspace(0, points - 1, count), np.arange(points), random.normal(0, spread, points)))

    hertz = np.fft.rfftfreq(size, 1 / sample_rate)
    colour = random_curve(int(random.integers(2, 60)), 1, len(hertz)) / (hertz + 50) ** random.random()
    samples = np.fft.irfft(random.standard_normal(2 * len(hertz)).view(complex) * colour)[:length]
    samples *= random_curve(2 + 8 * length // sample_rate, random.choice([0, 0.5, 1.5]), length)
    return (samples / samples.std()).astype(np.float32)


def clip_bounds(contexts: np.ndarray, frame_seconds: float, random: np.random.Generator) -> list[int]:
    """Return the frames at which to cut an utterance into clips, between words, with its two ends."""
    phones, starts = phones_in(contexts)
    between = np.isin(field(phones, POSITION), (INITIAL, ALONE)) | (field(phones, CENTRE) == SILENCE)
    bounds, length = [0], random.uniform(*CLIP_SECONDS)
    for start in starts[:-1][between].tolist():
        if (start - bounds[-1]) * frame_seconds > length and (len(contexts) - start) * frame_seconds > CLIP_SECONDS[0]:
            bounds.append(start)
            length = random.uniform(*CLIP_SECONDS)
    return [*bounds, len(contexts)]
