"""Acoustic look-ahead: pruning a token by the frames that are still to come.

Most tokens enter a state that fits for a moment, and die a few frames later. The scores of those frames are usually
known already. So, for pruning only, a token in state s is charged what it can expect to lose before it leaves:

    look_ahead_t(s) = Σ_k a_ss^k loss_t+k(s),        loss_t(s) = max_r log p(x_t | r) − log p(x_t | s)

Here a_ss is the probability of the state's self-loop, and k runs over the next few frames of the block at hand. The
same beam then holds far fewer tokens, and loses the best path no more often.

The idea is from D. Nolden, R. Schlüter and H. Ney, "Acoustic look-ahead for more efficient decoding in LVCSR",
Interspeech 2011.
"""

import numpy as np

from asrkit._core.jit import step

FRAMES_AHEAD = 4
HIGHEST_LOOP = 0.75
"""Silence lasts long on average, but any pause may be about to end."""
_HIGHEST_LOSS = 2.5  # A token need not stay for a frame that fits it very badly.


@step
def expected_losses(
    scores: np.ndarray, best_scores: np.ndarray, t: int, loops: np.ndarray, scale: float, losses: np.ndarray
) -> None:
    """Fill `losses` with each state's look-ahead after frame t, times the acoustic scale."""
    for s in range(len(losses)):
        losses[s] = 0
    for later in range(min(t + FRAMES_AHEAD, len(scores) - 1), t, -1):
        row, best = scores[later], best_scores[later]
        for s in range(len(losses)):
            losses[s] = loops[s] * (losses[s] + min(scale * (best - row[s]), np.float32(_HIGHEST_LOSS)))
