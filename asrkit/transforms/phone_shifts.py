"""What is left of an accent after fMLLR, which treats all sounds alike: a shift of each phone's means."""

from dataclasses import replace

import numpy as np

from asrkit.scorers.gmm import GmmScorer
from asrkit.scorers.gmm_statistics import nearest_gaussians
from asrkit.scorers.posteriors import Posteriors

PRIOR_FRAMES = 35.0


def shifted(
    scorer: GmmScorer, target: GmmScorer, phone_of_state: np.ndarray, features: np.ndarray, held: Posteriors
) -> GmmScorer:
    """Move `scorer` by each phone's mean residual under `target`, drawn towards none."""
    held = held.by_state()
    residuals = features[held.frames] - target.means[nearest_gaussians(target, features, held)]
    phones = phone_of_state[held.states]
    shifts = np.zeros((phone_of_state.max() + 1, scorer.dimensions), np.float32)
    np.add.at(shifts, phones, residuals)
    shifts /= np.bincount(phones, minlength=len(shifts))[:, None] + PRIOR_FRAMES
    return replace(scorer, means=scorer.means + shifts[phone_of_state[scorer.state_of]])
