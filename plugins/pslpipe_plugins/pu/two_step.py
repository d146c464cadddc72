from typing import Any

import attrs
import numpy as np

from pslpipe import BoolArray, number_option
from pslpipe_plugins.pu.labels import Scored, default_forest, labels_from
from pslpipe_plugins.pu.relabelling import Relabelling
from pslpipe_plugins.pu.unlabelled import PULabels


@attrs.frozen(kw_only=True)
class TwoStep(Relabelling):
    """The positives' out-of-sample scores relabel the unlabelled rows, and a second classifier trains on that.

    A row above the `likely` quantile of those scores is a likely positive. Rows in between take no part.
    """

    likely: float = number_option(0.4, 0.0, 1.0)

    def __call__(self, X: Any, labelled: BoolArray, prior: float | None) -> PULabels:
        first, _ = self.cross_fit(self.classifier(self.estimator, default_forest()), X, labelled)
        negatives = self.reliable_negatives(first, labelled, labelled)
        positives = labelled | (~negatives & (first > np.quantile(first[labelled], self.likely)))
        scores, model = self.cross_fit(self.final_classifier(100), X, positives, positives | negatives)
        scored = Scored(first=first, final=scores, model=model, first_is_default_forest=self.estimator is None)
        return labels_from(scored, self, X, labelled, prior)
