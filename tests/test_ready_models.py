"""The bundled model and the two that download an encoder, on the sample files and through every door."""

from pathlib import Path

import numpy as np
import pytest

import asrkit
from asrkit.acoustic_model import Speech
from asrkit.features.encoders import runtime
from asrkit.lattice import Lattice
from asrkit.ready import BUNDLED, READY_MODELS
from tests.noises import RATE

SAMPLES = {each.id: each for each in asrkit.read_corpus(Path(__file__).parents[1] / "sample_audio")}
WINDOW = "please open the window and turn off the light"


@pytest.fixture(scope="module", params=[None, *READY_MODELS])
def ready(request):
    recognizer = asrkit.load(request.param)
    try:
        recognizer.model.front_end.load()
    except asrkit.AsrkitError:
        pytest.skip("The encoder cannot be downloaded.")
    return recognizer


def test_encoder_model_hears_the_samples(ready):
    heard = {name: ready.transcribe(each).text for name, each in SAMPLES.items()}
    assert asrkit.error_rate({name: each.text for name, each in SAMPLES.items()}, heard).rate < 0.08


def test_encoder_model_streams_with_partial_results(ready):
    stream = ready.stream(RATE)
    results = [result for chunk in np.array_split(SAMPLES["window"].load(RATE), 20) for result in stream.feed(chunk)]
    assert any(result.text.startswith("please open") for result in results if not result.final)
    assert [result.text for result in results + stream.finish() if result.final] == [WINDOW]


def test_encoder_model_takes_a_command_rejects_other_speech_and_spots_keywords(ready):
    session = ready.session()
    session.set_grammar([WINDOW, "close the door"])
    assert [session.transcribe(SAMPLES[name]).text for name in ("window", "train")] == [WINDOW, ""]
    assert ready.spot(SAMPLES["train"], ["next train", "window"]).text == "next train"


def test_encoder_model_keeps_its_times_in_a_long_recording(ready):
    piece = np.resize(np.pad(SAMPLES["window"].load(RATE), (0, 4 * RATE)), 4 * RATE)
    (alone,) = (word.start for word in ready.transcribe(piece, RATE).words if word.word == "window")
    starts = [word.start for word in ready.transcribe(np.tile(piece, 11), RATE).words if word.word == "window"]
    np.testing.assert_allclose(starts, alone + 4 * np.arange(11), atol=0.07)


def test_encoder_model_hears_no_words_in_a_tune(ready):
    times = np.arange(RATE // 3) / RATE
    pitches = 196 * 2 ** (np.random.default_rng(0).choice([0, 2, 4, 5, 7, 9, 12], 15) / 12)
    notes = [sum(np.sin(2 * np.pi * k * pitch * times) / k for k in range(1, 9)) * 0.02**times for pitch in pitches]
    assert ready.transcribe(0.1 * np.hstack(notes), RATE).text == ""


def test_rescoring_brings_no_word_where_the_search_found_none():
    transcriber = asrkit.load().transcriber
    zeros, scores = [0, 0, 0], Speech(np.zeros((25, transcriber.acoustic.dimensions), np.float32))
    lattice = Lattice.from_arcs(
        ["yes"], [0, 0.5, 0.5], sources=[0, 0, 1], targets=[1, 1, 2], words=[-1, 0, -1], pronunciations=zeros,
        acoustic=zeros, language=[0, 0.1, 0], lexical=zeros,
    )  # fmt: skip
    assert transcriber.read(lattice).text == "yes"
    assert [each.text for each in transcriber.results(lattice, scores, scores, 0.0, None)] == [""]


def test_the_bundled_encoder_gives_the_same_frames_without_onnx_runtime():
    content, samples = asrkit.Model.load().front_end.content.tobytes(), SAMPLES["train"].load(RATE)
    np.testing.assert_allclose(runtime._Reference(content)(samples), runtime._OnnxRuntime(content)(samples), atol=0.02)


def test_the_bundled_encoder_looks_no_further_ahead_than_it_says():
    encoder, samples = asrkit.Model.load().front_end, SAMPLES["train"].load(RATE)
    settled = int((1.5 - encoder.context_seconds) / encoder.frame_seconds)
    np.testing.assert_allclose(encoder.load()(samples[:24000])[:settled], encoder.load()(samples)[:settled], atol=1e-3)


def test_all_of_them_take_under_55_megabytes():
    assert sum(path.stat().st_size for path in BUNDLED.rglob("*")) < 55e6
