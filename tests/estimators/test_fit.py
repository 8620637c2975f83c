import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.naive_bayes import GaussianNB

import asrkit
from asrkit._core.storage import digest
from asrkit.cli import fit as command
from asrkit.cli import main
from asrkit.estimators.fit import OWN
from asrkit.estimators.inputs import FEATURES, spliced
from asrkit.estimators.scikit_learn import NAMED
from asrkit.estimators.state_moments import state_moments
from asrkit.features import Frames
from asrkit.scorers.fusion import FusedScorer
from asrkit.training.data import sharding
from tests.toys import write_corpus


@pytest.fixture(scope="module")
def model(toy_model):
    return asrkit.Model.load(toy_model)


@pytest.fixture(scope="module")
def speech(toy_corpus, model):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sharding, "SHARD_SECONDS", 100)
        with asrkit.aligned_speech(toy_corpus, model, jobs=1) as aligned:
            patch.undo()
            assert len(aligned.training.shards) > 1
            yield aligned


@pytest.fixture(scope="module")
def unheard(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("unheard"), speakers=1, utterances=5, seed=1)


def error_rate(model, folder):
    corpus = asrkit.read_corpus(folder)
    heard = {each.id: each.text for each in asrkit.load(model).transcribe_corpus(corpus)}
    return asrkit.error_rate({each.id: each.text for each in corpus}, heard).rate


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_the_command_offers_every_name():
    assert (*OWN, *NAMED) == command.ESTIMATORS and tuple(FEATURES) == command.FEATURES


@pytest.mark.parametrize("name", command.ESTIMATORS)
def test_each_estimator_recognises_after_saving(name, speech, unheard, tmp_path):
    fitted = asrkit.with_scorer(
        speech,
        asrkit.fit_scorer(speech, name, frames=3000, **{"units": 64} if name in OWN and "gmm" not in name else {}),
    )
    fitted.save(tmp_path)
    fitted = asrkit.Model.load(tmp_path)
    assert error_rate(fitted, unheard) <= 0.1


@pytest.mark.parametrize("features", FEATURES)
def test_each_feature_map_recognises(features, speech, unheard, tmp_path):
    asrkit.with_scorer(
        speech, asrkit.fit_scorer(speech, features=features, units=96 if features in ("random", "exemplars") else None)
    ).save(tmp_path)
    assert error_rate(tmp_path, unheard) <= 0.1


def test_any_classifier_plugs_in(speech, unheard):
    assert error_rate(asrkit.with_scorer(speech, asrkit.fit_scorer(speech, GaussianNB())), unheard) <= 0.1


def test_streamed_moments_are_those_of_all_frames_at_once(speech):
    inputs = spliced(speech)
    rows, states = speech.sample(10**9, inputs)
    targets = np.eye(speech.state_count)[states] / np.sqrt(np.exp(speech.log_priors()))
    expected, moments = np.cov(rows.T, targets.T, bias=True)[: inputs.size], state_moments(speech, inputs)
    np.testing.assert_allclose(np.hstack([moments.covariance, moments.cross]), expected, atol=1e-3)


def test_rows_made_on_demand_are_those_of_the_whole_sample(speech):
    inputs = spliced(speech)
    (rows, states), (expected, expected_states) = speech.rows(10**9, inputs), speech.sample(10**9, inputs)
    np.testing.assert_array_equal(states, expected_states)
    np.testing.assert_allclose(rows[np.arange(len(states))], expected, atol=0.02)


def test_copies_at_other_speeds_are_learned_from_and_not_listed(speech):
    names, lengths = zip(*((name, len(states)) for name, _, states in speech.utterances()), strict=True)
    assert len(set(names)) == len(names)
    assert speech.training.frame_count == pytest.approx(sum(lengths) * (1 + 1 / 0.9 + 1 / 1.1), rel=0.01)


@pytest.mark.parametrize("adaptive", [True, False])
def test_adapting_a_fused_model_moves_its_gmm_and_keeps_the_rest(speech, unheard, adaptive):
    fused = asrkit.with_scorer(speech, asrkit.fit_scorer(speech, "lda", frames=3000), fuse=True)
    adapted = asrkit.adapt(fused if adaptive else fused.with_acoustic(adaptation=None), unheard)
    assert adapted.scorer.other is fused.scorer.other and not np.allclose(adapted.gmm.means, fused.gmm.means)
    assert error_rate(adapted, unheard) == 0


