from dataclasses import replace

import numpy as np
import pytest

import asrkit
from asrkit.language import estimate
from asrkit.language.automaton import MARKERS
from asrkit.language.residual import ResidualModel
from asrkit.lattice import NO_WORD, Lattice
from asrkit.lattice.rescoring import residual_costs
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


@pytest.mark.parametrize("complete", [True, False])
def test_each_arc_is_corrected_after_the_best_words_before_it(model, complete):
    arcs = [(0, 1, "left", 3), (0, 1, "go", 1), (1, 2, "", 0), (1, 3, "Kaldi", 5), (2, 3, "right", 1), (3, 4, "go", 0)]
    lattice, start = lattice_of([*arcs, (4, 5, "", 0)]), ["<s>"] * 3
    expected = [
        slow_cost(model, start, "left"),
        slow_cost(model, start, "go"),
        0,
        slow_cost(model, [*start, "go"], "Kaldi"),
        slow_cost(model, [*start, "go"], "right"),
        slow_cost(model, [*start, "go", "right"], "go"),
        slow_cost(model, ["go", "right", "go"], "</s>") if complete else 0,
    ]
    np.testing.assert_allclose(residual_costs(lattice.graph, WORDS, model, complete), expected)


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
