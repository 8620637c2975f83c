from dataclasses import dataclass, field

import pytest

import asrkit
from asrkit.features import Frames
from asrkit.gmm.scorer import MixtureScorer
from asrkit.recognition import passes
from asrkit.recognition.decoders import build_decoder


@dataclass
class Counting:
    """Gives a GMM's scores, and keeps the number of frames in each call."""

    gmm: MixtureScorer
    lengths: list[int] = field(default_factory=list)
    context = 0

    @property
    def state_count(self):
        return self.gmm.state_count

    def log_likelihoods(self, features):
        self.lengths.append(len(features))
        return self.gmm.log_likelihoods(features)


@pytest.mark.parametrize(("many_words", "times"), [(1, 1), (1000, 2)])
def test_with_many_words_another_scorer_only_rescores(recognizer, toy_corpus, monkeypatch, many_words, times):
    monkeypatch.setattr(passes, "MANY_WORDS", many_words)
    model, utterance = recognizer.model, asrkit.read_corpus(toy_corpus).utterances[0]
    scorer = Counting(model.gmm)
    decoding = passes.Passes.of(model.with_acoustic(scorer=scorer), build_decoder(model, model.language_model))
    (speech,) = model.acoustic.speech([Frames.of(utterance.load(16000), model.front_end)])
    (lattice,) = decoding.decode([speech])
    assert lattice.best_words() == utterance.text.split()
    assert sum(scorer.lengths) == times * len(speech)
