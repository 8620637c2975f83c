"""The acoustic model: everything between audio and the scores of HMM states.

    samples --front end--> frames --normaliser, projection--> features --adaptation--> --scorer--> scores

Only the front end and the scorer are always there. A GMM needs the steps between them, and an encoder needs none.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from asrkit.adaptation.speaker import Adaptation, SpeakerAdapter
from asrkit.errors import require
from asrkit.features import Frames, FrontEnd, MeanStatistics, Normaliser, Projection
from asrkit.features.protocol import check_front_end
from asrkit.gmm.scorer import MixtureScorer
from asrkit.hmm.phone_set import PhoneSet
from asrkit.scorers.fusion import FusedScorer
from asrkit.scorers.protocol import StateScorer, score_blocks
from asrkit.search import Beams

_MUTE_COST = 1e3


@dataclass(frozen=True, repr=False)
class Speech:
    """The features of one utterance, as a scorer takes them."""

    features: np.ndarray
    mute: np.ndarray | None = None
    """Whether each frame is digital silence."""

    def __len__(self) -> int:
        return len(self.features)

    def part(self, frames: slice) -> "Speech":
        return Speech(self.features[frames], None if self.mute is None else self.mute[frames])

    def adapted(self, adapter: SpeakerAdapter) -> "Speech":
        return replace(self, features=adapter(self.features))


@dataclass(frozen=True, eq=False, repr=False)
class AcousticModel:
    """How each HMM state sounds: a front end, the phones' HMMs, and a scorer of their states."""

    front_end: FrontEnd
    phones: PhoneSet
    scorer: StateScorer
    normaliser: Normaliser | None = None
    projection: Projection | None = None
    adaptation: Adaptation | None = None
    beam: float = Beams.beam
    """The default width of the search. Scores that fall off less steeply than a GMM's need a wider one."""

    def __post_init__(self) -> None:
        check_front_end(self.front_end)
        raw, states = self.front_end.dimensions, self.phones.state_count
        require(self.scorer.state_count == states, f"The scorer must score each of the {states} states.")
        require(not self.normaliser or len(self.normaliser.typical_mean) == raw, "The mean must fit the front end.")
        require(not self.projection or self.projection.inputs == raw, "The projection must fit the front end.")
        require(0 < self.beam < np.inf, "The beam must be above zero.")
        if self.adaptation:
            fits = (self.adaptation.target.state_count, self.adaptation.target.dimensions) == (states, self.dimensions)
            require(fits, "The GMMs that adapt must have the model's states and dimensions.")

    def __repr__(self) -> str:
        return f"<AcousticModel of {self.phones.state_count:,} states: {self.scorer}, on {self.front_end}>"

    @property
    def frame_seconds(self) -> float:
        return self.front_end.frame_seconds

    @property
    def dimensions(self) -> int:
        """The number of features that the scorer takes for each frame."""
        return len(self.projection.matrix) if self.projection else self.front_end.dimensions

    @property
    def pools_speech(self) -> bool:
        """Whether an utterance's scores depend on its speaker's other utterances."""
        return bool(self.normaliser or self.adaptation)

    @property
    def first_scorer(self) -> StateScorer:
        """The scorer for features that have not been adapted."""
        return self.adaptation.unadapted if self.adaptation else self.scorer

    @property
    def aligning_scorer(self) -> StateScorer:
        """The scorer that aligns adapted features. Discriminative training has no reason to keep boundaries exact."""
        return self.adaptation.target if self.adaptation else self.scorer

    @property
    def gmm(self) -> MixtureScorer | None:
        """The scorer if it is a GMM, or else the GMM that is fused in it, if there is one."""
        own = self.scorer.gmm if isinstance(self.scorer, FusedScorer) else self.scorer
        return own if isinstance(own, MixtureScorer) else None

    @property
    def unadapted_gmm(self) -> MixtureScorer | None:
        """The GMM for features that have not been adapted, if there is one."""
        return self.adaptation.unadapted if self.adaptation else self.gmm

    @property
    def fused_classifier(self) -> StateScorer | None:
        """The scorer that is fused with the GMM, if there is one."""
        return self.scorer.other if isinstance(self.scorer, FusedScorer) else None

    def with_gmm(self, gmm: MixtureScorer) -> Self:
        """Return the model with another GMM in the place of `gmm`."""
        return replace(self, scorer=replace(self.scorer, gmm=gmm) if isinstance(self.scorer, FusedScorer) else gmm)

    def speech(self, utterances: Sequence[Frames]) -> list[Speech]:
        """Return the unadapted features of one speaker's utterances."""
        statistics = [MeanStatistics.of(each) for each in utterances] if self.normaliser else []
        means = self.normaliser.means(statistics) if self.normaliser else [None] * len(utterances)
        return [
            Speech(self.features(each.features, mean), each.mute) for each, mean in zip(utterances, means, strict=True)
        ]

    def features(self, raw: np.ndarray, mean: np.ndarray | None) -> np.ndarray:
        """Subtract the mean from the front end's features of one utterance, and project them."""
        normalised = raw if mean is None else raw - mean
        return self.projection(normalised) if self.projection else normalised

    def scores(self, speech: Speech, scorer: StateScorer | None = None) -> Iterator[np.ndarray]:
        """Yield log-likelihoods of shape (frames, states), a block at a time. Digital silence can only be silence."""
        first = 0
        for block in score_blocks(scorer or self.scorer, speech.features):
            if speech.mute is not None and (mute := speech.mute[first : first + len(block)]).any():
                block[mute] = -_MUTE_COST
                block[np.ix_(mute, self.phones.silence_states)] = 0
            first += len(block)
            yield block

    def score_table(self, speech: Speech, scorer: StateScorer | None = None) -> np.ndarray:
        """Return all the blocks of `scores` as one array, which has no rows if the speech has no frames."""
        return np.vstack([np.zeros((0, self.phones.state_count), np.float32), *self.scores(speech, scorer)])
