from typing import Any

import attrs
import numpy as np

from pslpipe import BoolArray, number_option
from pslpipe_plugins.pu.base import forest
from pslpipe_plugins.pu.labels import Scored, labels_from
from pslpipe_plugins.pu.relabelling import Relabelling
from pslpipe_plugins.pu.unlabelled import PULabels

TREES = 30


@attrs.frozen(kw_only=True)
class Spies(Relabelling):
    """Liu et al. (2002): the share `share` of the positives hides among the unlabelled rows.

    The spies score as the hidden positives do, so they set the threshold for reliable negatives. The final classifier
    trains on all the positives against those.
    """

    share: float = number_option(0.2, 0.01, 0.5)

    def __call__(self, X: Any, labelled: BoolArray, prior: float | None) -> PULabels:
        positives, spies = np.flatnonzero(labelled), np.zeros(len(labelled), bool)
        n_spies = max(2, round(self.share * len(positives)))
        spies[np.random.default_rng(self.random_state or 0).choice(positives, n_spies, replace=False)] = True
        # Out of sample, or a flexible model would score every spy and unlabelled row alike, as the 0 that it was shown.
        first, _ = self.cross_fit(self.classifier(self.estimator, forest(TREES, leaf=5)), X, labelled & ~spies)
        negatives = self.reliable_negatives(first, labelled, spies)
        scores, final = self.cross_fit(self.final_classifier(TREES), X, labelled, labelled | negatives)
        return labels_from(Scored(first=first, final=scores, model=final), self, X, labelled, prior)
