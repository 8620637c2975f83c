"""Encoders against `transformers`, on tiny random models and, where the hub can be reached, on real ones."""

import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
import soundfile
from onnx import helper, numpy_helper

from asrkit.errors import AsrkitError
from asrkit.features.encoders import Encoder
from asrkit.features.encoders import encoder as encoder_module
from asrkit.features.encoders.graph import quantised_weights

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")

SPEECH = soundfile.read(Path(__file__).parents[2] / "sample_audio/weather.wav", dtype="float32")[0]
WAV2VEC2 = {
    "hidden_size": 32,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "intermediate_size": 256,
    "conv_dim": [16] * 7,
    "num_conv_pos_embeddings": 16,
    "num_conv_pos_embedding_groups": 4,
}
STABLE = {"do_stable_layer_norm": True, "feat_extract_norm": "layer", "conv_bias": True}
WHISPER = {
    "d_model": 32,
    "encoder_layers": 3,
    "encoder_attention_heads": 2,
    "encoder_ffn_dim": 256,
    "decoder_layers": 1,
    "decoder_attention_heads": 2,
    "decoder_ffn_dim": 8,
}
KINDS = {
    "whisper": ("WhisperForConditionalGeneration", WHISPER),
    "bare whisper of 128 bands": ("WhisperModel", WHISPER | {"num_mel_bins": 128}),
    "wav2vec2": ("Wav2Vec2ForCTC", WAV2VEC2),
    "xls-r": ("Wav2Vec2Model", WAV2VEC2 | STABLE),
    "mms": ("Wav2Vec2ForCTC", WAV2VEC2 | STABLE | {"adapter_attn_dim": 4}),
    "hubert": ("HubertModel", WAV2VEC2 | {"feat_proj_layer_norm": False}),
}


def random_model(kind, seed=0):
    name, settings = KINDS[kind]
    torch.manual_seed(seed)
    model = getattr(transformers, name)(getattr(transformers, name).config_class(**settings)).eval()
    with torch.no_grad():
        for weights in model.parameters():  # or biases would be zero, and norms would do nothing
            weights += 0.1 * torch.randn_like(weights)
    return model


