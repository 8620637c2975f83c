"""Ridge regression (Hoerl and Kennard, 1970): least squares with a penalty on large weights.

The weights W that predict targets y from inputs x are those that minimise

    E |y − ȳ − (x − x̄) W|²  +  λ |W|²

Here E is the mean over all rows, and x̄ and ȳ are the means. With the covariance C of the inputs and their
cross-covariance M with the targets (`regression.py`), the minimum is at

    W = (C + λ I)⁻¹ M

Plain least squares, at λ = 0, gives huge weights to directions in which the inputs hardly vary, and so learns noise.
The penalty λ damps those directions and leaves the others nearly alone. With the eigenvectors V and the eigenvalues
s of C, the solution is W = V diag(1 / (s + λ)) Vᵀ M, so one decomposition serves for trying every λ.

Both x and y are rows. For speech, x is a frame's features, and y is zero but for the HMM state that the frame was
aligned with. The predictions are not probabilities. So `estimators/network.py` keeps their first principal
components, which the code calls *directions*, and trains a softmax layer on those.
"""

from collections.abc import Sequence

import numpy as np

from asrkit._core.parallel import single_threaded_blas
from asrkit._core.progress import log
from asrkit.errors import require
from asrkit.estimators.aligned import AlignedSpeech
from asrkit.estimators.network import scorer_of_regression
from asrkit.estimators.regression import Moments
from asrkit.estimators.settings import Settings
from asrkit.estimators.state_moments import held_out_rows, state_moments
from asrkit.scorers.feature_maps import FeatureMap
from asrkit.scorers.layers import Layer
from asrkit.scorers.protocol import StateScorer

PENALTIES, USUAL_PENALTY = (0.001, 0.005, 0.025, 0.125, 0.625), 0.025
"""As shares of the mean variance of the inputs."""


def ridge(moments: Moments, penalty: float) -> Layer:
    """Fit a linear regression whose weights are kept small.

    Parameters
    ----------
    moments : Moments
        From `RegressionStatistics.moments`.
    penalty : float
        The λ in: mean squared error + λ |W|². scikit-learn's `alpha` is this times the number of rows. At zero
        the result is the shortest of the least-squares solutions.

    Returns
    -------
    Layer
        It has `weights` of shape (inputs, targets) and `biases`, and predicts when it is called on rows.

    Examples
    --------
    >>> from asrkit import RegressionStatistics
    >>> x = np.array([[-1.0], [1.0]])
    >>> moments = RegressionStatistics.of(x, 2 * x).moments()
    >>> ridge(moments, penalty=0).weights, ridge(moments, penalty=1).weights
    (array([[2.]]), array([[1.]]))
    """
    require(penalty >= 0, "The penalty must be zero or more.")
    with single_threaded_blas():
        variances, axes, cross = moments.principal
        return moments.layer(axes @ (cross / (variances + float(penalty))[:, None]))


def best_penalty(moments: Moments, penalties: Sequence[float], inputs: np.ndarray, targets: np.ndarray) -> float:
    """Return the penalty with the least squared error on held-out rows."""
    variances, axes, cross = moments.principal
    rotated, centred = (inputs - moments.input_mean) @ axes, targets - moments.target_mean
    return min(penalties, key=lambda penalty: np.square(centred - rotated / (variances + penalty) @ cross).sum())


def ridge_scorer(speech: AlignedSpeech, inputs: FeatureMap, settings: Settings) -> StateScorer:
    """Regress the states on a feature map, with the penalty that suits the held-out speech."""
    moments = state_moments(speech, inputs)
    unit, penalty = moments.mean_variance, USUAL_PENALTY if settings.penalty is None else settings.penalty
    if settings.penalty is None and speech.held_out.shards:
        penalty = best_penalty(moments, [unit * each for each in PENALTIES], *held_out_rows(speech, inputs)) / unit
        log.info(f"Chose penalty {penalty:g} on held-out speech")
    regression = ridge(moments, unit * penalty)
    return scorer_of_regression(f"ridge at penalty {penalty:g}", speech, inputs, settings, moments, regression)
