"""Rows with their outcomes, weights and groups."""

from collections.abc import Sequence
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from pslpipe import Card, DataError, FloatArray, IntArray
from pslpipe.plugin import require_number
from pslpipe.table import (
    MISSING_SPELLINGS,
    Column,
    Table,
    WeightSums,
    are_frequencies,
    as_labels,
    at_event_rate,
    cell_key,
    distinct,
    is_tally,
    read_weights,
    require_explained,
    spread,
    take_rows,
)
from pslpipe_plugins.validation.kinds import kind_of, risks_for

MOST_CASES = 500_000


# In place of 0, so that a row keeps its place and nothing is divided by nothing.
NO_WEIGHT = 1e-12


def _as_outcome(y: Any) -> Any:
    """An outcome of several fields as a frame."""
    if getattr(getattr(y, "dtype", None), "names", None):
        return pd.DataFrame(y)
    return y if isinstance(y, pd.DataFrame) and y.shape[1] > 1 else as_labels(y)


@attrs.frozen(eq=False)
class Sample:
    """Rows with their outcomes. Rows that share a group, such as one patient's visits, are never split up."""

    X: Any
    y: Any = attrs.field(converter=_as_outcome)
    weights: Any = None
    groups: Any = None
    unlabelled: bool = False  # whether rows that are not marked as events may be events all the same
    survey: bool | None = None  # whether even whole weights are sampling weights, if the user has said
    n_dropped: int = 0  # the rows of its file that had no outcome
    later: tuple[str, Sample] | None = None  # which rows were held back for a test out of time, and those
    as_classes: bool = False  # whether `y` already says which rows have the event
    _judged: list[tuple[Card, Self]] = attrs.field(factory=list, init=False)
    _encoded: dict[Any, IntArray] = attrs.field(factory=dict, init=False)

    def __attrs_post_init__(self) -> None:
        if isinstance(self.X, pd.DataFrame):
            for what, other in {"outcome": self.y, "weights": self.weights, "groups": self.groups}.items():
                Table(self.X).require_aligned(what, other)

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Any) -> Self:
        y = self.y.iloc[rows] if isinstance(self.y, pd.Series | pd.DataFrame) else self.y[rows]
        weights, groups = (None if part is None else np.asarray(part)[rows] for part in (self.weights, self.groups))
        return type(self)(
            take_rows(self.X, rows), y, weights, groups, self.unlabelled, self.survey, as_classes=self.as_classes
        )

    def row_weights(self) -> FloatArray:
        return np.ones(len(self)) if self.weights is None else read_weights(self.weights, len(self))

    def labels(self, card: Card) -> IntArray:
        if self.as_classes or kind_of(card):
            return np.asarray(self.for_judging(card).y)
        if card.outcome not in self._encoded:
            self._encoded[card.outcome] = card.outcome.encode(self.y)
        return self._encoded[card.outcome]

    def for_judging(self, card: Card) -> Self:
        """The sample as two classes, for any other kind of outcome, with weights that make up for unknown outcomes."""
        if self.as_classes or (kind := kind_of(card)) is None:
            return self
        for known_card, judged in self._judged:
            if known_card is card:
                return judged
        labels, factors = kind.observed(self.y, risks_for(card, card.answers(self.X)), self.row_weights())
        weights = self.weights if (factors == 1).all() else np.maximum(factors * self.row_weights(), NO_WEIGHT)
        judged = attrs.evolve(self, y=labels, weights=weights, as_classes=True)
        self._judged[:] = [(card, judged)]  # only the latest, since a bootstrap brings hundreds of cards
        return judged

    def _outcome_codes(self) -> IntArray:
        return np.asarray(pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(self.y), index=False))[0])

    @property
    def units(self) -> IntArray:
        """Each row's group, counted from 0. A row without one is a group of its own."""
        if self.groups is None:
            return np.arange(len(self))
        codes = pd.factorize(np.asarray(self.groups))[0]
        return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)

    def grouped_by(self, name: str | None) -> Self:
        """The sample with the groups that a column gives, unless it has some already."""
        if name is None or self.groups is not None:
            return self
        table = Table(self.X)
        codes, values = distinct(table.cells(table.find(name)), name)
        groups = [np.nan if cell_key(value) in MISSING_SPELLINGS else i for i, value in enumerate(values)]
        return attrs.evolve(self, groups=spread(groups, codes))

    @property
    def frequencies(self) -> bool:
        return are_frequencies(self.row_weights(), self.survey)

    def mean_and_variance(self, values: FloatArray) -> tuple[float, float]:
        """The mean of a number for each row, and the variance of that mean."""
        weights = self.row_weights()
        mean = float(np.average(values, weights=weights))
        if self.frequencies and self.groups is None:
            return mean, float(weights @ (values - mean) ** 2 / weights.sum() ** 2)
        return mean, float(np.sum(np.bincount(self.units, weights * (values - mean)) ** 2) / weights.sum() ** 2)

    def _cells(self, columns: Sequence[Column]) -> list[Any]:
        table = Table(self.X)
        return [table.cells(table.find(column.name)) for column in columns]

    def unfolded(self, columns: Sequence[Column]) -> Self:
        """Counts of cases with a row for each case, so that resampling draws cases. Past `MOST_CASES`, as near as fits.

        Other weighted rows stay whole: copies of one patient on both sides of a split would flatter the card.
        """
        if self.weights is None or self.groups is not None or not self.frequencies:
            return self
        if self.survey is None and not is_tally(self._cells(columns), self._outcome_codes(), self.row_weights()):
            return self
        weights = self.row_weights()
        copies = np.minimum(weights, np.ceil(weights * MOST_CASES / weights.sum())).astype(int)
        # The cases that are left over go to a row's first copies, so that each weight stays whole.
        place = np.arange(copies.sum()) - np.repeat(np.cumsum(copies) - copies, copies)
        shares = np.repeat(weights // copies, copies) + (place < np.repeat(weights % copies, copies))
        return attrs.evolve(self.take(np.repeat(np.arange(len(self)), copies)), weights=shares)

    def with_categories(self, columns: Sequence[Column]) -> Self:
        """The sample with these columns' text as pandas categories, which each refit reads far sooner."""
        if not isinstance(self.X, pd.DataFrame):
            return self
        names = {column.name for column in columns if column.kind != "number"}
        texts = [name for name, dtype in self.X.dtypes.items() if name in names and isinstance(dtype, pd.StringDtype)]
        return attrs.evolve(self, X=self.X.astype(dict.fromkeys(texts, "category"))) if texts else self

    def at_rate(self, card: Card, rate: float | None) -> Self:
        """The sample with the weights that undo a down-sampling, given the true `rate` of events."""
        if rate is None:
            return self
        require_number("The event rate", rate, 1e-9, 1 - 1e-9)
        return attrs.evolve(self, weights=at_event_rate(self.row_weights(), self.labels(card), rate), survey=True)

    def counted(self, card: Card | None) -> Self:
        """The sample without rows of weight 0, and with weights that sum to its effective size.

        `card` is None if it has no outcomes.
        """
        if self.weights is None:
            return self
        kept = self.take(self.row_weights() > 0)
        if not len(kept):
            raise DataError("All the weights are zero.")
        scale = kept.weight_sums(card).evidence(kept.frequencies).scale
        return attrs.evolve(kept, weights=kept.row_weights() * scale)

    def weight_sums(self, card: Card | None) -> WeightSums:
        labels = self.labels(card) if card else np.zeros(len(self), np.uint8)
        return WeightSums.of(labels, len(card.outcome.classes) if card else 1, self.row_weights(), {}, len(self))

    def class_sizes(self, card: Card) -> FloatArray:
        """The rows that each class is worth."""
        sums = self.weight_sums(card)
        return np.array(sums.evidence(self.frequencies).effective_rows or sums.weight)

    def require_explained_weights(self, card: Card) -> None:
        if self.weights is not None and self.survey is None:
            table, weights = Table(self.X), read_weights(self.weights, len(self))
            inputs = [table.cells(i) for i, name in enumerate(table.names) if name in card.inputs or not table.named]
            require_explained(weights, inputs, self._outcome_codes())


def survey_setting(card: Card, said: bool | None) -> bool | None:
    """Whether whole weights are survey weights: as said now, or else as in the fit."""
    return card.pipeline.get("settings", {}).get("survey_weights") if said is None else said
