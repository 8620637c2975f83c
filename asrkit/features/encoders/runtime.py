"""Running an ONNX model from samples to frames, whatever the shapes of its input and output."""

from importlib.util import find_spec
from typing import Any

import numpy as np

from asrkit.errors import AsrkitError

_TYPES = {"float": np.float32, "double": np.float64, "float16": np.float16, "int64": np.int64, "int32": np.int32}
_NO_RUNTIME = (
    "This encoder needs ONNX Runtime, which is not installed. "
    "Install onnxruntime, or use an earlier Python if it has no release for yours."
)


class Session:
    """Each call works on one thread, and several threads may call at once."""

    def __init__(self, model: bytes, name: str):
        self._name, has_runtime = name, find_spec("onnxruntime") is not None
        try:
            self._runner = _OnnxRuntime(model) if has_runtime else _Reference(model)
        except Exception as error:  # These libraries' errors have no common class of their own.
            message = f"ONNX Runtime cannot load this encoder: {error}" if has_runtime else _NO_RUNTIME
            raise AsrkitError(message, name) from None

    def stated(self, key: str, default: float) -> float:
        """Return a number from the model's metadata."""
        text = self._runner.metadata.get(key)
        if text is not None and not text.replace(".", "", 1).isdecimal():
            raise AsrkitError(f"The {key} in the metadata must be a number, not {text!r}.", self._name)
        return default if text is None else float(text)

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """The model's first output, as a matrix."""
        try:
            output = self._runner(samples)
            return output.reshape(output.shape[-2:]).astype(np.float32, copy=False)
        except Exception as error:
            message = f"An encoder must turn any number of samples into a matrix of frames, but this one fails: {error}"
            raise AsrkitError(message, self._name) from None


class _OnnxRuntime:
    def __init__(self, model: bytes):
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # It would keep a plan for every length of input.
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self.metadata = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        inputs = {each.name: _input(each, samples) for each in self._session.get_inputs()}
        return self._session.run([self._session.get_outputs()[0].name], inputs)[0]


class _Reference:
    """ONNX's own evaluator, in numpy. It runs the bundled encoder on a Python that ONNX Runtime has not yet reached."""

    def __init__(self, model: bytes):
        import onnx.reference

        parsed = onnx.load_from_string(model)
        self._evaluator: Any = onnx.reference.ReferenceEvaluator(parsed)
        self._rank = len(parsed.graph.input[0].type.tensor_type.shape.dim)
        self.metadata = {each.key: each.value for each in parsed.metadata_props}

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        inputs = {self._evaluator.input_names[0]: samples.reshape(*[1] * (self._rank - 1), -1)}
        with np.errstate(over="ignore", invalid="ignore"):  # Its sigmoid works out a branch that it then discards.
            return self._evaluator.run(None, inputs)[0]


def _input(wanted: Any, samples: np.ndarray) -> np.ndarray:
    """Floats are the samples. Exported models often take integers too: a mask of the samples, or their number."""
    kind, rank = _TYPES[wanted.type.removeprefix("tensor(").removesuffix(")")], len(wanted.shape)
    if np.issubdtype(kind, np.floating):
        return samples.astype(kind, copy=False).reshape(*[1] * (rank - 1), -1)
    return np.ones((1, len(samples)), kind) if rank == 2 else np.full([1] * rank, len(samples), kind)
