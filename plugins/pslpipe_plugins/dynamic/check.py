"""Holds a policy to its contract."""

import pickle
from typing import Any

import numpy as np

from pslpipe.testing import require, same
from pslpipe_plugins.checks.examples import planted_table
from pslpipe_plugins.dynamic.selector import DynamicSelector


def check_policy(policy: Any) -> None:
    X, y = planted_table(600)
    selector = DynamicSelector(policy, budget=2).fit(X, y)
    probabilities, acquired = selector.predict_proba(X), selector.acquired(X)
    require(probabilities.min() >= 0 and same(probabilities.sum(axis=1), np.ones(len(y))), "it must give probabilities")
    require(same(selector.predict_proba(X[:5]), probabilities[:5]), "it must treat each row alone")
    require(
        same(pickle.loads(pickle.dumps(selector.set_params(policy=None))).predict_proba(X), probabilities),
        "the strategy must pickle",
    )
    require(acquired[:, X.columns.get_loc("dose")].mean() > 0.9, "it must ask for the planted column 'dose'")
    require(np.mean(probabilities.argmax(axis=1) == y) > 0.82, "it must predict from what it has acquired")
