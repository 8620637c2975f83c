"""Where in a plane a GMM classifier chooses each class, and the Gaussians that make it so."""

from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from asrkit.corpus import Problem, Utterance
from asrkit.errors import AsrkitError, require
from asrkit.features import Mfcc
from asrkit.output.plots.canvas import COLOURS, Figure, plain
from asrkit.recognition.recognizer import Recognizer

if TYPE_CHECKING:
    from asrkit.gmm.classifier import GmmClassifier

FEWEST_EXAMPLES, MOST_EXAMPLES = 5, 300
_GRID = 300


def plot_regions(classifier: "GmmClassifier", points: Any, labels: Any, names: tuple[str, str] = ("", "")) -> Figure:
    """`points` has two columns, which `names` label. Each ellipse is one standard deviation of a Gaussian."""
    points, labels = np.asarray(points, float), np.asarray(labels)
    require(points.shape == (len(labels), 2) and len(labels), "points in two dimensions, and a label for each")
    margins = 0.08 * np.ptp(points, axis=0) + 1e-6
    xs, ys = np.linspace(points.min(axis=0) - margins, points.max(axis=0) + margins, _GRID).T
    scores = classifier.predict_log_proba(np.dstack(np.meshgrid(xs, ys)).reshape(-1, 2))
    figure, angles = Figure(6.5, 5.2), np.linspace(0, 2 * np.pi, 80)
    axes = figure.subplots()
    for number, (label, colour) in enumerate(zip(classifier.classes_, cycle(COLOURS))):
        others = np.delete(scores, number, axis=1).max(axis=1, initial=-1e30)
        lead = (scores[:, number] - others).reshape(_GRID, _GRID)
        axes.contourf(xs, ys, lead, [0, np.inf], colors=[colour], alpha=0.16)
        axes.scatter(
            points[labels == label, 0], points[labels == label, 1], s=9, color=colour, alpha=0.65, linewidths=0
        )
        mixture = classifier.mixtures_[number]
        for mean, covariance in zip(mixture.means, mixture.covariances, strict=True):
            root = np.linalg.cholesky(np.diag(covariance) if covariance.ndim == 1 else covariance)
            axes.plot(*(mean[:, None] + root @ [np.cos(angles), np.sin(angles)]), color=colour, linewidth=1.5)
        x, y = mixture.means[mixture.weights.argmax()]
        box = {"boxstyle": "round", "facecolor": "white", "edgecolor": colour, "alpha": 0.9}
        axes.text(x, y, plain(label), ha="center", va="center", weight="bold", bbox=box)
    axes.set(xlim=xs[[0, -1]], ylim=ys[[0, -1]], xlabel=plain(names[0]), ylabel=plain(names[1]))
    return figure


def plot_phone_regions(
    recognizer: Recognizer, corpus: Iterable[Utterance], phones: Sequence[str], components: int = 2
) -> Figure:
    """The MFCCs at the middle of three or more aligned phones, in the plane that best tells them apart."""
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    from asrkit.gmm.classifier import GmmClassifier

    known = recognizer.model.phones.names[1:]
    if len(set(phones)) < 3 or not set(phones) <= set(known):
        raise AsrkitError(f"choose three or more of the model's phones: {' '.join(known)}")
    examples = _examples(recognizer, list(corpus), phones)
    if rare := [phone for phone, frames in examples.items() if len(frames) < FEWEST_EXAMPLES * components]:
        raise AsrkitError(f"the corpus has fewer than {FEWEST_EXAMPLES * components} examples of {', '.join(rare)}")
    labels = [phone for phone, frames in examples.items() for _ in frames]
    points = LinearDiscriminantAnalysis(n_components=2).fit_transform(np.vstack(list(examples.values())), labels)
    classifier = GmmClassifier(components, "full").fit(points, labels)
    return plot_regions(classifier, points, labels, ("First discriminant", "Second discriminant"))


def _examples(recognizer: Recognizer, corpus: Sequence[Utterance], phones: Sequence[str]) -> dict[str, list[Any]]:
    mfcc = Mfcc.default(recognizer.model.sample_rate)
    examples: dict[str, list[np.ndarray]] = {phone: [] for phone in phones}
    for utterance, result in zip(corpus, recognizer.align_corpus(corpus), strict=True):
        if isinstance(result, Problem):
            continue
        cepstra = mfcc(utterance.load(mfcc.sample_rate))
        cepstra -= cepstra.mean(axis=0)
        for phone in (phone for word in result.words for phone in word.phones or ()):
            if phone.phone in examples and len(examples[phone.phone]) < MOST_EXAMPLES:
                middle = ((phone.start + phone.end) / 2 - utterance.start) / mfcc.frame_seconds
                examples[phone.phone].append(cepstra[int(middle)].copy())
        if min(map(len, examples.values())) == MOST_EXAMPLES:
            break
    return examples
