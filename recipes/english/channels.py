"""What rooms, microphones and codecs do to speech. Samples are at 16 kHz unless a rate is returned."""

import io
from dataclasses import dataclass

import numpy as np
import soundfile
import soxr
from scipy.io import loadmat
from scipy.signal import butter, fftconvolve, sosfilt

RATE = 16000


def faster(samples, speed):
    return soxr.resample(samples, RATE * speed, RATE)


def read_rooms(folder):
    """The impulse responses of the Aachen database, each cut to begin at its direct path and to last 0.6 s."""
    rooms = []
    for path in sorted(folder.glob("*.mat")):
        room = loadmat(path, simplify_cells=True)
        response = soxr.resample(room["h_air"], float(room["air_info"]["fs"]), RATE)
        response = response[max(0, np.argmax(np.abs(response) > np.abs(response).max() / 2) - 16) :][: int(0.6 * RATE)]
        rooms.append(np.float32(response / np.linalg.norm(response)))
    return rooms


def made_up_room(rng):
    """A direct path, then a tail of noise that dies away in 0.15 to 0.7 s."""
    times = np.arange(int(rng.uniform(0.15, 0.7) * RATE))
    response = rng.normal(size=len(times)) * 1000 ** (-times / len(times)) * (times > 40)
    response *= 10 ** (-rng.uniform(0, 14) / 20) / np.linalg.norm(response)
    response[0] = 1
    return response.astype(np.float32)


def reverberant(samples, response):
    return fftconvolve(samples, response)[: len(samples)]


def excerpt(noise, length, rng):
    noise = noise if len(noise) > length else np.resize(noise, 2 * length)
    return noise[rng.integers(len(noise) - length) :][:length]


def noisy(samples, noise, decibels, rng):
    noise = excerpt(noise, len(samples), rng)
    return samples + noise * float(samples.std() / (noise.std() + 1e-9) * 10 ** (-decibels / 20))


def band_limited(samples, low, high):
    return sosfilt(butter(4, [low, high], "bandpass", fs=RATE, output="sos"), samples).astype(np.float32)


def coded(samples, rate, format, subtype, **settings):
    """As they come back from a file of that kind."""
    file = io.BytesIO()
    soundfile.write(file, within_range(soxr.resample(samples, RATE, rate)), rate, subtype, format=format, **settings)
    file.seek(0)
    decoded = soxr.resample(soundfile.read(file, len(samples), dtype="float32")[0], rate, RATE)
    return np.pad(decoded, (0, 1))[: len(samples)]


def within_range(samples):
    return samples / max(1, np.abs(samples).max() / 0.99)


@dataclass(frozen=True)
class Channels:
    """Call it for samples as they might have been recorded elsewhere. Their timing stays as it was."""

    rooms: list
    noise: np.ndarray
    """Many sounds, end to end."""
    babble: np.ndarray

    def __call__(self, samples, rng, harshness=1.0):
        room, noise, clipping, codec = rng.random(4) / harshness
        if room < 0.22:
            response = self.rooms[rng.integers(len(self.rooms))] if room < 0.12 else made_up_room(rng)
            samples = reverberant(samples, response)
        if noise < 0.06:
            samples = noisy(samples, self.babble, rng.uniform(10, 25), rng)
        elif noise < 0.42:
            samples = noisy(samples, self.noise, rng.uniform(4, 30), rng)
        if clipping < 0.03:
            samples = samples.clip(*np.float32([-1, 1]) * samples.std() * rng.uniform(1.5, 5))
        if codec < 0.18:
            if rng.random() < 0.5:
                samples = band_limited(samples, rng.uniform(100, 350), rng.uniform(3200, 3900))
            return coded(samples, 8000, "WAV", "GSM610" if codec < 0.03 else "ULAW" if codec < 0.11 else "PCM_16")
        if codec < 0.19:
            return coded(samples, RATE, "MP3", "MPEG_LAYER_III", compression_level=0.85)
        return coded(samples, 11025, "WAV", "PCM_16") if codec < 0.21 else samples
