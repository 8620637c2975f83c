"""Writing the student as an ONNX file from samples to frames.

Its weights are stored in 8 bits, but it multiplies floats, so all processors give the same result. It uses only
elementary operators, which the onnx package can run in numpy where there is no ONNX Runtime.
"""

import numpy as np
import onnx
from channels import RATE
from student import (
    FFT,
    LEADING,
    LOOK_AHEAD_SECONDS,
    MEAN_FRAMES,
    OUTER,
    RANGE,
    SHIFT,
    STACKED,
    TAPS,
    TINY,
    WINDOW,
    mel_filters,
)

from asrkit.features.encoders.graph import INPUT, Graph

END = np.iinfo(np.int64).max


def write_onnx(student, path):
    graph = Graph({name: each.numpy() for name, each in student.state_dict().items()}, quantised=False)
    apply = graph.apply

    def linear(values, name):
        weights = graph.weights[f"{name}.weight"].T
        scales = np.abs(weights).max(axis=0) / 127
        weights = apply(
            "Mul", apply("Cast", np.round(weights / scales).astype(np.int8), to=onnx.TensorProto.FLOAT), scales
        )
        return apply("Add", apply("MatMul", values, weights), graph.biases(name))

    def blocks(values, stack):
        for name in (f"{stack}.{number}" for number in range(len(getattr(student, stack)))):
            taps = graph.weights[f"{name}.taps"] * graph.weights[f"{name}.heard"]
            padded = apply("Pad", values, [0, TAPS - 2, 0, 0, 1, 0])
            terms = (apply("Mul", *pair) for pair in zip(shifted(graph, padded, TAPS), taps, strict=True))
            mixed = graph.layer_norm(apply("Sum", *terms), f"{name}.norm")
            gate, wide = linear(mixed, f"{name}.gate"), linear(mixed, f"{name}.wide")
            gated = apply("Mul", apply("Mul", gate, apply("Sigmoid", gate)), wide)
            values = apply("Add", values, linear(gated, f"{name}.narrow"))
        return values

    early = blocks(linear(normalised(graph, mel_energies(graph)), "first"), "early")
    middle = blocks(linear(apply("Reshape", early, [1, -1, 2 * OUTER]), "down"), "middle")
    late = blocks(apply("Add", early, apply("Reshape", linear(middle, "up"), [1, -1, OUTER])), "late")
    model = onnx.load_from_string(graph.serialised(graph.layer_norm(late, "norm")))
    onnx.helper.set_model_props(model, {"sample_rate": str(RATE), "context_seconds": str(LOOK_AHEAD_SECONDS)})
    onnx.save(model, path)


def shifted(graph, values, count, step=1):
    """Return `count` views of the frames, each one frame later than the last, and all of one length."""
    ends = [*range(1 - count, 0), END]
    return [graph.apply("Slice", values, [first], [end], [1], [step]) for first, end in enumerate(ends)]


def mel_energies(graph):
    """Of shape (1, 2 frames + 2, bands), for an even number of frames. The spectrum is a matrix product."""
    apply, shifts = graph.apply, -(-WINDOW // SHIFT)
    padded = apply("Pad", INPUT, [0, 0, LEADING, 0, 0, shifts * SHIFT])
    whole = apply("Mul", apply("Div", apply("Shape", INPUT, start=2), [4 * SHIFT]), [4 * SHIFT])
    rows = apply(
        "Reshape", apply("Slice", padded, [0], apply("Add", whole, [(shifts + 1) * SHIFT]), [2]), [1, -1, SHIFT]
    )
    waves = np.fft.rfft(np.eye(shifts * SHIFT, WINDOW) * np.hanning(WINDOW + 1)[:-1], FFT)
    windows = apply("Concat", *shifted(graph, rows, shifts), axis=2)
    parts = apply("MatMul", windows, np.hstack([waves.real, waves.imag]))
    return apply("Add", apply("MatMul", apply("Mul", parts, parts), np.tile(mel_filters(), (2, 1))), TINY)


def normalised(graph, energies):
    """The twin of the student's `normalised`."""
    apply = graph.apply

    def recent(values):
        """Running sums need doubles, since a quiet stretch may follow a far louder one."""
        padded = apply("Pad", apply("Cast", values, to=onnx.TensorProto.DOUBLE), [0, MEAN_FRAMES, 0, 0, 0, 0])
        totals = apply("CumSum", padded, 1)
        sums = apply(
            "Sub", apply("Slice", totals, [MEAN_FRAMES], [END], [1]), apply("Slice", totals, [0], [-MEAN_FRAMES], [1])
        )
        return apply("Cast", sums, to=onnx.TensorProto.FLOAT)

    taps = shifted(graph, apply("Log", energies), STACKED, step=2)
    loudness = apply("Sqrt", apply("ReduceSum", shifted(graph, energies, STACKED, step=2)[2], [2]))
    mean = apply("Div", recent(apply("Mul", loudness, taps[2])), recent(loudness))
    floor = apply("Sub", apply("ReduceMax", mean, [2]), RANGE)
    mean = apply("Max", mean, floor)
    shape = apply("Sub", mean, apply("ReduceMean", mean, [2]))
    stacked = apply("Concat", *(apply("Sub", apply("Max", tap, floor), mean) for tap in taps), shape, axis=2)
    return apply("Mul", stacked, 1 / 3)
