"""Typed columns as a plain matrix of numbers, for the ordinary classifiers that work beside a card."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np

from pslpipe import FloatArray, IntArray
from pslpipe.table import Cohort, Column, Layout, Table, no_usable_column

MOST_INDICATORS = 40


@attrs.frozen(eq=False)
class ColumnEncoder:
    """A number with its gaps at the median, and a flag for them; or a flag for each frequent category."""

    column: Column
    frequent: IntArray
    low_median_high: FloatArray
    has_gaps: bool

    @classmethod
    def learn(cls, column: Column, values: FloatArray) -> Self:
        known = values[np.isfinite(values)].astype(float)
        rows = np.bincount(known.astype(int)) if column.kind == "category" else np.empty(0)
        spread = np.quantile(known, [0, 0.5, 1]) if len(known) else np.zeros(3)
        return cls(
            column, np.sort(np.argsort(-rows, kind="stable")[:MOST_INDICATORS]), spread, bool(np.isnan(values).any())
        )

    def __call__(self, values: FloatArray) -> FloatArray:
        if self.column.kind == "category":
            return np.asarray(values[:, None] == self.frequent, dtype=float)
        low, median, high = self.low_median_high
        filled = np.nan_to_num(np.asarray(values, dtype=float), nan=median, neginf=low, posinf=high)
        return np.column_stack([filled, np.isnan(values)]) if self.has_gaps else filled[:, None]


@attrs.frozen(eq=False)
class MatrixEncoder:
    inputs: Sequence[str]
    named_inputs: bool
    encoders: Sequence[ColumnEncoder]

    def encode(self, values: Mapping[str, FloatArray]) -> FloatArray:
        return np.hstack([encoder(values[encoder.column.name]) for encoder in self.encoders])

    def read(self, X: Any, reader: str) -> dict[str, FloatArray]:
        """New data's values. `reader` names the model in messages."""
        columns = [encoder.column for encoder in self.encoders if encoder.column.name == encoder.column.cells_name]
        return Layout(self.inputs, self.named_inputs, reader).read(Table(X), columns)


def matrix_encoder(cohort: Cohort) -> MatrixEncoder:
    if not cohort.columns:
        raise no_usable_column(cohort.left_out)
    encoders = [ColumnEncoder.learn(column, cohort.values[name]) for name, column in cohort.columns.items()]
    return MatrixEncoder(cohort.inputs, cohort.named_inputs, encoders)
