"""Settings in, a `Card` out. The command line uses this as it is, since importing scikit-learn is slow."""

import os
import warnings
from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar, Self

import attrs
import numpy as np
import pandas as pd

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.card.card import Card, Names
from pslpipe.errors import PslpipeWarning
from pslpipe.pipeline.fitting import Fit, fit_card
from pslpipe.pipeline.notices import notices
from pslpipe.pipeline.parameters import ComponentParameters, remember_inputs
from pslpipe.pipeline.settings import FAMILIES, Settings
from pslpipe.search.policy import SearchPolicy
from pslpipe.table.outcome import Label


class Learner(ComponentParameters):
    """`ProbabilisticScoringList` without scikit-learn's base classes. That class describes the parameters."""

    _families: ClassVar = FAMILIES
    unlabelled_proba_: Any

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
        special_values: Mapping[Any, Any] | None = None,
        event_rate: float | None = None,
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
        self.special_values = special_values
        self.event_rate = event_rate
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
        card, bins, attributes = self._fitted(X, y, sample_weight)
        for name, value in ({"unlabelled_proba_": None} | attributes).items():
            setattr(self, name, value)
        self.prior_ = card.prior.share if card.prior else None
        self.card_, self.columns_, self.left_out_ = (
            card,
            tuple(c for c in bins.columns if c.name == c.cells_name),
            bins.left_out,
        )
        self.rules_, self.best_stage_, self.stage_losses_ = card.rules_, card.best_stage_, card.stage_losses_
        self.questions_ = card.questions_
        self.classes_, self.group_ = card.classes_, bins.evidence.group
        remember_inputs(self, card.inputs, card.named_inputs)
        for notice in notices(card, bins, y):
            warnings.warn(notice, PslpipeWarning, stacklevel=2)
        return self

    def _fitted(self, X: Any, y: Any, sample_weight: Any) -> Fit:
        return fit_card(self.settings(), X, y, sample_weight)

    @property
    def _card(self) -> Card:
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

    def predict_risks(self, X: Any, stage: int | None = None) -> pd.DataFrame:
        """A column for each event whose risk the card prints."""
        return self._card.predict_risks(X, stage)

    def predict_group(self, X: Any, stage: int | None = None) -> np.ndarray[Any, Any]:
        """The name of each row's risk group."""
        return self._card.predict_group(X, stage)

    def decide(self, X: Any, threshold: float | None = None, **options: Any) -> pd.DataFrame:
        """Each row's decision, from as few questions as settle it. `Card.decide` describes the frame and the options."""
        return self._card.decide(X, threshold, **options)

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

    def reasons(self, X: Any, top: int = 3, stage: int | None = None, *, adverse: bool | None = None) -> pd.DataFrame:
        """For each row, the questions that moved it furthest from the average. `Card.reasons` explains the options."""
        return self._card.reasons(X, top, stage, adverse=adverse)
