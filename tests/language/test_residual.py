from dataclasses import replace

import numpy as np
import pytest

import asrkit
from asrkit.language import estimate, interpolate, prune
from asrkit.language.automaton import MARKERS
from asrkit.language.residual import ResidualModel
from asrkit.lattice import NO_WORD, Lattice, rescoring
from asrkit.scorers.layers import Layer

WORDS = ["go", "left", "right", "Kaldi", "stopping", "hopping"]


@pytest.fixture
def model():
    rng = np.random.default_rng(0)
    return ResidualModel(
        words=(*MARKERS, "go", "left", "right"),
        embeddings=rng.integers(-127, 128, (20, 4)).astype(np.int8),
        scales=rng.uniform(0, 0.01, 20),
        pooling=np.array([[1, 0, 0], [0, 0.5, 0.25]]),
        hidden=Layer(rng.normal(size=(8, 6)), rng.normal(size=6)),
        output=Layer(rng.normal(size=(3, 5)), rng.normal(size=5)),
    )


def slow_cost(model, before, word):
    last, second, third = (model.embeddings[row] * model.scales[row] for row in map(model.row, before[::-1][:3]))
    hidden = np.append(last, second / 2 + third / 4) @ model.hidden.weights + model.hidden.biases
    *vector, normaliser = (hidden[:3].clip(0) * hidden[3:]) @ model.output.weights + model.output.biases
    return -(vector @ model.embeddings[model.row(word)] * model.scales[model.row(word)] + normaliser)


def lattice_of(arcs):
    sources, targets, words, costs = zip(*arcs, strict=True)
    numbers, zeros = [WORDS.index(word) if word else NO_WORD for word in words], [0] * len(arcs)
    fields = {"pronunciations": zeros, "acoustic": zeros, "lexical": zeros, "language": costs}
    return Lattice.from_arcs(WORDS, np.arange(9), sources=sources, targets=targets, words=numbers, **fields)


ARCS = [
    (0, 1, "left", 3), (0, 1, "go", 1), (1, 2, "", 0), (1, 3, "Kaldi", 5), (2, 3, "right", 1), (2, 3, "hopping", 2),
    (3, 4, "go", 0), (4, 5, "left", 1), (4, 5, "right", 2), (5, 6, "", 0),
]  # fmt: skip


@pytest.mark.parametrize("complete", [True, False])
def test_each_path_is_corrected_as_its_sentence_would_be(model, complete):
    lattice, expected = replace(lattice_of(ARCS), complete=complete), {}
    for text, cost in lattice.nbest(100):
        words = ["<s>"] * 3 + text.split() + ["</s>"] * complete
        expected[text] = cost + sum(slow_cost(model, words[:place], words[place]) for place in range(3, len(words)))
    assert dict(lattice.corrected(model).nbest(100)) == pytest.approx(expected)


def test_a_dense_lattice_keeps_all_its_paths_and_grows_only_so_much(model):
    lattice = lattice_of([(node, node + 1, word, 0) for node in range(4) for word in WORDS])
    corrected = lattice.corrected(model)
    assert len(corrected.words) <= rescoring.MOST_COPIES * len(lattice.words)
    assert dict(corrected.nbest(2000)).keys() == dict(lattice.nbest(2000)).keys()


def test_rare_words_share_a_row_by_their_ending_in_any_case(model):
    assert model.row("GO") == 3
    assert len(model.words) <= model.row("stopping") == model.row("HOPPING") != model.row("Kaldi")


def test_layers_that_do_not_fit_are_refused(model):
    with pytest.raises(asrkit.AsrkitError, match="fit the embeddings"):
        replace(model, pooling=np.ones((3, 3)))


def test_it_is_saved_with_its_language_model_and_goes_when_that_is_replaced(model, tmp_path):
    bundled, lm = asrkit.Model.load(), estimate([WORDS])
    replace(bundled, language_model=replace(lm, residual=model)).save(tmp_path / "model")
    saved = asrkit.load(tmp_path / "model").transcriber.residual
    assert saved.words == model.words and np.array_equal(saved.embeddings, model.embeddings)
    assert asrkit.load(tmp_path / "model", lm=lm).transcriber.residual is None


def test_it_stays_when_its_n_grams_are_pruned_or_get_a_smaller_share_of_others(model):
    general, mine = replace(estimate([WORDS]), residual=model), estimate([["go", "home"]])
    assert prune(general, 10).residual is interpolate(general, mine, 0.2).residual is model
    assert interpolate(mine, general, 0.8).residual is model
    assert interpolate(general, mine, 0.8).residual is None
