import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein
from scipy.special import softmax

from asrkit.errors import AsrkitError
from asrkit.language import estimate
from asrkit.lattice import Lattice
from asrkit.lattice.calibration import Calibration
from tests.toys import all_paths, random_lattice

each_seed = pytest.mark.parametrize("seed", range(12))


def listed(lattice):
    """Each path's arcs, words and cost."""
    paths = all_paths(lattice)
    words = [[lattice.vocabulary[word] for word in lattice.words[path] if word >= 0] for path in paths]
    return paths, words, np.array([lattice.costs[path].sum() for path in paths])


def cheapest(words, costs):
    best = {}
    for path in np.argsort(costs):
        best.setdefault(" ".join(words[path]), costs[path])
    return best


@each_seed
def test_nbest_lists_distinct_sentences_in_order(seed):
    lattice = random_lattice(np.random.default_rng(seed))
    expected = cheapest(*listed(lattice)[1:])
    assert dict(lattice.nbest(10_000)) == pytest.approx(expected)
    assert [each.text for each in lattice.nbest(4)] == list(expected)[:4]
    assert " ".join(word.word for word in lattice.best_path()) == next(iter(expected))


@each_seed
def test_posteriors_and_pruning(seed):
    lattice = random_lattice(np.random.default_rng(seed))
    paths, _, costs = listed(lattice)
    uses = np.array([np.isin(np.arange(len(lattice.words)), path) for path in paths])
    np.testing.assert_allclose(lattice.posteriors(), softmax(-costs) @ uses)
    np.testing.assert_array_equal(lattice.pruned(3).costs, lattice.costs[uses[costs <= costs.min() + 3].any(axis=0)])


@each_seed
def test_oracle_errors(seed):
    rng = np.random.default_rng(seed)
    lattice, reference = random_lattice(rng), rng.choice(list("xyzq"), rng.integers(0, 7)).tolist()
    assert lattice.oracle_errors(" ".join(reference).upper()) == min(
        Levenshtein.distance(each, reference) for each in listed(lattice)[1]
    )


@each_seed
def test_rescoring_replaces_each_paths_language_cost(seed):
    rng = np.random.default_rng(seed)
    lattice, lm = (random_lattice(rng), estimate([rng.choice(list("XY"), 4).tolist() for _ in range(9)], order=4))
    paths, words, costs = listed(lattice)
    costs += [lm.sentence_cost(each) - lattice.language[path].sum() for path, each in zip(paths, words, strict=True)]
    assert dict(lattice.rescored(lm).nbest(10_000)) == pytest.approx(cheapest(words, costs), abs=1e-4)


@each_seed
def test_confusion_network_slots_sum_to_one_and_hold_no_more_words_than_the_paths_do(seed):
    lattice = random_lattice(np.random.default_rng(seed))
    _, words, costs = listed(lattice)
    slots = lattice.confusion_network()
    assert [sum(word.confidence for word in slot) for slot in slots] == pytest.approx([1] * len(slots), abs=5e-3)
    held = sum(word.confidence for slot in slots for word in slot if word.word)
    assert held <= softmax(-costs) @ [len(each) for each in words] + 1e-6


def test_consensus_beats_the_best_path_where_rivals_agree():
    words, zeros = np.array([0, 0, 1, 1, 1, 2]), np.zeros(6)  # x x, y y and y z
    costs = -np.log([0.4, 1, 0.3, 1, 0.3, 1])
    lattice = Lattice.from_arcs(
        "xyz",
        [0, 1, 1, 1, 2],
        sources=[0, 1, 0, 2, 0, 3],
        targets=[1, 4, 2, 4, 3, 4],
        words=words,
        pronunciations=words,
        acoustic=zeros,
        language=costs,
        lexical=zeros,
    )
    assert lattice.best_words() == ["x", "x"]
    assert [(slot[0].word, round(slot[0].confidence, 3)) for slot in lattice.confusion_network()] == [
        ("y", 0.6),
        ("x", 0.4),
    ]
    assert [word.word for word in lattice.consensus()] == ["y", "x"]


def test_chained_lattices_decode_as_their_parts_do():
    """They are so many that the confusion network is made in several pieces."""
    rng = np.random.default_rng(0)
    parts = [random_lattice(rng).shifted(number) for number in range(800)]
    assert Lattice.chain(parts).best_words() == [word for part in parts for word in part.best_words()]
    parts = [part.only_best() for part in parts]
    expected = [(word.word, word.start, word.end) for part in parts for word in part.consensus()]
    assert [(word.word, word.start, word.end) for word in Lattice.chain(parts).consensus()] == expected


@pytest.mark.parametrize(("method", "value"), [("nbest", -1), ("pruned", -1), ("confusion_network", np.nan)])
def test_a_meaningless_argument_is_refused(method, value):
    with pytest.raises(AsrkitError, match=f"not {value}"):
        getattr(random_lattice(np.random.default_rng(0)), method)(value)


@each_seed
def test_calibration_recovers_a_known_line(seed):
    rng = np.random.default_rng(seed)
    posteriors = rng.beta(2, 1, 20_000)
    fitted = Calibration.fit(posteriors, rng.random(20_000) < Calibration(0.8, -0.5)(posteriors))
    assert (fitted.slope, fitted.offset) == pytest.approx((0.8, -0.5), abs=0.07)


@pytest.mark.parametrize("long_first", [True, False])
def test_a_long_word_is_not_lost_to_rivals_that_span_its_neighbour_too(long_first):
    vocabulary, zeros = ["conference", "is", "conferences", "confidences", "concurrences"], [0] * 5
    lattice = Lattice.from_arcs(
        vocabulary, [0, 0.6 if long_first else 0.1, 0.7], sources=[0, 1, 0, 0, 0], targets=[1, 2, 2, 2, 2],
        words=[*([0, 1] if long_first else [1, 0]), 2, 3, 4], pronunciations=zeros, acoustic=zeros, lexical=zeros,
        language=-np.log([0.4, 1, 0.2, 0.2, 0.2]),
    )  # fmt: skip
    assert [word.word for word in lattice.consensus()] == ["conference"]
