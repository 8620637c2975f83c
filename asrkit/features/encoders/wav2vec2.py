"""wav2vec 2.0 (Baevski and others, 2020): convolutions over the samples, and a transformer.

XLS-R, MMS and HuBERT are the same network, with the layer norms in other places.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from asrkit.features.encoders.graph import INPUT, Graph


def hidden_states(graph: Graph, config: dict[str, Any]) -> Iterator[str]:
    """Add the encoder to the graph, and yield the input of its first layer and then the output of each."""
    values, epsilon = _convolutions(graph, config), config["layer_norm_eps"]
    if config.get("feat_proj_layer_norm", True):
        values = graph.layer_norm(values, "feature_projection.layer_norm", epsilon)
    values = graph.linear(values, "feature_projection.projection")
    values = graph.apply("Add", values, _positions(graph, values, config["num_conv_pos_embedding_groups"]))
    if not config["do_stable_layer_norm"]:
        values = graph.layer_norm(values, "encoder.layer_norm", epsilon)
    yield values
    for number in range(config["num_hidden_layers"]):
        values = _layer(graph, values, f"encoder.layers.{number}", config)
        yield values


def _convolutions(graph: Graph, config: dict[str, Any]) -> str:
    values = INPUT
    for number, stride in enumerate(config["conv_stride"]):
        name = f"feature_extractor.conv_layers.{number}"
        if number:
            values = graph.convolution(values, f"{name}.conv", stride, exact=True)  # rounded, they stray by 25%
        else:
            weights, biases = graph.weights[f"{name}.conv.weight"], graph.biases(f"{name}.conv")
            values = graph.apply("Conv", values, weights, biases, strides=[stride])
            if config["feat_extract_norm"] == "group":
                scale, shift = graph.weights[f"{name}.layer_norm.weight"], graph.weights[f"{name}.layer_norm.bias"]
                values = graph.apply("InstanceNormalization", values, scale, shift)
            values = graph.transposed(values)
        if config["feat_extract_norm"] == "layer":
            values = graph.layer_norm(values, f"{name}.layer_norm")
        values = graph.gelu(values)
    return values


def _positions(graph: Graph, values: str, groups: int) -> str:
    """A wide convolution tells each frame where it lies. Its weights are stored as lengths and directions."""
    name = "encoder.pos_conv_embed.conv"
    parts = ("weight_g", "weight_v")
    if f"{name}.weight_g" not in graph.weights:
        parts = ("parametrizations.weight.original0", "parametrizations.weight.original1")
    lengths, directions = (graph.weights[f"{name}.{part}"] for part in parts)
    weights = lengths * directions / np.sqrt(np.square(directions).sum(axis=(0, 1)))
    pads = [weights.shape[2] // 2, (weights.shape[2] - 1) // 2]
    values = graph.apply(
        "Conv", graph.transposed(values), weights, graph.weights[f"{name}.bias"], group=groups, pads=pads
    )
    return graph.gelu(graph.transposed(values))


def _layer(graph: Graph, values: str, name: str, config: dict[str, Any]) -> str:
    def attention(inputs: str) -> str:
        return graph.attention(inputs, f"{name}.attention", config["num_attention_heads"], outliers=True)

    def feed_forward(inputs: str) -> str:
        wide = graph.gelu(graph.linear(inputs, f"{name}.feed_forward.intermediate_dense", outliers=True))
        return graph.linear(wide, f"{name}.feed_forward.output_dense", outliers=True)

    for block, norm in ((attention, f"{name}.layer_norm"), (feed_forward, f"{name}.final_layer_norm")):
        if config["do_stable_layer_norm"]:
            values = graph.apply("Add", values, block(graph.layer_norm(values, norm, config["layer_norm_eps"])))
        else:
            values = graph.layer_norm(graph.apply("Add", values, block(values)), norm, config["layer_norm_eps"])
    if config.get("adapter_attn_dim"):  # MMS has a small layer for each language
        narrow = graph.linear(graph.layer_norm(values, f"{name}.adapter_layer.norm"), f"{name}.adapter_layer.linear_1")
        values = graph.apply("Add", values, graph.linear(graph.apply("Relu", narrow), f"{name}.adapter_layer.linear_2"))
    return values
