"""The training speech, and a memory of what Whisper's encoder made of it."""

import re
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np
import soundfile
import torch
from channels import RATE, within_range

import asrkit
from asrkit.features.encoders import Encoder

MARGIN_SECONDS = 0.3


def saved(utterance, make, folder):
    """The utterance with other samples, which are made only if their file is not there yet."""
    path = folder / f"{utterance.id}.wav"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        soundfile.write(draft := path.with_suffix(".draft"), within_range(make()), RATE, format="WAV")
        draft.replace(path)
    return asrkit.Utterance(utterance.id, path, utterance.speaker, utterance.text)


def trimmed(samples):
    """Cut off the long pauses in which people reach for the button, since they cost as much to encode as speech."""
    block = RATE // 10
    power = np.diff(samples[: len(samples) // block * block].reshape(-1, block)).var(axis=1)
    loud = np.convolve(power > np.quantile(power, 0.9) / 1000, np.ones(3), "same") >= 2
    if not loud.any():
        return samples
    (first, last), margin = np.flatnonzero(loud)[[0, -1]], int(MARGIN_SECONDS * RATE)
    return samples[max(0, first * block - margin) : (last + 1) * block + margin]


def clips(utterances, folder):
    """Common Voice's MP3 files, trimmed and at 16 kHz."""
    return [saved(each, lambda each=each: trimmed(each.load(RATE)), folder) for each in utterances]


def listed(path):
    """The recordings in a list of paths, which have no text and no known speaker."""
    files = [path.parent / line for line in path.read_text(encoding="utf-8").splitlines()]
    return [asrkit.Utterance(file.stem, file, file.stem) for file in files]


@dataclass(frozen=True)
class Remembering(Encoder):
    """An encoder that keeps its output on disk, so that the teacher and a head do not encode the same speech twice."""

    folder: Path = Path()

    def __call__(self, samples):
        path = self.folder / f"{sha256(np.ascontiguousarray(samples)).hexdigest()[:24]}.npy"
        if path.exists():
            return torch.from_numpy(np.load(path)).float().numpy()
        features = super().__call__(samples)
        self.folder.mkdir(parents=True, exist_ok=True)
        with (draft := path.with_suffix(".draft")).open("wb") as file:
            np.save(file, torch.from_numpy(features).half().numpy())
        draft.replace(path)
        return features


def an4(folder):
    """The training part of AN4: letters, numbers and commands, many of them said alone."""
    files = (folder / "etc/an4_train.fileids").read_text(encoding="utf-8").split()
    texts = re.sub(r"</?s>|\(.*\)", "", (folder / "etc/an4_train.transcription").read_text(encoding="utf-8"))
    pairs = zip((folder / f"wav/{file}.wav" for file in files), texts.splitlines(), strict=True)
    return [asrkit.Utterance(path.stem, path, path.parent.name, text.strip()) for path, text in pairs]


def aligned(corpus, gmm):
    """Each utterance that the GMM can align, with its triphone context in every 10 ms."""
    pairs = []
    with asrkit.aligned_speech(corpus, gmm, hold_out=False, copies=False) as speech:
        for shard in speech.training.shards:
            (contexts, posteriors), best = shard.alignment, np.full(shard.frame_count, -1)
            order = np.argsort(posteriors.weights)
            best[posteriors.frames[order]] = contexts[posteriors.states[order]]
            found = zip(shard.utterances, shard.utterance_frames(), strict=True)
            pairs += [(each.source, best[frames]) for each, frames in found if best[frames].min() >= 0]
    return pairs
