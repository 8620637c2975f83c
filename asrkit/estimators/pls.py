"""Partial least squares (PLS; Wold and others, 1984): regression on a few components that are chosen to predict.

Principal components are the directions in which the inputs x vary most, whether or not that matters. A PLS
component is the direction in which they *covary* most with the targets y. With the covariance C of the inputs and
their cross-covariance M with the targets (`regression.py`), each step is:

1. Take the first left singular vector w of M, which is the direction of greatest covariance.
2. Set r = w − Σₖ rₖ (pₖ · w), where rₖ and pₖ come from steps 2 and 3 of each earlier component k, and divide it
   by √(rᵀ C r). The component t = (x − x̄) r then has unit variance, and is uncorrelated with the earlier ones.
3. Regress the inputs and the targets on it, for the loadings  p = C r  and  q = Mᵀ r.
4. Deflate, which takes away what it explains:  M ← M − p qᵀ.

The weights of the regression are W = Σ r qᵀ. With all components that is least squares. Stopping early leaves out
the directions that are mostly noise, as the penalty of ridge does. This method (Dayal and MacGregor, 1997) gives
the same components as the classic algorithm, NIPALS, but needs only C and M. For speech, each step takes several
singular vectors at once, which is nearly the same and far faster.

Both x and y are rows. For speech, x is a frame's features, and y is zero but for the HMM state that the frame was
aligned with. The predictions are not probabilities. So `estimators/network.py` keeps their first principal
components, which the code calls *directions*, and trains a softmax layer on those.
"""

from collections.abc import Iterator

import numpy as np

from asrkit._core.parallel import single_threaded_blas
from asrkit._core.progress import log
from asrkit.estimators.aligned import AlignedSpeech
from asrkit.estimators.network import scorer_of_regression
from asrkit.estimators.regression import Moments, principal_axes
from asrkit.estimators.settings import Settings
from asrkit.estimators.state_moments import held_out_rows, state_moments
from asrkit.scorers.feature_maps import FeatureMap
from asrkit.scorers.layers import Layer
from asrkit.scorers.protocol import StateScorer

_STEPS = 32


def pls(moments: Moments, components: int, together: int = 1) -> Layer:
    """Fit a linear regression through the few components of the inputs that predict the targets best.

    Parameters
    ----------
    moments : Moments
        From `RegressionStatistics.moments`.
    components : int
        Fewer are used if the inputs have no more to give.
    together : int
        How many components are taken from each singular value decomposition. At 1 the result is that of
        scikit-learn's `PLSRegression(scale=False)`. More make thousands of components affordable.

    Returns
    -------
    Layer
        It has `weights` of shape (inputs, targets) and `biases`, and predicts when it is called on rows.

    Examples
    --------
    >>> from asrkit import RegressionStatistics
    >>> x = np.array([[1.0, 9.0], [1.0, -9.0], [-1.0, 9.0], [-1.0, -9.0]])
    >>> pls(RegressionStatistics.of(x, 2 * x[:, :1]).moments(), components=1)(np.array([[3.0, 5.0]])).round(6)
    array([[6.]])
    """
    weights = np.zeros_like(moments.cross)
    with single_threaded_blas():
        for rotations, loadings in pls_components(moments, components, together):
            weights += rotations @ loadings
        return moments.layer(weights)


def pls_components(moments: Moments, count: int, together: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield, for each group of components, the matrix of their r as columns and that of their q as rows."""
    from sklearn.utils.extmath import randomized_svd

    unexplained, done = moments.cross.copy(), 0
    count = min(count, len(unexplained))
    rotations, input_loadings = np.zeros((2, count, len(unexplained)), unexplained.dtype)
    negligible = 100 * np.finfo(unexplained.dtype).eps * np.linalg.norm(unexplained)
    while done < count:
        # 1. The directions of greatest covariance.
        directions, strengths, _ = randomized_svd(unexplained, min(together, count - done), random_state=0)
        if strengths[0] <= negligible:
            return
        directions = directions[:, strengths > negligible]
        # 2. Components that are uncorrelated with the earlier ones and with each other.
        directions -= rotations[:done].T @ (input_loadings[:done] @ directions)
        spread = moments.covariance @ directions
        variances, axes = principal_axes(directions.T @ spread, moments.rounding)
        if not len(variances):
            return
        whitening, new = axes / np.sqrt(variances), slice(done, done + len(variances))
        rotations[new] = (directions @ whitening).T
        # 3. Their loadings, and 4. deflation.
        input_loadings[new], target_loadings = (spread @ whitening).T, rotations[new] @ unexplained
        unexplained -= input_loadings[new].T @ target_loadings
        yield rotations[new].T, target_loadings
        done = new.stop


def best_pls(moments: Moments, most: int, together: int, inputs: np.ndarray, targets: np.ndarray) -> tuple[Layer, int]:
    """Return the PLS with the least squared error on held-out rows, and its number of components."""
    inputs, residuals = inputs - moments.input_mean, targets - moments.target_mean
    weights, count = np.zeros_like(moments.cross), 0
    least, best = np.inf, (moments.layer(weights), count)
    for rotations, loadings in pls_components(moments, most, together):
        weights, count = weights + rotations @ loadings, count + len(loadings)
        residuals -= inputs @ rotations @ loadings
        if (error := np.square(residuals).sum()) < least:
            least, best = error, (moments.layer(weights), count)
    return best


def pls_scorer(speech: AlignedSpeech, inputs: FeatureMap, settings: Settings) -> StateScorer:
    """Regress the states on a feature map, with the number of components that suits the held-out speech."""
    moments, is_chosen = state_moments(speech, inputs), settings.components is None and speech.held_out.shards
    # Random features repeat each other, so half of them are always enough. An encoder's features do not.
    usual = inputs.size if is_chosen and speech.encoder else max(inputs.size // 2, 128)
    count = min(settings.components or usual, inputs.size)
    together = max(1, count // _STEPS)
    if is_chosen:
        regression, count = best_pls(moments, count, together, *held_out_rows(speech, inputs))
        log.info(f"Chose {count:,} components on held-out speech")
    else:
        regression = pls(moments, count, together)
    return scorer_of_regression(f"PLS of {count:,} components", speech, inputs, settings, moments, regression)
