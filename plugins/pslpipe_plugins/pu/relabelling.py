"""What two-step and spies share."""

from typing import Any

import attrs
import numpy as np

from pslpipe import BoolArray, FloatArray, number_option
from pslpipe_plugins.pu.base import CrossFittingSampler, forest, is_classifier

LEAST_NEGATIVES = 0.05


@attrs.frozen(kw_only=True)
class Relabelling(CrossFittingSampler):
    """A first classifier finds reliable negatives, and `final_estimator` (by default the same) learns from them.

    They are the unlabelled rows that score below all but the share `tolerance` of the positives.
    """

    final_estimator: Any = attrs.field(default=None, validator=is_classifier)
    tolerance: float = number_option(0.08, 0.0, 0.5)

    def reliable_negatives(self, scores: FloatArray, labelled: BoolArray, known: BoolArray) -> BoolArray:
        negatives = ~labelled & (scores < np.quantile(scores[known], self.tolerance))
        # Where the positives score as low as anything does, the lowest rows must serve, with all that tie with them.
        floor = np.sort(scores[~labelled])[
            max(self.folds, int(LEAST_NEGATIVES * (~labelled).sum())) % (~labelled).sum()
        ]
        return np.asarray(negatives | (~labelled & (scores <= floor)))

    def final_classifier(self, n_trees: int) -> Any:
        return self.classifier(
            self.estimator if self.final_estimator is None else self.final_estimator, forest(n_trees, leaf=1)
        )
