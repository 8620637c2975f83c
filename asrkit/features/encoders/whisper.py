"""The encoder of Whisper (Radford and others, 2022): log mel spectra, two convolutions, and a transformer.

Whisper itself pads all speech to 30 s. Here the table of positions is cut to the length of the speech instead,
so the work is in proportion to that length.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from asrkit.features.encoders.graph import INPUT, Graph

_WINDOW, _SHIFT = 400, 160


def hidden_states(graph: Graph, config: dict[str, Any]) -> Iterator[str]:
    """Add the encoder to the graph, and yield the input of its first layer and then the output of each."""
    values = graph.gelu(graph.convolution(_log_mels(graph, config["num_mel_bins"]), "conv1", stride=1, padding=1))
    values = graph.gelu(graph.convolution(values, "conv2", stride=2, padding=1))
    frames = graph.apply("Shape", values, start=1, end=2)
    values = graph.apply("Add", values, graph.apply("Slice", graph.weights["embed_positions.weight"], [0], frames))
    yield values
    for number in range(config["encoder_layers"]):
        layer = f"layers.{number}"
        normalised = graph.layer_norm(values, f"{layer}.self_attn_layer_norm")
        attended = graph.attention(normalised, f"{layer}.self_attn", config["encoder_attention_heads"])
        values = graph.apply("Add", values, attended)
        wide = graph.gelu(graph.linear(graph.layer_norm(values, f"{layer}.final_layer_norm"), f"{layer}.fc1"))
        values = graph.apply("Add", values, graph.linear(wide, f"{layer}.fc2", outliers=True))
        yield values


def _log_mels(graph: Graph, bands: int) -> str:
    """Of each window that lies wholly within the samples. The Fourier transform is a convolution."""
    from librosa.filters import mel

    waves = np.fft.rfft(np.diag(np.hanning(_WINDOW + 1)[:-1])).T
    parts = graph.apply("Conv", INPUT, np.vstack([waves.real, waves.imag])[:, None], strides=[_SHIFT])
    filters = np.tile(mel(sr=16000, n_fft=_WINDOW, n_mels=bands), 2)
    energies = graph.apply("MatMul", filters, graph.apply("Mul", parts, parts))
    bels = graph.apply("Mul", graph.apply("Log", graph.apply("Max", energies, 1e-10)), 1 / np.log(10))
    floored = graph.apply("Max", bels, graph.apply("Sub", graph.apply("ReduceMax", bels), 8.0))
    return graph.transposed(graph.apply("Add", graph.apply("Mul", floored, 0.25), 1.0))
