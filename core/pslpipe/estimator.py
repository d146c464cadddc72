"""The scikit-learn face of the pipeline."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted, column_or_1d

from pslpipe.card.card import Card
from pslpipe.learner import Learner
from pslpipe.table.frames import Table


class ProbabilisticScoringList(Learner, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A few ordered questions with whole points, and a calibrated risk after each.

    A question is one column, divided into bands by yes/no rules.

    Parameters
    ----------
    score_set : the points that a rule may have. None is up to 6, with each question's safest band at 0.
    max_stages : the most questions on the card.
    max_rules : the most rules in all. None is twice `max_stages`, and at least four more.
    max_bins : bins for each numeric column. "auto" grows with the rows; None tries every midpoint.
    max_rules_per_column : the most rules in a question. 1 gives a list of yes/no questions.
    binarizer, calibrator, stage_loss, search : a registered name or an instance. `stage_loss` also takes a scorer's
        name, or a function `f(y_true, y_prob, sample_weight)`. Options are nested parameters, as in `search__depth`.
    cascade_loss : "sum", "last" or a function of the stage losses; searches that look beyond one stage minimise it.
    search_policy : a `SearchPolicy`, with the penalties for chance. Its options are nested parameters too.
    guide : a model whose risks the search approximates: a registered name, an instance, or a scikit-learn classifier.
        "auto" is the additive one, except on large tables. None searches on the labels themselves.
    outcome : a kind of outcome from a plugin, if `y` does not simply hold each row's class.
    pu : a PU sampler, if only some of the events are labelled and the other rows are unlabelled.
    prior : with `pu`, the share of true events among all rows. None estimates it, if the data determine it.
    positive : the label of the event. The default is the last of two classes, or a multiclass card for more.
    threshold : the risk above which one acts. It is saved with the card, which without one gives risks and no verdict.
    min_sensitivity : in place of `threshold`, choose the highest threshold that finds this share of the events.
    risk_groups : the limits between groups, such as `[0.05, 0.2]`, or a mapping from each group's name to its upper limit.
    labels : words for the columns and their coded values: a file or frame with the columns column, label, unit and
        values, or a mapping from column to a label or to such fields.
    costs : what it costs to ask for each column, as a mapping or a list, in any unit.
    cost_weight : how much cost counts. A new column's gain is divided by 1 + cost_weight × its cost / the mean cost.
    budget : the most that the card's columns may cost together. Without `costs`, the most columns.
    prefix : columns that the card must begin with: names, or `Required` to fix a condition or points.
    prefix_ordered : whether the prefix keeps its order.
    directions : for some columns, 1 if a higher value may only raise the risk, and -1 if it may only lower it.
    stop_loss : add no rule once the stage loss is this low.
    categorical, numeric : columns that hold codes, or quantities, whatever their cells look like.
    ordered : for some columns, their categories from low to high. An ordered pandas category needs no entry.
    include : columns to use though they look like identifiers, free text, dates or duplicates.
    ignore : columns not to use.
    possibly_missing : for some columns, the share of cases in which they will be missing when the card is used.
    missing_values : values that stand for "not known": a list for all columns, or a mapping from column to list.
    special_values : for some columns, values that each get a band of their own, as in `{"bureau": {-9999: "no hit"}}`.
    event_rate : the true share of events, if the table was down-sampled.
    missing_points : for "not known": "zero", "neutral", "worst", or a mapping from column to those. "auto" learns them
        where training has gaps, and is neutral elsewhere.
    survey_weights : whether whole weights are sampling weights, or frequencies. It must be said if they average over 10.
    group : the column that tells whose each row is, where people repeat. "auto" finds it, and None takes rows as independent.
    n_jobs : threads for fitting on large tables. None uses all cores. The result never depends on it.
    random_state : seeds every sample that the fit draws.

    Attributes
    ----------
    card_ : the fitted `Card`.
    questions_ : one for each stage, with its `.column`, its `.bands` and its `.missing_points`.
    rules_ : their rules. Each has `.column` and `.points`, and prints as its condition.
    stage_losses_ : the training loss of stages 0 to `len(questions_)`.
    best_stage_ : the default stage.
    prior_, unlabelled_proba_ : with `pu`, the prior, and each unlabelled row's probability, in the card's order.
    columns_ : the columns that were searched, with their types.
    left_out_ : the reason for each of the others.
    group_ : the column by which the rows were grouped, or None.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the card from an array or a frame, which may have text columns and gaps."""
        if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
            y = column_or_1d(y, warn=True)
        return super().fit(X, y, sample_weight)

    @property
    def _card(self) -> Card:
        if "card_" not in vars(self):
            check_is_fitted(self, "card_")
        return self.card_

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy at the default stage."""
        outcome, predicted = self._card.outcome, self.predict(X)
        if hasattr(predicted, "compute"):  # a partitioned frame's labels fit in memory
            y, predicted = y.compute(), predicted.compute()
        else:
            Table(X).require_aligned("outcome", y)
        truth = outcome.encode(y).astype(bool) if outcome.against_rest else y
        return float(accuracy_score(truth, predicted, sample_weight=sample_weight))

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """A notebook shows a fitted list as its card."""
        bundle: dict[str, str] = super()._repr_mimebundle_(**options)
        return bundle | {"text/html": self.card_._repr_html_()} if "card_" in vars(self) else bundle

    @property
    def _repr_html_(self) -> Any:
        return self.card_._repr_html_ if "card_" in vars(self) else super()._repr_html_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
