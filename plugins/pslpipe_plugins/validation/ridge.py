"""The penalty of a regression that is set beside a card. A poor one would flatter the card."""

from collections.abc import Callable

import numpy as np

from pslpipe import FloatArray

FIRST, LEAST, MOST = 5.0, 0.3, 300.0
UPDATES = 2


def chosen_ridge(slopes_at: Callable[[float], FloatArray], X: FloatArray, information: float) -> float:
    """MacKay's update: the effective number of slopes, over their sum of squares.

    `X` is standardised, `slopes_at` fits with a penalty, and `information` is the likelihood's curvature in one slope.
    """
    curvatures = information * np.linalg.eigvalsh(X.T @ X if len(X) > X.shape[1] else X @ X.T).clip(0) / len(X)
    ridge = FIRST
    for _ in range(UPDATES):
        slopes = np.atleast_2d(slopes_at(ridge))
        effective = len(slopes) * np.sum(curvatures / (curvatures + ridge))
        ridge = float(np.clip(effective / (np.sum(slopes**2) + 1e-12), LEAST, MOST))
    return ridge
