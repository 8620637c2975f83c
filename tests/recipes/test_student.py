from pathlib import Path

import numpy as np
import pytest

from asrkit.features.encoders.runtime import Session

ROOT = Path(__file__).parents[2]


def test_the_onnx_file_computes_what_pytorch_trains(monkeypatch, tmp_path, rng):
    torch = pytest.importorskip("torch")
    monkeypatch.syspath_prepend(ROOT / "recipes" / "english")
    import export
    import student

    torch.manual_seed(0)
    export.write_onnx(network := student.Student(), tmp_path / "student.onnx")
    samples, frames = np.float32(rng.normal(size=48100) * np.geomspace(1e-3, 1, 48100)), 150
    windows = torch.from_numpy(np.pad(samples, (student.LEADING, 480))).unfold(0, student.WINDOW, student.SHIFT)
    spectra = torch.fft.rfft(windows[: 2 * frames + 2] * torch.hann_window(student.WINDOW), student.FFT)
    expected = network(student.normalised((spectra.abs() ** 2 @ torch.from_numpy(student.mel_filters()))[None]))
    found = Session((tmp_path / "student.onnx").read_bytes(), "student")(samples)
    np.testing.assert_allclose(found, expected[0].detach(), atol=0.06)
