"""The speaker adapter, which decoding, streams, alignment and training all use to find a speaker's fMLLR transform."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from asrkit.adaptation import fmllr
from asrkit.adaptation.affine import AffineStatistics
from asrkit.errors import require
from asrkit.gmm.posteriors import Posteriors
from asrkit.gmm.scorer import MixtureScorer
from asrkit.gmm.statistics import nearest_gaussians


@dataclass(frozen=True, eq=False, repr=False)
class SpeakerAdapter:
    """What is known of one speaker. Give `updated` aligned speech, and call the result on features to adapt them."""

    target: MixtureScorer
    """The GMM that adapted features should fit."""
    prior: AffineStatistics
    transform: np.ndarray | None = None
    """[A b], or None before any evidence."""
    statistics: AffineStatistics | None = None
    """Those of the latest evidence, without the prior."""

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return features if self.transform is None else fmllr.apply(self.transform, features)

    def updated(self, features: np.ndarray, alignment: Posteriors, rounds: int | None = None) -> Self:
        """Improve the transform, from unadapted features and the state of each frame of speech among them.

        A round chooses each frame's Gaussian under the transform so far, and then the best transform for those
        Gaussians. By default a first estimate takes two rounds, and a later one takes one.
        """
        transform = fmllr.identity(self.target.dimensions) if self.transform is None else self.transform
        alignment = alignment.by_state()
        frames = features[alignment.frames]
        alignment = alignment._replace(frames=np.arange(len(frames)))
        for _ in range(rounds or (2 if self.transform is None else 1)):
            gaussians = nearest_gaussians(self.target, fmllr.apply(transform, frames), alignment)
            statistics = fmllr.fmllr_statistics(self.target, frames, gaussians)
            transform = (statistics + self.prior).best_transform(transform)
        return replace(self, transform=transform, statistics=statistics)


@dataclass(frozen=True, eq=False, repr=False)
class Adaptation:
    """What a model from speaker-adaptive training (SAT) keeps, to find the transform of a new speaker."""

    unadapted: MixtureScorer
    """The speaker-independent GMM, which scores the first pass, before there is a transform."""
    target: MixtureScorer
    """The GMM that adapted features should fit."""
    prior: AffineStatistics

    def __post_init__(self) -> None:
        dimensions = self.target.dimensions
        alike = (self.unadapted.state_count, self.unadapted.dimensions) == (self.target.state_count, dimensions)
        require(alike, "The GMMs of both passes must have the same states and dimensions.")
        require(self.prior.linear.shape == (dimensions, dimensions + 1), "The prior must fit the GMM's dimensions.")
        require(np.isfinite(self.prior.quadratic.sum() + self.prior.linear.sum()), "The prior must be finite.")

    def __repr__(self) -> str:
        return f"<fMLLR in {self.target.dimensions} dimensions>"

    def adapter(self, earlier: AffineStatistics | None = None) -> SpeakerAdapter:
        """Return an adapter for a new speaker, or for one whose `earlier` speech gave those statistics."""
        return SpeakerAdapter(self.target, self.prior + earlier if earlier else self.prior)
