from typing import Any

import attrs
import numpy as np
from joblib import delayed
from sklearn.tree import DecisionTreeClassifier

from pslpipe import BoolArray, PULabels, number_option
from pslpipe_plugins.pu.base import Committee, Sampler, fit_and_score
from pslpipe_plugins.pu.calibration import calibrated
from pslpipe_plugins.pu.prior import estimate_prior

ROTATION = 10


@attrs.frozen(kw_only=True)
class Bagging(Sampler):
    """Mordelet and Vert (2014): each of `bags` classifiers sets the positives against as many random unlabelled rows.

    A row's score is its out-of-bag mean. Each bag spares one positive in ten, in turn, because the prior and the
    calibration need out-of-bag scores for the positives too.
    """

    bags: int = number_option(100, ROTATION)

    def __call__(self, X: Any, labelled: BoolArray, prior: float | None) -> PULabels:
        rng = np.random.default_rng(self.random_state or 0)
        positives, unlabelled = rng.permutation(np.flatnonzero(labelled)), np.flatnonzero(~labelled)
        turn = np.arange(len(positives)) % min(ROTATION, len(positives))
        size = min(len(positives), len(unlabelled) // 2)
        in_bag = np.zeros((self.bags, len(labelled)), bool)
        for bag, rows in enumerate(in_bag):
            rows[positives[turn != bag % (turn.max() + 1)]] = rows[rng.choice(unlabelled, size, replace=False)] = True
        results = self.in_parallel(
            delayed(fit_and_score)(
                self.classifier(self.estimator, DecisionTreeClassifier(min_samples_leaf=5, max_features=0.5), bag),
                X,
                labelled,
                rows,
                ~rows,
            )
            for bag, rows in enumerate(in_bag)
        )
        sums = np.zeros(len(labelled))
        for rows, (_, own) in zip(in_bag, results, strict=True):
            sums[~rows] += own
        votes = (~in_bag).sum(axis=0)
        scores = np.where(votes > 0, sums / np.maximum(votes, 1), 0.5)
        model = Committee([fitted for fitted, _ in results])
        return calibrated(scores, model, labelled, prior or estimate_prior(scores, labelled))
