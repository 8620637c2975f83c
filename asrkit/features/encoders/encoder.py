"""A pretrained network as a front end: its hidden states are the features."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from asrkit._core.storage import cached
from asrkit.errors import UsageError, require
from asrkit.features.encoders.runtime import Session
from asrkit.features.encoders.weights import EncoderFiles, is_hub_name

LEVEL = 0.06
"""The standard deviation to which samples are scaled, which is usual for recorded speech."""
TRAILING_SECONDS, SHORTEST_SECONDS = 0.5, 3.0
"""Silence follows the speech, and fills short clips up, because Whisper has always heard some."""
OVERLAP_SECONDS = 1.0
"""How much of its neighbours each window of a long input hears."""
_LEADING_SAMPLES = 40
"""Both families centre frame t on sample 320 t + 200. With these before the speech, that is the frame's middle."""
_CACHE_LAYOUT = 1
"""Raise it whenever the graphs change."""
_loading = threading.Lock()


@dataclass(frozen=True)
class Encoder:
    """The hidden states of a pretrained speech encoder, as features. Make one with `Encoder.open`.

    Call it on mono samples at `sample_rate` for an array of shape (frames, dimensions), in which frame t stands for
    the time from t to t + 1 times `frame_seconds`. The level of the samples and any constant offset do not matter.

    These fields are all that a saved model holds of its encoder. The weights are fetched at the first call, and
    refused unless they have the same digest.

    Attributes
    ----------
    name : str
        The name of a model on the Hugging Face hub, or the absolute path of a folder or an ONNX file.
    digest : str
        The SHA-256 digest of the weights, shortened.
    layers : tuple of int
        The layers whose outputs stand side by side, each normalised over its channels. The first layer is 1, and 0
        is its input. An ONNX file has none.
    dimensions : int
        The number of features in a frame.
    sample_rate : int
        The samples in a second.
    shift : float
        The samples in a frame.
    quantised : bool
        Whether matrix products are of 8-bit integers, which is about twice as fast.
    window_seconds : float
        Longer input is encoded in overlapping windows, since the work of attention grows with the square of it.
    context_seconds : float
        How much audio on either side a frame depends on. Through attention that is all of it, unless an ONNX file
        states `context_seconds` in its metadata.
    content : ndarray, optional
        The bytes of an embedded ONNX file, which a model then holds itself.
    """

    name: str
    digest: str
    layers: tuple[int, ...]
    dimensions: int
    sample_rate: int = 16000
    shift: float = 320.0
    quantised: bool = True
    window_seconds: float = 20.0
    context_seconds: float = math.inf
    content: np.ndarray | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        require(self.digest.isalnum(), "The digest of an encoder must be letters and digits.")
        require(min(self.dimensions, self.sample_rate, self.shift) > 0, "An encoder's sizes must be above zero.")
        require(4 <= self.window_seconds <= 29, "An encoder's window must be from 4 to 29 seconds.")

    @classmethod
    def open(
        cls, name: str | Path, layers: Sequence[int] | None = None, quantised: bool = True, embed: bool = False
    ) -> Self:
        """Find a pretrained encoder, and download it if it is on the hub and not yet on this machine.

        Parameters
        ----------
        name : str or Path
            A model of the Whisper or the wav2vec 2.0 family, as its name on the Hugging Face hub or as a folder
            with `config.json` and `model.safetensors`. Or any ONNX file from samples to frames.
        layers : sequence of int, optional
            The layers to take. The default is four from the upper half, or all if there are no more.
        quantised : bool
            Whether to multiply in 8-bit integers. An ONNX file is run as it is.
        embed : bool
            Whether to keep a copy of an ONNX file in each model that is saved, which then needs nothing else.

        Returns
        -------
        Encoder

        Examples
        --------
        >>> encoder = Encoder.open("openai/whisper-tiny", layers=[3, 4])  # doctest: +SKIP
        >>> encoder(np.zeros(16000)).shape  # doctest: +SKIP
        (50, 768)
        """
        path = Path(name).expanduser()
        name = str(name) if is_hub_name(str(name)) and not path.exists() else str(path.absolute())
        files = EncoderFiles.named(name)
        if (config := files.config) is None:
            if layers is not None:
                raise UsageError("Layers cannot be chosen from an ONNX file: its first output is the features.")
            encoder = cls(name, files.digest(), (), 1, quantised=False)
            if embed:
                encoder = replace(encoder, name=path.name, content=_built(files, encoder).content)
            return encoder._measured()
        if embed:
            raise UsageError("Only an ONNX file can be embedded in a model.")
        is_whisper = config["model_type"] == "whisper"
        sizes = ("encoder_layers", "d_model") if is_whisper else ("num_hidden_layers", "hidden_size")
        require(all(isinstance(config.get(size), int) for size in sizes), f"The config.json of {name} lacks its sizes.")
        depth, width = config[sizes[0]], config[sizes[1]]
        chosen = tuple(sorted(range(depth, 0, -max(1, depth // 6))[:4] if layers is None else set(layers)))
        if not chosen or chosen[0] < 0 or chosen[-1] > depth:
            raise UsageError(f"The layers of {name} are numbered from 0 to {depth}.")
        shift = float(math.prod(config.get("conv_stride", [320])))
        encoder = cls(name, files.digest(), chosen, width * len(chosen), shift=shift, quantised=quantised)
        encoder.load()
        return encoder

    def _measured(self) -> Self:
        """An ONNX file does not state its sizes, so they are found from its output for two lengths of input."""
        session = self.load()
        rate, context = int(session.stated("sample_rate", 16000)), session.stated("context_seconds", math.inf)
        require(1000 <= rate <= 400_000, f"The sample_rate in the metadata of {self.name} must be from 1 to 400 kHz.")
        noise = LEVEL * np.random.default_rng(0).standard_normal(20 * rate, np.float32)
        short, long = session(noise[: len(noise) // 5]), session(noise)
        growth = np.subtract(long.shape, short.shape)
        message = f"The output of {self.name} must be frames of a fixed size, whose number grows with the samples."
        require(len(growth) == 2 and growth.min() == 0 < growth.max(), message)
        shift, frames = 0.8 * len(noise) / growth.max(), growth.max()
        if abs(shift - round(shift)) < shift / frames:  # the count of frames is only known to within one
            shift = round(shift)
        return replace(
            self, dimensions=long.shape[growth.argmin()], sample_rate=rate, context_seconds=context, shift=float(shift)
        )

    def __str__(self) -> str:
        layers = f", layer{'s' * (len(self.layers) > 1)} {', '.join(map(str, self.layers))}" if self.layers else ""
        return f"{self.name}{layers} (weights {self.digest[:12]})"

    @property
    def frame_seconds(self) -> float:
        return self.shift / self.sample_rate

    def columns_of(self, layers: Sequence[int]) -> np.ndarray:
        """The numbers of the features that come from some of the layers."""
        return np.flatnonzero(np.repeat(np.isin(self.layers, layers), self.dimensions // len(self.layers)))

    def with_layers(self, layers: Sequence[int]) -> Self:
        """The same encoder with only some of its layers."""
        kept = tuple(layer for layer in self.layers if layer in layers)
        return replace(self, layers=kept, dimensions=len(self.columns_of(kept)))

    def load(self) -> Session:
        """Fetch and check the weights now, rather than at the first call. A process does that only once."""
        with _loading:
            return _session(self)

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        require(np.ndim(samples) == 1, "The samples must be mono, with the shape (samples,).")
        count, overlap = int(len(samples) / self.shift), round(OVERLAP_SECONDS / self.frame_seconds)
        features = np.empty((count, self.dimensions), np.float32)
        # The outer ends need no overlap, so input of up to one window is encoded whole.
        windows = math.ceil(max(count - 2 * overlap, 1) / (self.window_seconds / self.frame_seconds - 2 * overlap))
        bounds = [0, *np.linspace(overlap, count - overlap, windows + 1)[1:-1].astype(int), count] if count else []
        for first, end in pairwise(bounds):
            start = max(first - overlap, 0)
            frames = self._encode(samples[round(start * self.shift) : round((end + overlap) * self.shift)])
            features[first:end] = frames.take(np.arange(first, end) - start, axis=0, mode="clip")
        return features

    def _encode(self, samples: np.ndarray) -> np.ndarray:
        centred = samples - np.mean(samples, dtype=np.float64)
        deviation = float(np.sqrt(centred @ centred / len(centred)))
        require(math.isfinite(deviation), "The samples must be finite numbers.")
        leading = _LEADING_SAMPLES if self.layers else 0
        shortest = SHORTEST_SECONDS if math.isinf(self.context_seconds) else 0
        seconds = max(len(samples) / self.sample_rate + TRAILING_SECONDS, shortest)
        padded = np.zeros(round(seconds * self.sample_rate), np.float32)
        padded[leading : leading + len(samples)] = centred * (LEVEL / max(deviation, 1e-7))
        session = self.load()
        frames = session(padded)
        if not self.layers and frames.shape[0] == frames.shape[1]:  # a square does not tell which axis is time
            frames = session(np.pad(padded, (0, self.sample_rate)))
        return frames if frames.shape[1] == self.dimensions else frames.T


class OnnxModel(NamedTuple):
    """A built model as the cache keeps it."""

    content: np.ndarray


def _built(files: EncoderFiles, encoder: Encoder) -> OnnxModel:
    from asrkit.features.encoders.building import onnx_model

    return OnnxModel(np.frombuffer(onnx_model(files, encoder.layers, encoder.quantised), np.uint8))


@lru_cache(maxsize=4)
def _session(encoder: Encoder) -> Session:
    name, digest = encoder.name, encoder.digest
    if encoder.content is not None:
        return Session(encoder.content.tobytes(), name)
    # The cache holds the right weights even if their folder is gone, but other weights in it are a mistake to report.
    present = EncoderFiles.with_digest(name, digest) if Path(name).is_absolute() and Path(name).exists() else None
    key = "-".join(map(str, ("encoder", _CACHE_LAYOUT, digest, encoder.quantised, *encoder.layers)))
    model = cached(key, [OnnxModel], lambda: _built(present or EncoderFiles.with_digest(name, digest), encoder))
    return Session(model.content.tobytes(), name)
