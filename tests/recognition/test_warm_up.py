import subprocess
import sys
from pathlib import Path

import pytest
import soundfile

from tests.toys import RATE, speak

# numba's `compile` also loads a kernel from its cache.
PROGRAM = """
import sys
import numba.core.dispatcher, onnxruntime, soundfile, soxr
import asrkit

model, path, first, settings = sys.argv[1:]
samples = soxr.resample(*soundfile.read(path), rate := 22050)
recognizer, late = asrkit.load(model, digits=model == "bundled"), []
stream = recognizer.stream(rate, **eval(settings))
modules = set(sys.modules)
compile = numba.core.dispatcher.Dispatcher.compile
numba.core.dispatcher.Dispatcher.compile = lambda self, *given: late.append(self) or compile(self, *given)
onnxruntime.InferenceSession = None
results = [each for _ in range(2) for part in (samples, samples[:1].repeat(3 * rate)) for each in stream.feed(part)]
assert results[0].text.startswith(first), results
assert not late and modules == set(sys.modules), (late, set(sys.modules) - modules)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "settings"),
    [
        ("please", "{}"),
        ("please", "dict(keywords=['please'], grammar=['open the window and turn off the light'])"),
        ("kim", "{}"),
        ("kim", "dict(keywords=['kim'], grammar=['mask sumi a ku mask sumi a ku'])"),
    ],
)
def test_nothing_compiles_or_loads_while_audio_is_fed(toy_model, tmp_path, rng, first, settings):
    model, path = "bundled", Path(__file__).parents[2] / "sample_audio/window.wav"
    if first == "kim":
        model, path = toy_model, tmp_path / "toy.wav"
        soundfile.write(path, speak(["kim", *["mask", "sumi", "a", "ku"] * 2], rng)[0], RATE)
    subprocess.run([sys.executable, "-c", PROGRAM, model, path, first, settings], check=True)
