from typing import Any

import attrs
import numpy as np
from joblib import delayed
from sklearn.tree import DecisionTreeClassifier

from pslpipe import BoolArray, number_option
from pslpipe_plugins.pu.base import Committee, Sampler, fit_and_score
from pslpipe_plugins.pu.labels import Scored, labels_from
from pslpipe_plugins.pu.unlabelled import PULabels

ROTATION = 10


@attrs.frozen(kw_only=True)
class Bagging(Sampler):
    """Mordelet and Vert (2014): each of `bags` classifiers sets the positives against as many random unlabelled rows.

    A row's score is its out-of-bag mean. Each bag spares one row in ten, in turn, because the prior and the
    calibration need out-of-bag scores for the positives too.
    """

    bags: int = number_option(100, ROTATION, whole=True)

    def __call__(self, X: Any, labelled: BoolArray, prior: float | None) -> PULabels:
        rng = np.random.default_rng(self.random_state or 0)
        n_turns, turn = min(ROTATION, int(labelled.sum())), np.empty(len(labelled), int)
        turn[np.lexsort((rng.random(len(labelled)), labelled))] = np.arange(len(labelled)) % n_turns
        spared = turn == np.arange(self.bags)[:, None] % n_turns
        in_bag, size = labelled & ~spared, min(labelled.sum(), (~labelled).sum() // 2)
        for rows, out in zip(in_bag, spared, strict=True):
            rows[rng.choice(np.flatnonzero(~labelled & ~out), size, replace=False)] = True
        tree = DecisionTreeClassifier(min_samples_leaf=int(np.clip(size // 4, 1, 5)), max_features=0.5)
        results = self.in_parallel(
            delayed(fit_and_score)(
                self.classifier(self.estimator, tree, bag),
                X,
                labelled,
                rows,
                ~rows,
            )
            for bag, rows in enumerate(in_bag)
        )
        sums, even_sums = np.zeros((2, len(labelled)))
        for rows, out, (_, of_bag) in zip(in_bag, spared, results, strict=True):
            sums[~rows] += of_bag
            even_sums[out] += of_bag[out[~rows]]
        scores = sums / (~in_bag).sum(axis=0)
        # A mean of fewer votes spreads more, so the prior compares positives and others on equally many.
        first = scores if prior else even_sums / spared.sum(axis=0)
        scored = Scored(first=first, final=scores, model=Committee([fitted for fitted, _ in results]))
        return labels_from(scored, self, X, labelled, prior)
