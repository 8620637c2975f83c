import math
import random

import numpy as np
import pytest

from asrkit.language.automaton import END, START


@pytest.fixture(scope="session")
def babble():
    """Sentences from a Markov chain over words with Zipf's frequencies."""

    def make(count, seed=0, words=40):
        rng = random.Random(seed)
        weights = [1 / rank**1.5 for rank in range(1, words + 1)]
        sentences = []
        for _ in range(count):
            sentence = [0]
            for rank in rng.choices(range(words), weights, k=rng.randint(1, 8)):
                sentence.append((rank + 3 * sentence[-1]) % words if rng.random() < 0.5 else rank)
            sentences.append([f"w{number}" for number in sentence[1:]])
        return sentences

    return make


@pytest.fixture(scope="session")
def kenlm_costs():
    import kenlm  # here, so that the tests of grammars run without it

    def costs(path, sentences):
        config = kenlm.Config()
        config.show_progress = False
        oracle = kenlm.Model(str(path), config)
        return [-math.log(10) * oracle.score(" ".join(sentence)) for sentence in sentences]

    return costs


@pytest.fixture(scope="session")
def check_histories():
    """What the search relies on, and that each history's probabilities add up to 1."""

    def check(model, normalised=True):
        ends = model.arc_words == END
        assert (model.arc_targets[ends] == 0).all()
        word_into = {}
        for word, target in zip(model.arc_words[~ends], model.arc_targets[~ends], strict=True):
            assert word_into.setdefault(target, word) == word
        for history in range(len(model.backoffs)):
            assert (np.diff(model.arc_words[slice(*model.arc_offsets[history : history + 2])]) > 0).all()
        for history in range(0, len(model.backoffs), 1 + len(model.backoffs) // 40) if normalised else ():
            costs = [model.advance(history, word)[0] for word in range(len(model.words)) if word != START]
            assert np.exp(-np.array(costs)).sum() == pytest.approx(1, abs=1e-4)

    return check
