"""Writing a transformer as an ONNX graph, whose matrix products are of floats or of 8-bit integers.

Products of integers take about half the time in all. Weights are rounded once, with a scale for each output, and
inputs as they arrive ("dynamic quantisation"). Two things keep the result close to that of floats, and alike on
all processors:

- In a few frames, some channels of a transformer are a thousand times larger than the rest (Dettmers and others,
  2022). Where that happens, each frame is rounded on a scale of its own.
- AVX2 adds each pair of neighbouring products in 16 bits, and saturates. So no pair of neighbouring weights may
  add up to more than 128, and then 255 · 128 fits.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

INPUT = "samples"
_LARGEST = 127
_FEWEST_QUANTISED_INPUTS = 256
"""Smaller products, such as that of the spectrum, take little time and need their precision."""
_ZERO = np.uint8(128)
_RUNTIME = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""


class Graph:
    """An ONNX graph under construction. A value is known by its name, and has the shape (1, frames, channels)."""

    def __init__(self, weights: Mapping[str, np.ndarray], quantised: bool):
        self.weights, self.quantised = weights, quantised
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def apply(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, and return the name of its output. Inputs that are not names become constants."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        array, name = np.asarray(value), f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array.astype("f") if array.dtype.kind == "f" else array, name))
        return name

    def serialised(self, output: str) -> bytes:
        """The ONNX model from samples, of shape (1, 1, samples), to this value."""
        samples = helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, [1, 1, "samples"])
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "encoder", [samples], [result], self._constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString()

    def transposed(self, values: str) -> str:
        """Swap frames and channels: ONNX's convolutions take the channels first."""
        return self.apply("Transpose", values, perm=[0, 2, 1])

    def gelu(self, values: str) -> str:
        return self.apply("Gelu", values)

    def layer_norm(self, values: str, name: str, epsilon: float = 1e-5) -> str:
        scale, shift = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.apply("LayerNormalization", values, scale, shift, epsilon=epsilon)

    def linear(self, values: str, *names: str, outliers: bool = False) -> str:
        """PyTorch's linear layers of these names, side by side. `outliers` says that some frames are far larger."""
        weights = np.vstack([self.weights[f"{name}.weight"] for name in names])
        return self._product(values, weights.T, np.concatenate([self.biases(name) for name in names]), outliers)

    def biases(self, name: str) -> np.ndarray:
        return self.weights.get(f"{name}.bias", np.zeros(len(self.weights[f"{name}.weight"]), np.float32))

    def convolution(self, values: str, name: str, stride: int, padding: int = 0, exact: bool = False) -> str:
        """A convolution over time, as a product of neighbouring frames side by side, of floats if `exact`."""
        weights = self.weights[f"{name}.weight"]
        width = weights.shape[2]
        if padding:
            values = self.apply("Pad", values, [0, padding, 0, 0, padding, 0])
        ends = [*range(1 - width, 0), np.iinfo(np.int64).max]
        taps = [self.apply("Slice", values, [tap], [end], [1], [stride]) for tap, end in enumerate(ends)]
        matrix = weights.transpose(2, 1, 0).reshape(-1, len(weights))
        return self._product(self.apply("Concat", *taps, axis=2), matrix, self.biases(name), True, exact)

    def attention(self, values: str, name: str, heads: int, outliers: bool = False) -> str:
        """Multi-head self-attention over all frames (Vaswani and others, 2017)."""
        together = self.linear(values, f"{name}.q_proj", f"{name}.k_proj", f"{name}.v_proj", outliers=outliers)
        width = len(self.weights[f"{name}.q_proj.weight"])
        parts = [self.apply("Slice", together, [part * width], [(part + 1) * width], [2]) for part in range(3)]
        mixed = self.apply("MultiHeadAttention", *parts, num_heads=heads, domain=_RUNTIME)
        return self.linear(mixed, f"{name}.out_proj")

    def _product(
        self, values: str, weights: np.ndarray, biases: np.ndarray, outliers: bool, exact: bool = False
    ) -> str:
        if exact or not self.quantised or len(weights) < _FEWEST_QUANTISED_INPUTS:
            return self.apply("Add", self.apply("MatMul", values, weights), biases)
        integers, scales = quantised_weights(weights)
        if not outliers:
            return self.apply("DynamicQuantizeMatMul", values, integers, scales, "", biases, domain=_RUNTIME)
        peaks = self.apply("Max", self.apply("ReduceMax", self.apply("Abs", values), [2]), 1e-12)
        steps = self.apply("Reshape", self.apply("Mul", peaks, 1 / _LARGEST), [-1])
        zeros = self.apply("Expand", _ZERO, self.apply("Shape", steps))
        rounded = self.apply("QuantizeLinear", values, steps, zeros, axis=1)
        product = self.apply("MatMulIntegerToFloat", rounded, integers, 1 / _LARGEST, scales, _ZERO, domain=_RUNTIME)
        return self.apply("Add", self.apply("Mul", product, peaks), biases)


def quantised_weights(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Round (inputs, outputs) weights to 8-bit integers, and return them with the scale of each output."""
    pairs = np.add.reduceat(weights, np.arange(0, len(weights), 2))
    scales = np.abs(np.vstack([weights, pairs])).max(axis=0, initial=1e-12) / _LARGEST
    return np.round(weights / scales).astype(np.int8), scales
