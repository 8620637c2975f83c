import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import asrkit
from asrkit.lattice import Lattice
from asrkit.transcript import Transcript, Word
from tests.toys import RATE, speak

MATHS = r"$\nope_{$"


def texts(figure):
    """As drawn, which fails if any is taken for mathematics."""
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    return [text.get_text().replace(r"\$", "$") for axes in figure.axes for text in axes.texts]


@pytest.fixture(scope="module")
def aligned(toy_model):
    samples, _ = speak(["mask", "kim", "sumi"], np.random.default_rng(1))
    recognizer = asrkit.load(toy_model)
    result = recognizer.align(samples, "mask kim sumi", RATE)
    return (recognizer, samples, replace(result, words=(replace(result.words[0], word=MATHS), *result.words[1:])))


def test_the_tiers_hold_the_words_and_phones_in_view(aligned):
    _, samples, result = aligned
    assert texts(asrkit.plot_alignment(samples, result, RATE)) == [MATHS, "kim", "sumi", *"maskkimsumi"]
    assert texts(asrkit.plot_alignment(samples, result, RATE, start=result.words[2].start)) == ["sumi", *"sumi"]


@pytest.mark.parametrize("rate", [8000, 44100])
def test_a_tone_is_drawn_at_its_time_and_frequency(rate):
    times = np.arange(3 * rate) / rate
    samples = 0.3 * np.sin(2 * np.pi * 2000 * times) * (np.abs(times - 2) < 0.1)
    (image,) = asrkit.plot_alignment(samples, Transcript("", (), end=3), rate, start=1.5).axes[1].images
    levels, (left, right, _, top) = image.get_array(), image.get_extent()
    rows, columns = np.nonzero(levels > levels.max() - 3)
    assert left + (right - left) * columns.mean() / levels.shape[1] == pytest.approx(2, abs=0.003)
    assert top * rows.mean() / len(levels) == pytest.approx(2, abs=0.05)


def test_a_long_recording_shows_its_start_and_refuses_too_much():
    samples, result = np.zeros(100 * RATE), Transcript("", (Word("a", 1, 2), Word("b", 50, 51)), end=100)
    assert texts(asrkit.plot_alignment(samples, result, RATE)) == ["a"]
    with pytest.raises(asrkit.AsrkitError, match="at most 60 s"):
        asrkit.plot_alignment(samples, result, RATE, end=100)
    with pytest.raises(asrkit.AsrkitError, match="nothing to draw"):
        asrkit.plot_alignment(samples, result, RATE, start=101)


def test_the_trellis_shares_out_each_frame_along_the_path(aligned):
    figure = asrkit.plot_trellis(*aligned, RATE)
    axes = figure.axes[0]
    occupancies, (path, times, _) = axes.images[0].get_array(), axes.patches[0].get_data()
    phones = [label.get_text() for label in axes.get_yticklabels()]
    assert [phone for phone in phones if phone != "<sil>"] == list("maskkimsumi")
    assert np.allclose(occupancies.sum(axis=0), 1, atol=1e-4)
    assert np.mean(occupancies.argmax(axis=0) // 3 == path // 3) > 0.9
    assert times[np.argmax(path // 3 == phones.index("i"))] == pytest.approx(
        aligned[2].words[1].phones[1].start, abs=0.03
    )
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_copies_of_a_word_in_a_lattice_are_drawn_as_one():
    # "go" ends at either of two times, and a pause follows the earlier.
    arcs = [(0, 1, 0, 0.5), (0, 2, 0, 0.3), (0, 2, 1, 0.2), (1, 2, -1, 1), (2, 3, 2, 1)]
    sources, targets, words, shares = np.array(arcs).T
    lattice = Lattice.from_arcs(
        ("go", MATHS, "left"), [0, 0.4, 0.5, 1], sources=sources.astype(int), targets=targets.astype(int),
        words=words, pronunciations=words, acoustic=0 * shares, language=-np.log(shares), lexical=0 * shares,
    )  # fmt: skip
    figure = asrkit.plot_lattice(lattice)
    assert sorted(texts(figure)) == [f"{MATHS}\n20%", "go\n80%", "left\n100%"]
    thin, thick = sorted(line.get_linewidth() for line in figure.axes[0].lines)
    assert thick - thin == pytest.approx(5 * (0.8 - 0.2))
    assert len(texts(asrkit.plot_lattice(lattice, least=0.3))) == 2


def test_training_curves_part_where_the_scale_changes(aligned):
    model = aligned[0].model
    panels = [axes.lines for axes in asrkit.plot_training(model).axes if axes.lines]
    stages = [[line.get_label() for line in lines] for lines in panels]
    assert stages[0] == ["mono", "tri"] and stages[1][0] == "lda" and stages[2] == ["mmi"]
    drawn = [value for lines in panels for line in lines for value in line.get_ydata()]
    assert drawn == [point.objective for point in model.history]
    with pytest.raises(asrkit.AsrkitError, match="no record"):
        asrkit.plot_training(replace(model, history=()))


def test_a_confusion_matrix_keeps_the_labels_with_most_errors():
    pairs = [("a", "a")] * 4 + [("a", MATHS)] * 3 + [("a", ""), ("", "a"), ("b", "c"), ("b", "b")]
    figure = asrkit.plot_confusion(pairs, most=2)
    names = [label.get_text().replace(r"\$", "$") for label in figure.axes[0].get_yticklabels()]
    places = (text.get_position() for text in figure.axes[0].texts)
    cells = {(names[y], names[x]): int(count) for (x, y), count in zip(places, texts(figure), strict=True)}
    assert cells == {
        ("a", "a"): 4, ("a", MATHS): 3, ("a", "(none)"): 1, ("(none)", "a"): 1, ("(other)", "(other)"): 1,
    }  # fmt: skip


@pytest.mark.parametrize("covariance", ["spherical", "diagonal", "full", "tied"])
def test_each_region_is_where_its_class_is_chosen(covariance):
    rng, labels = np.random.default_rng(0), np.repeat([MATHS, "b", "c"], 40)
    points = np.repeat([[0, 0], [4, 0], [2, 4]], 40, axis=0) + rng.normal(size=(120, 2))
    classifier = asrkit.GmmClassifier(2, covariance).fit(points, labels)
    figure = asrkit.plot_regions(classifier, points, labels, (MATHS, "y"))
    assert texts(figure) == [MATHS, "b", "c"] and len(figure.axes[0].lines) == 6
    for label, region in zip(classifier.classes_, figure.axes[0].collections[::2], strict=True):
        assert np.mean(region.get_paths()[0].contains_points(points) == (classifier.predict(points) == label)) > 0.98


def test_without_matplotlib_the_error_names_the_extra():
    script = "import sys, asrkit; sys.modules['matplotlib'] = None; asrkit.plot_training"
    assert "asrkit[plot]" in subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
