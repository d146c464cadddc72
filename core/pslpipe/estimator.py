"""The scikit-learn face of the pipeline: settings in, a `Card` out."""

import os
import warnings
from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar, Self

import attrs
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted, column_or_1d

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.card.card import Card, Names
from pslpipe.errors import PslpipeWarning
from pslpipe.pipeline.fitting import fit_card
from pslpipe.pipeline.notices import notices
from pslpipe.pipeline.parameters import ComponentParameters, remember_inputs
from pslpipe.pipeline.settings import FAMILIES, Settings
from pslpipe.search.policy import SearchPolicy
from pslpipe.table.frames import Table
from pslpipe.table.outcome import Label


class ProbabilisticScoringList(ComponentParameters, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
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
    min_sensitivity : in place of `threshold`, rule out the most totals that leave this share of the events found.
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

    _families: ClassVar = FAMILIES

    def __init__(
        self,
        score_set: Collection[int] | None = None,
        *,
        max_stages: int = 10,
        max_rules: int | None = None,
        max_bins: int | str | None = "auto",
        max_rules_per_column: int | None = None,
        binarizer: Any = "scan",
        calibrator: Any = "smooth",
        stage_loss: Any = "log-loss",
        cascade_loss: Any = "sum",
        search: Any = "stepwise",
        search_policy: SearchPolicy | None = None,
        guide: Any = "auto",
        outcome: Any = None,
        pu: Any = None,
        prior: float | None = None,
        positive: Label | None = None,
        threshold: float | None = None,
        min_sensitivity: float | None = None,
        risk_groups: Any = None,
        labels: Any = None,
        costs: Any = None,
        cost_weight: float = 1.0,
        budget: float | None = None,
        prefix: Sequence[Any] | None = None,
        prefix_ordered: bool = True,
        directions: Mapping[Any, Any] | None = None,
        stop_loss: float | None = None,
        categorical: Collection[Any] | None = None,
        numeric: Collection[Any] | None = None,
        ordered: Mapping[Any, Sequence[Any]] | None = None,
        include: Collection[Any] | None = None,
        ignore: Collection[Any] | None = None,
        possibly_missing: Mapping[Any, float] | None = None,
        missing_values: Any = None,
        missing_points: str | Mapping[Any, str] = "auto",
        survey_weights: bool | None = None,
        group: str | int | None = "auto",
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.score_set = score_set
        self.max_stages = max_stages
        self.max_rules = max_rules
        self.max_bins = max_bins
        self.max_rules_per_column = max_rules_per_column
        self.binarizer = binarizer
        self.calibrator = calibrator
        self.stage_loss = stage_loss
        self.cascade_loss = cascade_loss
        self.search = search
        self.search_policy = search_policy
        self.guide = guide
        self.outcome = outcome
        self.pu = pu
        self.prior = prior
        self.positive = positive
        self.threshold = threshold
        self.min_sensitivity = min_sensitivity
        self.risk_groups = risk_groups
        self.labels = labels
        self.costs = costs
        self.cost_weight = cost_weight
        self.budget = budget
        self.prefix = prefix
        self.prefix_ordered = prefix_ordered
        self.directions = directions
        self.stop_loss = stop_loss
        self.categorical = categorical
        self.numeric = numeric
        self.ordered = ordered
        self.include = include
        self.ignore = ignore
        self.possibly_missing = possibly_missing
        self.missing_values = missing_values
        self.missing_points = missing_points
        self.survey_weights = survey_weights
        self.group = group
        self.n_jobs = n_jobs
        self.random_state = random_state

    def settings(self) -> Settings:
        """The parameters as the pipeline takes them: checked and frozen."""
        return Settings(**{name: getattr(self, name) for name in attrs.fields_dict(Settings)})

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the card from an array or a frame, which may have text columns and gaps."""
        if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
            y = column_or_1d(y, warn=True)
        card, bins, attributes = fit_card(self.settings(), X, y, sample_weight)
        for name, value in ({"unlabelled_proba_": None} | attributes).items():
            setattr(self, name, value)
        self.prior_ = card.prior.share if card.prior else None
        self.card_, self.columns_, self.left_out_ = card, bins.columns, bins.left_out
        self.rules_, self.best_stage_, self.stage_losses_ = card.rules_, card.best_stage_, card.stage_losses_
        self.questions_ = card.questions_
        self.classes_, self.group_ = card.classes_, bins.evidence.group
        remember_inputs(self, card.inputs, card.named_inputs)
        for notice in notices(card, bins):
            warnings.warn(notice, PslpipeWarning, stacklevel=2)
        return self

    @property
    def _card(self) -> Card:
        if "card_" not in vars(self):
            check_is_fitted(self, "card_")
        return self.card_

    def predict_proba(self, X: Any, stage: int | None = None) -> FloatArray:
        """Each class's probability, in the order of `classes_`. `stage=None` is `best_stage_`, and -1 the last."""
        return self._card.predict_proba(X, stage)

    def predict(self, X: Any, stage: int | None = None) -> np.ndarray[Any, Any]:
        """The most probable class."""
        return self._card.predict(X, stage)

    def total_points(self, X: Any, stage: int | None = None) -> IntArray:
        """Each row's total; for a multiclass card, one column for each class."""
        return self._card.total_points(X, stage)

    def predict_interval(self, X: Any, level: float = 0.95, stage: int | None = None) -> FloatArray:
        """Lower and upper bounds on the risk of the event, with a row for each row of `X`."""
        return self._card.predict_interval(X, level, stage)

    def predict_group(self, X: Any, stage: int | None = None) -> np.ndarray[Any, Any]:
        """The name of each row's risk group."""
        return self._card.predict_group(X, stage)

    def decide(self, X: Any, threshold: float | None = None, **options: Any) -> pd.DataFrame:
        """Each row's decision, from as few questions as settle it. `Card.decide` describes the frame and the options."""
        return self._card.decide(X, threshold, **options)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy at the default stage."""
        outcome, predicted = self._card.outcome, self.predict(X)
        if hasattr(predicted, "compute"):  # a partitioned frame's labels fit in memory
            y, predicted = y.compute(), predicted.compute()
        else:
            Table(X).require_aligned("outcome", y)
        truth = outcome.encode(y).astype(bool) if outcome.against_rest else y
        return float(accuracy_score(truth, predicted, sample_weight=sample_weight))

    def describe(
        self,
        max_stage: int | None = None,
        feature_names: Names = None,
        threshold: float | None = None,
        *,
        grid: bool = False,
    ) -> str:
        """The card as text. `Card.describe` explains the options."""
        return self._card.describe(max_stage, feature_names, threshold, grid=grid)

    def inspect(self, max_stage: int | None = None, feature_names: Names = None) -> pd.DataFrame:
        """The card as a frame: a row for each stage, with its bands and a column of risks for each total."""
        return self._card.inspect(max_stage, feature_names)

    def export(self, to: Any, stage: int | None = None, **options: Any) -> Any:
        """The card as text or bytes, from an exporter such as "sql", with that exporter's options."""
        return self._card.export(to, stage, **options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the card as JSON, for `pslpipe.load` and the command line."""
        self._card.save(path)

    def reasons(self, X: Any, top: int = 3, stage: int | None = None) -> pd.DataFrame:
        """For each row, the questions that moved it furthest from the average."""
        return self._card.reasons(X, top, stage)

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
