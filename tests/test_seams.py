"""Front ends, scorers and topologies of a user's own, tried only through the public names."""

import json
import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest

import asrkit
from tests.toys import RATE, WORDS, speak

SAMPLES, SPANS = speak(WORDS * 2, np.random.default_rng(4))


@dataclass
class Bands:
    """Log power in 20 ms frames at 12 kHz, highest band first. So no column is an energy, and nothing is like MFCCs."""

    edges: np.ndarray
    sample_rate = 12000
    frame_seconds = 0.02
    context_seconds = 0.0

    @property
    def dimensions(self):
        return len(self.edges)

    def __call__(self, samples):
        frames = samples[: len(samples) // 240 * 240].reshape(-1, 240) * np.hanning(240)
        return np.log(np.add.reduceat(np.abs(np.fft.rfft(frames)) ** 2, self.edges, axis=1) + 1e-12)[:, ::-1]


BANDS = Bands(np.array([2, 6, 9, 13, 16, 21, 28, 34, 41, 52, 70, 95]))
asrkit.register("tests.bands", Bands)


@dataclass
class NearestMean:
    means: np.ndarray
    notes: dict[str, list[float]]
    context = 0

    @property
    def state_count(self):
        return len(self.means)

    def log_likelihoods(self, features):
        return (features @ self.means.T - (self.means**2).sum(axis=1) / 2).astype(np.float32)


def times(words):
    return [(word.start, word.end) for word in words]


def streamed(recognizer, samples):
    stream = recognizer.stream(RATE)
    return [word for result in [*stream.feed(samples), *stream.finish()] if result.final for word in result.words]


@pytest.fixture(scope="module")
def own_model(toy_corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bands")
    asrkit.train(toy_corpus, front_end=BANDS, until="mono", gaussians=60).save(folder)
    return folder


def test_a_front_end_at_20_ms_trains_saves_decodes_and_aligns_with_the_right_times(own_model):
    recognizer = asrkit.load(own_model)
    assert (recognizer.model.frame_seconds, recognizer.model.phones.states_per_phone) == (0.02, 2)
    for words in (
        recognizer.transcribe(SAMPLES, RATE).words,
        recognizer.transcribe(SAMPLES / 30, RATE).words,
        recognizer.align(SAMPLES, " ".join(WORDS * 2), RATE).words,
        streamed(recognizer, SAMPLES),
    ):
        assert tuple(word.word for word in words) == WORDS * 2
        np.testing.assert_allclose(times(words), SPANS, atol=0.1)
        assert np.median(np.abs(np.subtract(times(words), SPANS))) <= 0.02


def test_it_keeps_those_times_in_a_long_recording(own_model, rng):
    samples, spans = speak(said := rng.choice(WORDS, 130).tolist(), rng)
    recognizer = asrkit.load(own_model)
    for result in recognizer.transcribe(samples, RATE), recognizer.align(samples, " ".join(said), RATE):
        np.testing.assert_allclose(times(result.words), spans, atol=0.1)


def test_a_model_with_an_unregistered_part_says_so(own_model):
    failed = subprocess.run([sys.executable, "-m", "asrkit", "info", own_model], capture_output=True, text=True)
    assert failed.returncode == 1 and "'tests.bands', which is not registered" in failed.stderr
    assert "damaged" not in failed.stderr and "Traceback" not in failed.stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"frame_seconds": 0.01}, "frame_seconds means"),
        ({"dimensions": 5}, "must give"),
        ({"__call__": lambda self, samples: Bands.__call__(self, samples) * np.inf}, "not finite"),
    ],
)
def test_a_front_end_that_misstates_itself_is_refused(toy_corpus, change, message):
    with pytest.raises(asrkit.AsrkitError, match=message):
        asrkit.train(toy_corpus, front_end=type("Wrong", (Bands,), change)(BANDS.edges), until="mono")


@pytest.mark.slow
@pytest.mark.parametrize(("states_per_phone", "front_end"), [(1, None), (2, BANDS)])
def test_other_topologies_go_through_every_stage(toy_corpus, every_stage, states_per_phone, front_end):
    model = asrkit.train(toy_corpus, states_per_phone=states_per_phone, front_end=front_end)
    assert model.phones.states_per_phone == states_per_phone and model.history[-1].stage == "mmi"
    recognizer = asrkit.load(model)
    for result in recognizer.transcribe(SAMPLES, RATE), recognizer.align(SAMPLES, " ".join(WORDS * 2), RATE):
        assert tuple(result.text.split()) == WORDS * 2
        np.testing.assert_allclose(times(result.words), SPANS, atol=0.1)


def test_a_model_may_recognise_with_one_acoustic_model_and_align_with_another(own_model, toy_model, tmp_path):
    gmm = asrkit.Model.load(toy_model)
    replace(asrkit.Model.load(own_model), aligner=gmm.acoustic).save(tmp_path)
    both, text = asrkit.load(tmp_path), " ".join(WORDS * 2)
    assert both.transcribe(SAMPLES, RATE) == asrkit.load(own_model).transcribe(SAMPLES, RATE)
    assert times(both.align(SAMPLES, text, RATE).words) == times(asrkit.load(gmm).align(SAMPLES, text, RATE).words)


def test_a_registered_scorer_is_saved_as_arrays_and_migrates(toy_model, tmp_path):
    model = asrkit.Model.load(toy_model)
    means = np.add.reduceat(model.gmm.weights[:, None] * model.gmm.means, model.gmm.offsets[:-1])
    model = model.with_acoustic(scorer=NearestMean(means, {"rates": (0.5,)}))
    with pytest.raises(asrkit.AsrkitError, match="NearestMean cannot be saved.*asrkit.register"):
        model.save(tmp_path)
    asrkit.register("tests.nearest-mean", NearestMean)
    model.save(tmp_path)
    assert "NearestMean" not in json.dumps(json.loads((tmp_path / "model.json").read_text()))
    assert asrkit.Model.load(tmp_path).scorer.notes == {"rates": (0.5,)}

    @dataclass
    class Renamed(NearestMean):
        scale: float

    asrkit.register("tests.nearest-mean", Renamed, version=2)
    with pytest.raises(asrkit.AsrkitError, match="needs a migration"):
        asrkit.Model.load(tmp_path)
    asrkit.register("tests.nearest-mean", Renamed, 2, lambda version, fields: {**fields, "scale": float(version)})
    recognizer = asrkit.load(tmp_path)
    assert recognizer.model.scorer.scale == 1 and recognizer.transcribe(SAMPLES, RATE).text == " ".join(WORDS * 2)


def test_the_trained_gmm_and_the_public_one_are_the_same_class(toy_model, rng):
    gmm, frames = asrkit.Model.load(toy_model).gmm, rng.normal(size=(5, 40))
    spans = map(slice, gmm.offsets[:-1], gmm.offsets[1:])
    mixtures = [asrkit.Mixture(gmm.weights[each], gmm.means[each], gmm.covariances[each]) for each in spans]
    assert type(asrkit.MixtureScorer.of(mixtures)) is type(gmm)
    expected = np.column_stack([each.log_likelihoods(frames) for each in mixtures])
    np.testing.assert_allclose(gmm.log_likelihoods(frames), expected, rtol=1e-4)
