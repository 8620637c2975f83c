"""Fitting on an encoder. A random Whisper of two layers is enough for the toy language."""

import shutil
from dataclasses import dataclass, field, replace

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

import asrkit
from asrkit._core.storage import digest
from asrkit.cli import main
from asrkit.estimators import encoded, network
from asrkit.estimators.layer_choice import best_layers
from asrkit.estimators.topology import phones_in, retimed
from asrkit.features.encoders import encoder as encoder_module
from asrkit.hmm.context import PART, pack
from asrkit.hmm.context import field as context_field
from asrkit.language.ngram import generation
from tests.toys import write_corpus

SMALL = {"units": 32, "directions": 24}


@dataclass
class Spectra:
    """A front end of the user's own: 64 bands, every 20 ms. It notes the length of all that it is given."""

    sample_rate, frame_seconds, dimensions, context_seconds = 16000, 0.02, 64, 0.0
    heard: list = field(default_factory=list)

    def __call__(self, samples):
        self.heard.append(len(samples))
        frames = samples[: len(samples) // 320 * 320].reshape(-1, 320) * np.hanning(320)
        return np.log(np.abs(np.fft.rfft(frames))[:, :128].reshape(-1, 64, 2).sum(axis=2) + 0.01)


@pytest.fixture(scope="module", autouse=True)
def small_shards():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoded, "SHARD_SECONDS", 100)
        patch.setattr(network, "LEARNING_FRAMES", 1)
        patch.setattr(network, "SHARDS_IN_MEMORY", 4)
        yield


@pytest.fixture(scope="module")
def gmm(toy_model):
    return asrkit.Model.load(toy_model)


@pytest.fixture(scope="module")
def whisper(tmp_path_factory):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    torch.manual_seed(0)
    sizes = {"encoder_layers": 2, "decoder_layers": 1, "encoder_attention_heads": 2, "decoder_attention_heads": 2}
    config = transformers.WhisperConfig(d_model=64, encoder_ffn_dim=64, decoder_ffn_dim=8, init_std=0.2, **sizes)
    transformers.WhisperModel(config).save_pretrained(folder := tmp_path_factory.mktemp("whisper"))
    return folder


@pytest.fixture(scope="module")
def speech(toy_corpus, gmm, whisper):
    with asrkit.aligned_speech(toy_corpus, gmm, encoder=whisper, jobs=1) as aligned:
        yield aligned


@pytest.fixture(scope="module")
def fitted(speech):
    return asrkit.with_scorer(speech, asrkit.fit_scorer(speech, **SMALL))


@pytest.fixture(scope="module")
def unheard(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("unheard"), speakers=1, utterances=5, seed=1)