def oracle(model, layers):
    """The normalised hidden states that `transformers` computes from the samples as the encoder pads them."""
    samples = np.pad((SPEECH - SPEECH.mean()) / SPEECH.std() * 0.06, (40, 48000 - 40 - len(SPEECH)))
    network = model.base_model
    if model.config.model_type == "whisper":
        network, bands = network.encoder, model.config.num_mel_bins
        # Its first window is centred on the first sample, so with 120 samples more, its third is our first.
        extractor = transformers.WhisperFeatureExtractor(bands)
        mels = extractor(np.pad(samples, (120, 0)), sampling_rate=16000, return_tensors="pt").input_features
        inputs = mels[:, :, 2 : 2 + (len(samples) - 400) // 160 + 1]
        with torch.no_grad():
            states = torch.nn.functional.gelu(network.conv2(torch.nn.functional.gelu(network.conv1(inputs)))).mT
            found = [states + network.embed_positions.weight[: states.shape[1]]]
            for layer in network.layers:
                output = layer(found[-1], None)
                found.append(output[0] if isinstance(output, tuple) else output)
    else:
        found = []
        network.encoder.layers[0].register_forward_pre_hook(lambda _, inputs: found.append(inputs[0]))
        for layer in network.encoder.layers:
            layer.register_forward_hook(lambda _, __, out: found.append(out[0] if isinstance(out, tuple) else out))
        with torch.no_grad():
            network(torch.from_numpy(samples)[None])
    normalised = [torch.nn.functional.layer_norm(found[layer][0], found[layer].shape[2:]) for layer in layers]
    return torch.hstack(normalised).numpy()[: len(SPEECH) // 320]


def stray(found, expected):
    """The error as a share of a dimension's spread, on average."""
    assert found.shape == expected.shape and found.dtype == np.float32
    return (np.sqrt(np.square(found - expected).mean(axis=0)) / expected.std(axis=0)).mean()


def as_a_new_process(monkeypatch, cache):
    monkeypatch.setenv("ASRKIT_CACHE", str(cache))
    encoder_module._session.cache_clear()


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path):
    as_a_new_process(monkeypatch, tmp_path / "cache")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    random_model("whisper").save_pretrained(path := tmp_path_factory.mktemp("whisper"))
    return path


@pytest.mark.parametrize("kind", KINDS)
def test_hidden_states_are_those_of_transformers(kind, tmp_path):
    (model := random_model(kind)).save_pretrained(tmp_path / "model")
    expected = oracle(model, [0, 1, 3])
    assert stray(Encoder.open(tmp_path / "model", [0, 1, 3], quantised=False)(SPEECH), expected) < 1e-3
    assert stray(Encoder.open(tmp_path / "model", [0, 1, 3])(SPEECH), expected) < 0.1


@pytest.mark.parametrize("name", ["openai/whisper-tiny", "facebook/wav2vec2-base-960h"])
def test_models_of_the_hub_match_transformers(name):
    try:
        encoder = Encoder.open(name)
    except AsrkitError as error:
        if "is not on this machine" not in str(error):
            raise
        pytest.skip("the hub cannot be reached")
    expected = oracle(transformers.AutoModel.from_pretrained(name).eval(), encoder.layers)
    assert stray(replace(encoder, quantised=False)(SPEECH), expected) < 2e-3
    assert stray(encoder(SPEECH), expected) < 0.15


def test_weights_may_be_in_parts_and_of_half_precision(tmp_path):
    model = random_model("wav2vec2").to(torch.bfloat16)
    model.save_pretrained(tmp_path / "model", max_shard_size="50KB")
    assert len(list((tmp_path / "model").glob("*.safetensors"))) > 1
    assert stray(Encoder.open(tmp_path / "model", [3], quantised=False)(SPEECH), oracle(model.float(), [3])) < 1e-3


def test_no_pair_of_integer_products_overflows_sixteen_bits():
    weights = np.random.default_rng(0).uniform(-1, 1, (301, 500)).astype(np.float32)
    integers, scales = quantised_weights(weights)
    assert 255 * np.abs(integers[:-1:2].astype(int) + integers[1::2]).max() < 2**15
    assert np.abs(integers * scales - weights).max() < 0.01


def test_gain_and_offset_do_not_matter(folder):
    encoder = Encoder.open(folder, quantised=False)
    for changed in (SPEECH / 300, SPEECH * 32768, SPEECH / 2 + 0.3):
        assert stray(encoder(changed), encoder(SPEECH)) < 1e-3


@pytest.mark.parametrize("length", [0, 1, 319, 320, 5000, 20 * 16000 + 320, 41 * 16000])
def test_any_length_gives_its_frames_even_of_silence(folder, length):
    features = Encoder.open(folder)(np.zeros(length, np.float32))
    assert features.shape == (length // 320, 96) and np.isfinite(features).all()


def test_fewer_layers_give_the_same_columns(folder):
    encoder = Encoder.open(folder)
    np.testing.assert_allclose(encoder.with_layers([2])(SPEECH), encoder(SPEECH)[:, encoder.columns_of([2])], atol=1e-5)


def test_threads_and_pickled_copies_agree(folder):
    encoder, clips = Encoder.open(folder), [SPEECH[: 6000 * n] for n in range(1, 9)]
    assert len(pickled := pickle.dumps(encoder)) < 1000
    with ThreadPoolExecutor(4) as pool:
        for clip, found in zip(clips, pool.map(pickle.loads(pickled), clips), strict=True):
            np.testing.assert_array_equal(found, encoder(clip))


def test_a_moved_folder_is_served_by_the_cache_or_found_by_its_variable(folder, tmp_path, monkeypatch):
    encoder = Encoder.open(shutil.copytree(folder, tmp_path / "here"))
    expected = encoder(SPEECH)
    (tmp_path / "here").rename(tmp_path / "there")
    as_a_new_process(monkeypatch, tmp_path / "cache")
    np.testing.assert_array_equal(encoder(SPEECH), expected)
    as_a_new_process(monkeypatch, tmp_path / "empty")
    with pytest.raises(AsrkitError, match="is gone. Set ASRKIT_ENCODER"):
        encoder(SPEECH)
    monkeypatch.setenv("ASRKIT_ENCODER", str(tmp_path / "there"))
    np.testing.assert_array_equal(encoder(SPEECH), expected)


def test_other_weights_are_refused(folder, tmp_path, monkeypatch):
    encoder = Encoder.open(shutil.copytree(folder, tmp_path / "model"))
    random_model("whisper", seed=1).save_pretrained(tmp_path / "model")
    as_a_new_process(monkeypatch, tmp_path / "cache")
    with pytest.raises(AsrkitError, match="have changed"):
        encoder(SPEECH)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", None, "has no config.json"),
        ("config.json", b"{", "not a model's JSON"),
        ("config.json", b'{"model_type": "bert"}', "of the type bert"),
        ("model.safetensors", None, "has no model.safetensors"),
        ("model.safetensors", b"cut short", "cannot be read"),
    ],
)
def test_a_damaged_folder_is_named(folder, tmp_path, file, content, message):
    (shutil.copytree(folder, tmp_path / "model") / file).unlink()
    if content:
        (tmp_path / "model" / file).write_bytes(content)
    with pytest.raises(AsrkitError, match=message):
        Encoder.open(tmp_path / "model")


