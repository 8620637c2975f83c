"""From an encoder's files to one ONNX model, from samples to the normalised outputs of some layers."""

from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from safetensors import SafetensorError, safe_open

from asrkit.errors import AsrkitError
from asrkit.features.encoders import wav2vec2, whisper
from asrkit.features.encoders.graph import Graph
from asrkit.features.encoders.weights import EncoderFiles


def onnx_model(files: EncoderFiles, layers: tuple[int, ...], quantised: bool) -> bytes:
    """Layers above the highest one that is wanted are left out."""
    if (config := files.config) is None:
        try:
            return onnx.load(files.weights[0], format="protobuf").SerializeToString()
        except (DecodeError, onnx.checker.ValidationError) as error:
            message = f"This is not a whole ONNX file ({error}). For a Hugging Face model, give its folder."
            raise AsrkitError(message, files.weights[0]) from None
    is_whisper = config["model_type"] == "whisper"
    try:
        for setting in ("activation_function", "hidden_act", "feat_extract_activation"):
            if config.get(setting, "gelu") != "gelu":
                raise ValueError(f"its {setting} is not gelu")
        prefixes = ("model.encoder.", "encoder.") if is_whisper else (f"{config['model_type']}.",)
        graph = Graph(_Tensors(files.weights, prefixes), quantised)
        states = list(islice((whisper if is_whisper else wav2vec2).hidden_states(graph, config), max(layers) + 1))
        ones = np.ones(config["d_model" if is_whisper else "hidden_size"])
    except (KeyError, ValueError, SafetensorError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        message = f"The encoder cannot be read: {cause}. Copy it again, or export it as an ONNX file."
        raise AsrkitError(message, files.weights[0]) from None
    normalised = [graph.apply("LayerNormalization", states[layer], ones) for layer in layers]
    return graph.serialised(graph.apply("Concat", *normalised, axis=2))


class _Tensors(Mapping[str, np.ndarray]):
    """The tensors of safetensors files, read only when asked for, and named without the prefix of their model."""

    def __init__(self, paths: tuple[Path, ...], prefixes: tuple[str, ...]):
        self._places = {}
        for file in (safe_open(path, "numpy") for path in paths):
            for name in file.keys():  # noqa: SIM118 (it is no dictionary)
                self._places[name.removeprefix(next(filter(name.startswith, prefixes), ""))] = file, name

    def __getitem__(self, name: str) -> np.ndarray:
        file, full_name = self._places[name]
        return file.get_tensor(full_name).astype(np.float32, copy=False)

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)