def test_the_command_fuses_and_realigns_whatever_the_jobs(toy_corpus, toy_model, unheard, tmp_path, monkeypatch):
    monkeypatch.setattr(sharding, "SHARD_SECONDS", 100)
    for jobs in "12":
        result = run(
            "fit", toy_corpus, "--model", toy_model, "--fuse", "--realign", 1, "-j", jobs, "-o", tmp_path / jobs
        )
        assert result.exit_code == 0, result.output
    one, two = (asrkit.Model.load(tmp_path / jobs) for jobs in "12")
    assert digest(one) == digest(two) and isinstance(one.scorer, FusedScorer)
    assert error_rate(one, unheard) == 0
    assert "ridge" in run("info", tmp_path / "1").output
    one.with_acoustic(scorer=one.scorer.other).save(tmp_path / "alone")
    assert "with a GMM" in run("fit", toy_corpus, "--model", tmp_path / "alone", "--fuse", "-o", tmp_path / "3").output

    utterance = asrkit.read_corpus(unheard).utterances[0]
    assert all(word.end > word.start for word in asrkit.load(one).align(utterance.path, utterance.text).words)
    script = "import asrkit, sys; asrkit.load(sys.argv[1]).transcribe(sys.argv[2])"
    script += "; assert 'sklearn' not in sys.modules"
    subprocess.run([sys.executable, "-c", script, tmp_path / "1", utterance.path], check=True)


@pytest.mark.parametrize("name", ["ridge", "pls", "lda", "gmm-full"])
def test_one_file_with_most_states_unseen_gives_a_finite_fit(name, toy_corpus, model):
    shortest = min(asrkit.read_corpus(toy_corpus), key=lambda each: len(each.text))
    fitted = asrkit.fit([shortest], model, name, components=5000 if name in ("pls", "gmm-full") else None)
    features = model.acoustic.speech([Frames.of(shortest.load(16000), model.front_end)])[0].features
    assert np.isfinite(fitted.scorer.log_likelihoods(features)).all()


def test_refuses_before_any_work(model, toy_model, tmp_path):
    assert "overwrite" in run("fit", tmp_path, "--model", toy_model, "-o", toy_model).output
    for arguments in (
        {"estimator": "rigde"},
        {"features": "mel"},
        {"units": 10**6},
        {"penalty": np.nan},
        {"passes": 0},
    ):
        with pytest.raises(asrkit.AsrkitError, match="Choose from|units|penalty|passes"):
            asrkit.fit(tmp_path / "absent", model, **arguments)


def test_exported_alignments_decode_to_the_transcripts(toy_corpus, toy_model, model, tmp_path):
    assert run("export", toy_corpus, "--model", toy_model, "-o", tmp_path / "out.npz").exit_code == 0
    exported, recognizer = np.load(tmp_path / "out.npz"), asrkit.load(model)
    assert np.exp(exported["log_priors"]).sum() == pytest.approx(1)
    for utterance in asrkit.read_corpus(toy_corpus):
        states = exported[f"states/{utterance.id}"]
        assert exported[f"features/{utterance.id}"].shape == (len(states), model.acoustic.dimensions)
        begins = np.diff(exported["state_positions"][states], prepend=9) < 0
        assert "".join(exported["state_phones"][states][begins]).replace("<sil>", "") == utterance.text.replace(" ", "")
        assert exported["frame_seconds"] == 0.01
        assert recognizer.decode_scores(50 * np.eye(model.phones.state_count)[states]).text == utterance.text


def test_the_example_in_the_docs_runs(toy_corpus, toy_model, unheard, tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "estimators.md").read_text(encoding="utf-8")
    utterance = asrkit.read_corpus(unheard).utterances[0]
    for name, target in {"corpus": toy_corpus, "my-model": toy_model, "one.wav": utterance.path}.items():
        (tmp_path / name).symlink_to(target)
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"## Your own estimator.*?```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert capsys.readouterr().out == f"{utterance.text}\n"
