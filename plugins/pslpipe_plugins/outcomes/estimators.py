"""The estimators for the two kinds of outcome. Both take all the settings of `ProbabilisticScoringList`."""

from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from pslpipe import ProbabilisticScoringList
from pslpipe.pipeline import Settings, recorded
from pslpipe.table import Table, read_weights
from pslpipe_plugins.outcomes.follow_up import FollowUp
from pslpipe_plugins.outcomes.ordered import Ordered
from pslpipe_plugins.validation.kinds import risks_for


class ScoredByConcordance(ProbabilisticScoringList):
    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The concordance: the share of the pairs with different outcomes that the card puts in the right order."""
        card, table = self._card, Table(X)
        table.require_aligned("outcome", y)
        weights = np.ones(table.n_rows) if sample_weight is None else read_weights(sample_weight, table.n_rows)
        parts = recorded(card, "outcome").figures(y, risks_for(card, card.answers(X)), weights)
        return float(np.average(parts["concordance"], weights=weights))


class SurvivalScoringList(ScoredByConcordance):
    """One set of points, with the risk of an event by a horizon at each total.

    `y` is a frame of the time and the event, or scikit-survival's structured array. `predict_proba` is for the first
    horizon, and `predict_risks` gives all.

    Parameters
    ----------
    horizon : a time, or several. The points are found for the first.
    censored : the event column's label or labels for censoring, if not 0, no or the like. Any others beside
        `positive` are competing events.
    """

    def __init__(self, horizon: Any = None, *, censored: Any = None, **settings: Any) -> None:
        super().__init__(**settings)
        self.horizon = horizon
        self.censored = censored

    def settings(self) -> Settings:
        return attrs.evolve(super().settings(), outcome=self.outcome or FollowUp(self.horizon, censored=self.censored))

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return super().fit(X, pd.DataFrame(y) if isinstance(y, np.ndarray) and y.ndim == 2 else y, sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = None  # so that scikit-learn does not try to stratify by times
        return tags


class OrdinalScoringList(ScoredByConcordance):
    """One total, with the chance of each grade or above. `predict_proba` has a column for each grade, in their order.

    A threshold, risk groups and intervals are for the grade `positive` or above; by default, for the upper half.

    Parameters
    ----------
    order : the grades from low to high. Numbers and ordered pandas categories need none.
    """

    def __init__(self, order: Any = None, **settings: Any) -> None:
        super().__init__(**settings)
        self.order = order

    def settings(self) -> Settings:
        return attrs.evolve(super().settings(), outcome=self.outcome or Ordered(self.order))
