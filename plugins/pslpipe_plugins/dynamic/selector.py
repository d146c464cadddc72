"""`DynamicSelector`: from users' columns, groups and costs to a policy's features, and back."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.utils.validation import check_is_fitted

from pslpipe import BoolArray, FloatArray, SettingError
from pslpipe.pipeline import ComponentParameters, as_seed, remember_inputs
from pslpipe.plugin import name_of, require_number
from pslpipe.table import CohortReader, as_labels, find_name
from pslpipe_plugins.dynamic.grouping import feature_costs, named_groups
from pslpipe_plugins.dynamic.task import Features, Task
from pslpipe_plugins.features import matrix_encoder
from pslpipe_plugins.plotting import axis_or_new


class Step(NamedTuple):
    """What to acquire next (None, with no columns, once the budget is spent), and each class's probability so far."""

    feature: Any
    columns: list[str]
    probabilities: dict[Any, float]


class DynamicSelector(ComponentParameters, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Starts with no features, acquires one at a time up to a budget, and predicts from what it has.

    A value that turns out to be unavailable (NaN) is paid for, tells nothing, and is not asked for again.

    Parameters
    ----------
    policy : a registered name or an instance. Its options are nested parameters, as in `policy__device`.
    budget : the most that one case may spend. Without `costs`, it is a number of features.
    costs : by feature or column name, or a list with one for each feature or column. A group costs its columns' sum.
    groups : columns that come together, as a mapping from name to columns, a list of lists, or one label a column.
    random_state : seeds the policy.

    Attributes
    ----------
    features_ : each feature's name, with its columns.
    """

    _families: ClassVar = {"policy": "policies"}

    def __init__(
        self, policy: Any = "cmi", budget: float = 10, costs: Any = None, groups: Any = None, random_state: Any = 0
    ) -> None:
        self.policy = policy
        self.budget = budget
        self.costs = costs
        self.groups = groups
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        policy = self.component("policy")
        require_number("budget", self.budget, 0.0)
        cohort = CohortReader().read(X, y)
        cohort.warn_of_columns()
        self._encoder, inputs = matrix_encoder(cohort), cohort.table.names
        groups = named_groups(self.groups, inputs)
        usable = {name: any(column in cohort.columns for column in columns) for name, columns in groups.items()}
        costs = feature_costs(self.costs, groups, inputs, usable)
        self.features_ = {name: columns for name, columns in groups.items() if usable[name]}
        if not costs.max() > 0 or costs.min() > self.budget:
            raise SettingError(
                f"A budget of {self.budget:g} must pay for some feature, and some feature must cost more than 0."
            )

        feature_of = {column: f for f, columns in enumerate(self.features_.values()) for column in columns}
        self._input_feature = np.array([feature_of.get(name, -1) for name in inputs])
        blocks = self._blocks(cohort.values)
        self._features = Features(
            np.repeat([feature_of[name] for name in blocks], [b.shape[1] for b in blocks.values()]), costs
        )
        task = Task(
            np.hstack(list(blocks.values())),
            cohort.labels.astype(int),
            self._features,
            self.budget,
            as_seed(self.random_state),
        )
        self._strategy, self._outcome, self.classes_ = policy(task), cohort.outcome, np.array(cohort.outcome.classes)
        remember_inputs(self, inputs, cohort.table.named)
        return self

    def predict_proba(self, X: Any, budget: float | None = None) -> FloatArray:
        """Each class's probability, from the values that the budget pays for. It may not exceed the one of the fit."""
        return self._predicted(*self._acquire(X, budget))

    def predict(self, X: Any, budget: float | None = None) -> np.ndarray[Any, Any]:
        best = self.predict_proba(X, budget).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def acquired(self, X: Any, budget: float | None = None) -> BoolArray:
        """Whether each row asked for each column."""
        return np.asarray(self._acquire(X, budget)[1][:, self._input_feature] & (self._input_feature >= 0))

    def next_step(self, answers: Mapping[Any, Any], budget: float | None = None) -> Step:
        """For live use: given one case's answers so far, by column (None if unavailable), what to acquire next."""
        check_is_fitted(self)
        inputs = self._encoder.inputs
        given = {find_name(inputs, column): value for column, value in answers.items()}
        seen = self._matrix(np.array([[given.get(position) for position in range(len(inputs))]], dtype=object))
        asked = np.isin(np.arange(len(self.features_)), self._input_feature[list(given)])[None]
        probabilities = dict(zip(self.classes_.tolist(), self._predicted(seen, asked)[0].tolist(), strict=True))
        if not (allowed := self._features.open_to(asked, self._budget(budget))[0]).any():
            return Step(None, [], probabilities)
        best = np.where(allowed, self._strategy.priorities(seen, asked)[0], -np.inf).argmax()
        return Step(*list(self.features_.items())[best], probabilities)

    def budget_curve(self, X: Any, y: Any, budgets: Sequence[float] | None = None) -> pd.DataFrame:
        """Mean cost, accuracy, AUC and log loss on these rows, for ten budgets up to that of the fit or for those given."""
        check_is_fitted(self)
        if budgets is None:
            steps = np.linspace(0, self.budget, 11)[1:]
            budgets = np.unique(np.floor(steps.round(9)).clip(1) if self.costs is None else steps).tolist()
        labels, rows = self._outcome.encode(as_labels(y)), []
        for budget in budgets:
            matrix, asked = self._acquire(X, budget)
            probabilities = self._predicted(matrix, asked)
            rows.append(
                {
                    "budget": budget,
                    "cost": (asked @ self._features.costs).mean(),
                    "accuracy": np.mean(probabilities.argmax(axis=1) == labels),
                    "auc": np.mean([roc_auc_score(labels == k, probabilities[:, k]) for k in np.unique(labels)]),
                    "log_loss": log_loss(labels, probabilities, labels=range(len(self.classes_))),
                }
            )
        return pd.DataFrame(rows)

    def plot_budget_curve(self, X: Any, y: Any, ax: Any = None, metric: str = "accuracy") -> Any:
        """Draw one column of `budget_curve` on a matplotlib axis, and return that."""
        ax = axis_or_new(ax)
        curve = self.budget_curve(X, y)
        ax.plot(curve["budget"], curve[metric], marker="o", label=name_of(self.policy))
        ax.set(xlabel="budget", ylabel=metric.replace("_", " "))
        ax.legend()
        return ax

    def _budget(self, budget: float | None) -> float:
        require_number(
            "budget, which cannot exceed that of the fit,", self.budget if budget is None else budget, 0.0, self.budget
        )
        return self.budget if budget is None else budget

    def _blocks(self, values: Mapping[str, FloatArray]) -> dict[str, FloatArray]:
        """Each column as numbers, with NaN for a gap."""
        blocks = {}
        for encoder in self._encoder.encoders:
            cells = values[encoder.column.name]
            block = encoder(cells)[:, : None if encoder.column.kind == "category" else 1]
            blocks[encoder.column.name] = np.where(np.isnan(cells)[:, None], np.nan, block)
        return blocks

    def _matrix(self, X: Any) -> FloatArray:
        return np.hstack(list(self._blocks(self._encoder.read(X, type(self).__name__)).values()))

    def _acquire(self, X: Any, budget: float | None) -> tuple[FloatArray, BoolArray]:
        check_is_fitted(self)
        matrix = self._matrix(X)
        (asked,) = deque(self._features.acquire(matrix, self._strategy.priorities, self._budget(budget)), maxlen=1)
        return matrix, asked

    def _predicted(self, matrix: FloatArray, asked: BoolArray) -> FloatArray:
        return np.asarray(self._strategy.predict_proba(self._features.seen(matrix, asked)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
