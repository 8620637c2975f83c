import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax

import asrkit
from asrkit.estimators import aligned
from asrkit.estimators.inputs import spliced
from asrkit.estimators.sampled_softmax import train_sampled
from asrkit.estimators.strided import STRIDE, strided_rows
from asrkit.scorers.skipping import with_skipping_layers


@pytest.fixture(scope="module")
def speech(toy_corpus, toy_model):
    with asrkit.aligned_speech(toy_corpus, asrkit.Model.load(toy_model), hold_out=False) as found:
        yield found


def test_a_sampled_softmax_finds_the_true_posteriors(rng):
    """Most of these states are missing from any one batch."""
    priors = 1 / np.arange(1, 3001)
    priors, means = priors / priors.sum(), rng.normal(size=(3000, 2))
    means -= priors @ means
    states = rng.choice(3000, 300_000, p=priors)
    inputs = (means[states] + rng.normal(size=(len(states), 2))).astype(np.float32)
    layer = train_sampled(inputs, states, np.log(priors, dtype=np.float32), passes=1, rate=0.2)
    true = log_softmax(inputs[:500] @ means.T - (means**2).sum(axis=1) / 2 + np.log(priors), axis=1)
    found = log_softmax(layer(inputs[:500]) + np.log(priors), axis=1)
    assert (np.exp(true) * (true - found)).sum(axis=1).mean() < 0.05
    assert np.exp(found[:, 1000:]).sum() == pytest.approx(np.exp(true[:, 1000:]).sum(), rel=0.1)


def test_strided_rows_are_every_third_frame_of_each_shard(speech):
    inputs = spliced(speech)
    rows, states = strided_rows(speech, inputs, 10**9)
    every_row, every_state = speech.sample(10**9, inputs)
    first = slice(0, speech.training.shards[0].frame_count, STRIDE)
    count = len(every_state[first])
    assert len(states) == pytest.approx(len(every_state) / STRIDE, abs=len(speech.training.shards))
    assert_array_equal(states[:count], every_state[first])
    assert_allclose(rows[np.arange(count)], every_row[first], atol=0.05)
    assert len(strided_rows(speech, inputs, len(every_state) // 2)[1]) == pytest.approx(len(states) / 2, rel=0.2)


@pytest.mark.parametrize("name", ["ridge", "pls"])
def test_a_regression_on_ample_speech_recognises_it(speech, toy_corpus, monkeypatch, name):
    monkeypatch.setattr(aligned, "AMPLE_FRAMES", 0)
    model = asrkit.with_scorer(speech, asrkit.fit_scorer(speech, name))
    corpus = asrkit.read_corpus(toy_corpus).utterances[:20]
    found = {each.id: each.text for each in asrkit.load(model).transcribe_corpus(corpus)}
    assert asrkit.error_rate({each.id: each.text for each in corpus}, found).rate < 0.1

    features = next(speech.utterances())[1][:5]
    exact = model.scorer.log_likelihoods(features)
    assert_allclose(with_skipping_layers(model.scorer).log_likelihoods(features), exact[[0, 0, 2, 2, 4]], atol=1e-3)
