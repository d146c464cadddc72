"""Holds a PU sampler to its contract."""

from typing import Any

import numpy as np

from pslpipe.testing import require, same
from pslpipe_plugins.checks.examples import check_learns, planted_table
from pslpipe_plugins.pu.unlabelled import sample_labels


def check_sampler(sampler: Any) -> None:
    X, y = planted_table()
    # The prior can be estimated only where the classes part well.
    parted = np.asarray(X["dose"] > 6)
    features, labelled = X[["dose"]].to_numpy(float), parted & (np.arange(len(y)) % 2 == 0)
    labels = sample_labels(sampler, features, labelled, None, random_state=0)
    found = f"the prior is {parted.mean():.2f}, but the sampler found {labels.prior:.2f}"
    require(abs(labels.prior - parted.mean()) < 0.1, found)
    risk = labels.risk(features)
    require(np.shape(risk) == y.shape and np.all((risk >= 0) & (risk <= 1)), "risk must give each row a probability")
    again = sample_labels(sampler, features, labelled, None, random_state=0)
    require(same(labels.event_share, again.event_share), "the same seed must give the same labels")
    require(abs(sample_labels(sampler, features, labelled, 0.5).prior - 0.5) < 0.02, "a given prior must be met")
    check_learns(labelled_share=0.7, pu=sampler, prior=y.mean())
