"""The binarizers on their own, as a scikit-learn transformer."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from pslpipe import CodedRule, FloatArray, ProbabilisticScoringList, Problem
from pslpipe.card import UNKNOWN, answers_to
from pslpipe.pipeline import ComponentParameters, remember_inputs
from pslpipe.table import Layout, Table


class SupervisedBinarizer(ComponentParameters, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns each usable column into 0 or 1, by the condition that alone predicts the outcome best. A gap stays NaN.

    The parameters are those of `ProbabilisticScoringList`. `conditions_` holds a `Condition` for each output column.
    """

    _families: ClassVar = {"binarizer": "binarizers", "calibrator": "calibrators", "stage_loss": "losses"}

    def __init__(
        self,
        binarizer: Any = "scan",
        *,
        calibrator: Any = "smooth",
        stage_loss: Any = "log-loss",
        max_bins: int | str | None = "auto",
    ) -> None:
        self.binarizer = binarizer
        self.calibrator = calibrator
        self.stage_loss = stage_loss
        self.max_bins = max_bins

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        def note_each_column(problem: Problem) -> list[CodedRule]:
            rules = sorted(choice.rule for choice in problem.rank_columns([]))
            self.conditions_ = [rule.decoded(problem.bins).condition for rule in rules]
            self._columns = [problem.bins.columns[rule.column] for rule in rules]
            return []

        psl = ProbabilisticScoringList(
            (-1, 1), max_rules_per_column=1, guide=None, search=note_each_column, **self.get_params(deep=False)
        )
        card = psl.fit(X, y, sample_weight).card_
        self._layout = Layout(card.inputs, card.named_inputs, type(self).__name__)
        remember_inputs(self, card.inputs, card.named_inputs)
        return self

    def transform(self, X: Any) -> FloatArray:
        check_is_fitted(self)
        table = Table(X)
        values = self._layout.read(table, self._columns)
        binary = np.empty((table.n_rows, len(self._columns)))
        for out, condition, column in zip(binary.T, self.conditions_, self._columns, strict=True):
            out[:] = answers_to(condition, column, values[column.name])
        return np.where(binary == UNKNOWN, np.nan, binary)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray[Any, Any]:
        check_is_fitted(self)
        inputs = self._layout.inputs
        names = dict(zip(inputs, inputs if input_features is None else input_features, strict=True))
        return np.array([condition.text(names[condition.column]) for condition in self.conditions_], dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.target_tags.required = True
        return tags
