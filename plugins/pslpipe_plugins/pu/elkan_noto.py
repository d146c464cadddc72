from typing import Any

import attrs

from pslpipe import BoolArray
from pslpipe_plugins.pu.base import CrossFittingSampler
from pslpipe_plugins.pu.labels import Scored, default_forest, labels_from
from pslpipe_plugins.pu.unlabelled import PULabels


@attrs.frozen(kw_only=True)
class ElkanNoto(CrossFittingSampler):
    """Elkan and Noto (2008): the chance of being labelled is the label frequency times the true risk.

    One classifier models that chance. Their estimate of the frequency, its mean over the positives, holds only if the
    classes do not overlap, and dividing by it gives risks above 1. Here the frequency comes from the purest scores,
    and the risk is fitted under their equation.
    """

    def __call__(self, X: Any, labelled: BoolArray, prior: float | None) -> PULabels:
        scores, model = self.cross_fit(self.classifier(self.estimator, default_forest()), X, labelled)
        scored = Scored(first=scores, final=scores, model=model, first_is_default_forest=self.estimator is None)
        return labels_from(scored, self, X, labelled, prior)