def test_without_network_or_copy_one_error_says_what_to_do(tmp_path):
    code = "from asrkit.features.encoders import Encoder; Encoder.open('openai/whisper-tiny')"
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    last = subprocess.run([sys.executable, "-c", code], env=offline, capture_output=True, text=True).stderr
    assert "AsrkitError: The encoder openai/whisper-tiny is not on this machine" in last and "ASRKIT_ENCODER" in last


def strided_onnx(path, channels_first, shift=200, channels=120):
    """Each frame is the first samples of its own stretch of time."""
    nodes = [helper.make_node("Unsqueeze", ["audio", "axis"], ["deep"])]
    nodes += [helper.make_node("Conv", ["deep", "picks"], ["columns"], strides=[shift])]
    nodes += [helper.make_node("Transpose", ["columns"], ["out"], perm=[0, 1, 2] if channels_first else [0, 2, 1])]
    constants = {"axis": np.array([1]), "picks": np.eye(channels, dtype=np.float32)[:, None]}
    inputs = [helper.make_tensor_value_info("audio", 1, [1, "n"]), helper.make_tensor_value_info("length", 7, [1])]
    tensors = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, "strided", inputs, [helper.make_tensor_value_info("out", 1, None)], tensors)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    helper.set_model_props(model, {"sample_rate": "8000"})
    onnx.save(model, path)
    return path


@pytest.mark.parametrize("channels_first", [False, True])
@pytest.mark.parametrize("seconds", [1, 47])
def test_an_onnx_file_is_measured_and_its_frames_keep_their_times(tmp_path, channels_first, seconds):
    encoder = Encoder.open(strided_onnx(tmp_path / "own.onnx", channels_first))
    assert (encoder.sample_rate, encoder.frame_seconds, encoder.dimensions) == (8000, 0.025, 120)
    samples = np.random.default_rng(0).standard_normal(8000 * seconds + 77)
    np.testing.assert_allclose(encoder(samples) / 0.06, samples[:-77].reshape(-1, 200)[:, :120], atol=0.1)


def test_what_is_no_encoder_is_refused(tmp_path):
    (tmp_path / "notes.onnx").write_text("These are notes.")
    with pytest.raises(AsrkitError, match="not a whole ONNX file"):
        Encoder.open(tmp_path / "notes.onnx")
    with pytest.raises(AsrkitError, match="There is no encoder at"):
        Encoder.open("whisper-tiny")
