"""A smooth score for being labelled. Trees are noisy among the highest rows, and noise there looks like a plateau."""

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from pslpipe import BoolArray, FloatArray

FOLDS = 5
PENALTY = 20.0


def linear_log_odds(X: FloatArray, labelled: BoolArray, seed: int) -> FloatArray:
    """Each row's out-of-sample log odds of being labelled, from a ridge logistic regression."""
    # Normal scores, so that neither a column's unit nor its outliers matter.
    features = ndtri(rankdata(X, axis=0) / (len(X) + 1))
    features -= features.mean(axis=0)
    folds = StratifiedKFold(min(FOLDS, int(labelled.sum())), shuffle=True, random_state=seed)
    # Lighter rows are a stronger penalty, and scikit-learn's own parameter for it is being renamed.
    model, weights = LogisticRegression(max_iter=500), {"sample_weight": np.full(len(X), 1 / PENALTY)}
    return np.asarray(
        cross_val_predict(model, features, labelled, cv=folds, params=weights, method="decision_function")
    )