def error_rate(model, folder):
    corpus = asrkit.read_corpus(folder)
    heard = {each.id: each.text for each in asrkit.load(model).transcribe_corpus(corpus)}
    return asrkit.error_rate({each.id: each.text for each in corpus}, heard).rate


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.mark.parametrize("states_per_phone", [1, 2])
def test_retiming_keeps_every_phone_near_its_time_and_long_enough(rng, states_per_phone):
    phones, lengths = rng.integers(1, 4, 200), rng.integers(1, 6, (200, 3))
    contexts = np.repeat(pack(1, phones, 2, 0, 3), lengths.ravel())
    moved = retimed(contexts, len(contexts) // 2, states_per_phone, ratio=0.5)
    assert len(moved) == len(contexts) // 2 and set(context_field(moved, PART)) == set(range(states_per_phone))
    changes = np.flatnonzero(np.diff(phones, prepend=0)) if states_per_phone == 1 else np.arange(200)
    (before, old_bounds), (after, new_bounds) = phones_in(contexts), phones_in(moved)
    np.testing.assert_array_equal(after, before[changes])
    assert np.abs(new_bounds[:-1] - old_bounds[changes] / 2).max() <= 1.5
    assert np.diff(new_bounds).min() >= states_per_phone


def test_boundaries_midway_between_frames_all_go_the_same_way():
    contexts = np.repeat(pack(1, np.arange(1, 10), 2, 0, 1).ravel(), 7)
    np.testing.assert_array_equal(phones_in(retimed(contexts, 31, 2, ratio=0.5))[1], np.arange(10) * 7 // 2)


def test_retiming_speech_too_fast_for_its_states_keeps_the_order():
    moved = retimed(pack(1, np.arange(1, 11), 2, 0, 3).ravel(), 15, 2, ratio=0.5)
    np.testing.assert_array_equal(phones_in(moved)[0], pack(1, np.arange(1, 11), 2, 0, 1).ravel())


@pytest.mark.parametrize("name", ["ridge", "pls", "mlp"])
def test_each_estimator_recognises_at_the_rate_of_the_encoder(name, speech, unheard, tmp_path):
    asrkit.with_scorer(speech, asrkit.fit_scorer(speech, name, **SMALL)).save(tmp_path)
    model = asrkit.Model.load(tmp_path)
    assert (model.frame_seconds, model.phones.states_per_phone, model.aligner.frame_seconds) == (0.02, 2, 0.01)
    assert error_rate(model, unheard) <= (0.15 if name == "mlp" else 0.1)  # The MLP learns least from so little.


def test_stored_frames_are_those_of_the_encoder(speech, toy_corpus):
    name, features, states = next(speech.utterances())
    utterance = next(each for each in asrkit.read_corpus(toy_corpus) if each.id == name)
    expected = speech.encoder(utterance.load(16000))
    assert len(states) == len(expected) and (np.abs(features - expected) <= np.ptp(expected, axis=0) / 500).all()


def test_a_layer_of_noise_is_dropped(toy_corpus, gmm):
    class HalfNoise(Spectra):
        dimensions = 64 * 2

        def __call__(self, samples):
            spectra = super().__call__(samples)
            return np.hstack([np.random.default_rng(len(samples)).normal(size=spectra.shape), spectra])

    with asrkit.aligned_speech(toy_corpus, gmm, encoder=HalfNoise(), copies=False) as speech:
        assert best_layers(speech, asrkit.Encoder("any", "0", (1, 2), 128)) == (2,)


def test_an_own_front_end_hears_each_utterance_once_even_when_realigning(toy_corpus, gmm, unheard):
    model = asrkit.fit(toy_corpus, gmm, encoder=(spectra := Spectra()), copies=False, realign=1, **SMALL)
    assert sorted(spectra.heard) == sorted(len(each.load(16000)) for each in asrkit.read_corpus(toy_corpus))
    assert error_rate(model, unheard) <= 0.1


def test_an_interrupted_fit_resumes_to_the_same_model_whatever_the_jobs(
    toy_corpus, gmm, whisper, tmp_path, monkeypatch
):
    calls, encode = [], asrkit.Encoder.__call__

    def counted(encoder, samples):
        calls.append(len(samples))
        if len(calls) == 50:
            raise KeyboardInterrupt
        return encode(encoder, samples)

    arguments = {"encoder": whisper, "copies": False, "passes": 1, **SMALL}
    expected = asrkit.fit(toy_corpus, gmm, jobs=2, **arguments)
    monkeypatch.setattr(asrkit.Encoder, "__call__", counted)
    with pytest.raises(KeyboardInterrupt):
        asrkit.fit(toy_corpus, gmm, jobs=1, work=tmp_path / "work", **arguments)
    assert digest(asrkit.fit(toy_corpus, gmm, jobs=1, work=tmp_path / "work", **arguments)) == digest(expected)
    assert len(calls) - 50 <= 60 - 25 and not list(tmp_path.rglob("*.npy"))


def test_info_and_alignment_need_no_weights_and_decoding_says_where_they_were(fitted, unheard, tmp_path):
    fitted.with_acoustic(front_end=replace(fitted.front_end, name=str(tmp_path / "gone"), digest="0")).save(
        tmp_path / "m"
    )
    utterance = asrkit.read_corpus(unheard).utterances[0]
    assert "gone, layer" in run("info", tmp_path / "m").output
    assert asrkit.load(tmp_path / "m").align(utterance.path, utterance.text).text == utterance.text
    result = run("decode", "--model", tmp_path / "m", utterance.path)
    assert result.exit_code == 1 and "ASRKIT_ENCODER" in result.output


def test_adapting_fits_the_states_of_a_new_channel_better(fitted, tmp_path):
    for part, seed in (("adapt", 2), ("test", 3)):
        for path in write_corpus(tmp_path / part, speakers=1, utterances=12, seed=seed).rglob("*.wav"):
            samples = soundfile.read(path)[0]
            soundfile.write(path, samples + 0.02 * np.sin(np.arange(len(samples)) * 2.5), 16000)
    asrkit.adapt(fitted, tmp_path / "adapt").save(tmp_path / "adapted")
    with asrkit.aligned_speech(tmp_path / "test", fitted, encoder=fitted.front_end, copies=False) as speech:
        before, after = (
            np.mean(np.hstack([model.scorer.log_likelihoods(x).argmax(axis=1) == y for _, x, y in speech.utterances()]))
            for model in (fitted, asrkit.Model.load(tmp_path / "adapted"))
        )
    assert after > before
    assert digest(asrkit.Model.load(tmp_path / "adapted").aligner) != digest(fitted.aligner)


def test_exported_states_decode_with_the_same_model(fitted, unheard, tmp_path):
    fitted.save(tmp_path / "model")
    assert run("export", unheard, "--model", tmp_path / "model", "-o", tmp_path / "out.npz").exit_code == 0
    exported, recognizer = np.load(tmp_path / "out.npz"), asrkit.load(fitted)
    for utterance in asrkit.read_corpus(unheard):
        states = exported[f"states/{utterance.id}"]
        assert exported[f"features/{utterance.id}"].shape == (len(states), fitted.front_end.dimensions)
        assert recognizer.decode_scores(50 * np.eye(fitted.phones.state_count)[states]).text == utterance.text


def test_one_command_trains_the_gmm_and_fits_a_model_that_outlives_the_folder(toy_corpus, whisper, unheard, tmp_path):
    copy = shutil.copytree(whisper, tmp_path / "encoder")
    result = run("train", toy_corpus, "--until", "mono", "--encoder", copy, "-j", 1, "-o", tmp_path / "model")
    assert result.exit_code == 0, result.output
    shutil.rmtree(copy)
    encoder_module._session.cache_clear()
    assert error_rate(tmp_path / "model", unheard) <= 0.1 and not (tmp_path / "model.work").exists()


@pytest.mark.parametrize("wanted", [True, False])
def test_a_model_without_a_lexicon_gets_generated_words_unless_they_are_declined(wanted, toy_corpus, gmm, monkeypatch):
    for name, value in {
        "FEWEST_WORDS": 1,
        "NEW_WORDS": 50,
        "MOST_VOCABULARY_RATIO": 9,
        "LEAST_UNKNOWN_SHARE": 0,
    }.items():
        monkeypatch.setattr(generation, name, value)
    corpus = [*asrkit.read_corpus(toy_corpus)][:2]
    with asrkit.aligned_speech(corpus, gmm, encoder=Spectra(), copies=False, generated_words=wanted) as speech:
        assert (set(speech.model.language_model.words) > set(gmm.language_model.words)) == wanted


def test_cross_validation_takes_an_encoder(toy_corpus):
    grid = {"until": ["mono"], "encoder": [Spectra()], "units": [32]}
    (fold,) = asrkit.cross_validate(toy_corpus, grid=grid, splits=1).folds
    assert fold.settings["estimator"] == "ridge" and fold.measures["wer"] <= 0.1


@pytest.mark.parametrize(
    "options",
    [
        "--encoder any --fuse",
        "--encoder any --features random",
        "--encoder any --estimator lda",
        "--encoder any --estimator pls --penalty 1",
        "--layers 1,2",
        "--estimator gmm-diagonal --units 7",
        "--features spliced --units 7",
        "--estimator mlp --directions 7",
    ],
)
def test_a_setting_that_would_be_ignored_is_refused(options, toy_corpus, toy_model, tmp_path):
    assert run("fit", toy_corpus, "--model", toy_model, "-o", tmp_path / "new", *options.split()).exit_code == 2
