"""Passes over the raw partitions: to size them, to draw the rows that fix the bins, to weigh them, and to code them.

The codes then stay on the workers. They are lazy results like any other, so a lost worker's are made again.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import attrs
import dask
import numpy as np
import pandas as pd
from dask.sizeof import sizeof

from pslpipe import CodedRule, DataError, FloatArray, IntArray, SettingError
from pslpipe.binning import Bins, Planner
from pslpipe.counts import CodedRows, Patterns
from pslpipe.table import Column, Drawn, Table, WeightSums, duplicates, read_weights, require_explained

FAN_IN = 8
MOST_CODES = 20
sizeof.register(CodedRows, lambda rows: rows.codes.nbytes + 16 * len(rows.labels))


class Part(NamedTuple):
    X: pd.DataFrame
    y: pd.Series[Any]
    weights: FloatArray


@attrs.frozen(eq=False)
class PartitionedRows:
    """Keeps the `Counts` contract by adding up the partitions' answers, always in the same order."""

    bins: Bins
    parts: Sequence[Any]

    def counts(self, rules: Sequence[CodedRule], columns: IntArray) -> list[FloatArray]:
        return list(
            self._summed(
                operator.methodcaller("counts", rules, columns), lambda a, b: list(map(np.add, a, b, strict=True))
            )
        )

    def patterns(self, rules: Sequence[CodedRule]) -> Patterns:
        patterns: Patterns = self._summed(operator.methodcaller("patterns", rules), operator.add)
        return patterns

    def gathered(self) -> CodedRows:
        parts: Sequence[CodedRows] = dask.compute(*self.parts)
        codes, labels = np.hstack([part.codes for part in parts]), np.hstack([part.labels for part in parts])
        weights = [part.weights for part in parts if part.weights is not None]
        return CodedRows(self.bins, codes, labels, np.hstack(weights) if weights else None)

    def _summed(self, question: Callable[[CodedRows], Any], add: Callable[[Any, Any], Any]) -> Any:
        answers = [dask.delayed(operator.call)(question, part) for part in self.parts]
        while len(answers) > 1:
            answers = [
                dask.delayed(functools.reduce)(add, answers[i : i + FAN_IN]) for i in range(0, len(answers), FAN_IN)
            ]
        return answers[0].compute()


def prepare(X: Any, y: Any, sample_weight: Any, planner: Planner) -> PartitionedRows:
    if planner.max_bins is None or planner.possibly_missing:
        raise SettingError("max_bins=None and possibly_missing need all the rows in one place.")
    series = [y] if sample_weight is None else [y, sample_weight]
    if not hasattr(X, "columns") or not all(
        dask.is_dask_collection(vector) and vector.npartitions == X.npartitions for vector in series
    ):
        raise DataError(
            "With Dask, X must be a DataFrame, and the outcome and any weights Series that are partitioned like it."
        )
    # Unoptimised, since Dask would merge the partitions of a narrow selection, such as the outcome, and not the others'.
    pieces = list(zip(*(collection.to_delayed(optimize_graph=False) for collection in (X, *series)), strict=True))

    def on_each(function: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        return [
            dask.delayed(function)(dask.delayed(_part)(*piece), *extra)
            for piece, extra in zip(pieces, arguments, strict=True)
        ]

    def summed(function: Callable[..., Any], *arguments: Any) -> Any:
        return functools.reduce(operator.add, dask.compute(*on_each(function, [arguments] * len(pieces))))

    sizes = np.array(dask.compute(*on_each(_size, [()] * len(pieces))))
    rows, weights, fractions = sizes.T
    if not len(X.columns) or not rows.any():
        raise DataError("The table has no rows of any weight, or no column to learn from.")
    frequencies, n_rows = sample_weight is None or not (planner.survey_weights or fractions.any()), int(rows.sum())
    # The very rows that one machine would draw, where a row of frequency 3 takes three places.
    ends = np.cumsum(weights if frequencies else rows).round().astype(np.int64)
    places = planner.sample_places(int(ends[-1]))
    shares = np.split(places, places.searchsorted(ends[:-1]))
    draws = [
        (share - start, frequencies, [*planner.kinds, *planner.orders])
        for share, start in zip(shares, [0, *ends], strict=False)
    ]
    drawn, sample = _joined(dask.compute(*on_each(_draw, draws)))
    cohort = planner.read(drawn.X, drawn.y, drawn=Drawn(sample, n_rows))
    if planner.survey_weights is None:
        require_explained(drawn.weights, list(cohort.values.values()), cohort.labels)

    sums = summed(_weight_sums, cohort.outcome, cohort.identifiers, n_rows)
    cohort = attrs.evolve(cohort, evidence=sums.evidence(frequencies))
    # Columns that agree on the sample may differ elsewhere.
    originals = duplicates(cohort.columns.values(), cohort.values)
    if originals:
        differing = summed(_differing, [(cohort.columns[a], cohort.columns[b]) for a, b in originals.items()])
        originals = {name: original for name, original in originals.items() if name not in differing}
    bins = planner.plan(cohort, weights.sum() * cohort.evidence.scale, originals)

    def coded(bins: Bins) -> list[Any]:
        shared, weighted = dask.delayed(bins, traverse=False), sample_weight is not None or bins.evidence.scale != 1
        return list(dask.persist(*on_each(_code, [(shared, weighted)] * len(pieces))))

    parts = coded(bins)
    finer = bins.with_tails(dask.compute(*(part[1] for part in parts)))
    return PartitionedRows(
        finer, [part[0] for part in (parts if np.array_equal(finer.sizes, bins.sizes) else coded(finer))]
    )


def _part(X: pd.DataFrame, y: pd.Series[Any], sample_weight: Any = None) -> Part:
    if len(X) != len(y):
        raise DataError("The outcome is not partitioned like the table.")
    weights = np.ones(len(X)) if sample_weight is None else read_weights(sample_weight, len(X))
    return Part(X, y, weights) if (kept := weights > 0).all() else Part(X[kept], y[kept], weights[kept])


def _size(part: Part) -> list[float]:
    return [len(part.y), float(part.weights.sum()), int(np.count_nonzero(part.weights % 1))]


def _joined(draws: Sequence[tuple[Part, IntArray]]) -> tuple[Part, IntArray]:
    """The partitions' drawn rows as one table, and where the sampled ones stand in it."""
    parts = [part for part, _ in draws]
    X = pd.concat([part.X for part in parts])
    # Categories that differ between partitions would otherwise lose their type, and pass for quantities.
    categorical = [name for name, dtype in parts[0].X.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]
    for name in categorical:
        X[name] = pd.Categorical(X[name], ordered=parts[0].X[name].cat.ordered)
    offsets = np.cumsum([0, *(len(part.y) for part in parts)])
    sample = np.concatenate([rows + offset for (_, rows), offset in zip(draws, offsets, strict=False)])
    return Part(X, pd.concat([part.y for part in parts]), np.concatenate([part.weights for part in parts])), sample


def _draw(part: Part, places: IntArray, frequencies: bool, declared: list[Any]) -> tuple[Part, IntArray]:
    """The sampled rows, with one more for each label, category, extreme and gap; and where the sampled ones stand."""
    sampled = np.searchsorted(np.cumsum(part.weights), places, side="right") if frequencies else places
    rows, codes = [sampled, _first_of_each(part.y)], set(map(Table(part.X).find, declared))
    for position, (_, cells) in enumerate(part.X.items()):
        # A few distinct numbers may turn out to be codes.
        if cells.dtype.kind not in "fiu" or position in codes or cells.iloc[sampled].nunique() <= MOST_CODES:
            rows.append(_first_of_each(cells))
        if cells.dtype.kind in "fiu" and (known := cells.notna().to_numpy()).any():
            rows.append(np.array([cells.argmin(), cells.argmax(), known.argmin()]))
    kept = np.unique(np.concatenate(rows))
    return Part(part.X.iloc[kept], part.y.iloc[kept], part.weights[kept]), kept.searchsorted(sampled)


def _first_of_each(cells: pd.Series[Any]) -> IntArray:
    first = np.flatnonzero(~cells.duplicated().to_numpy())
    # Nearly all different: identifiers or free text, which a few rows show as well as all.
    return first[:1000] if len(first) > 0.9 * len(cells) else first


def _read(part: Part, columns: Sequence[Column]) -> list[FloatArray]:
    table = Table(part.X)
    return [column.read(table.cells(table.find(column.cells_name)), table.row_name) for column in columns]


def _weight_sums(part: Part, outcome: Any, identifiers: Sequence[str], n_rows: int) -> WeightSums:
    table = Table(part.X)
    groups = {name: table.cells(table.find(name)) for name in identifiers}
    return WeightSums.of(outcome.encode(part.y), len(outcome.classes), part.weights, groups, n_rows)


def _differing(part: Part, pairs: Sequence[tuple[Column, Column]]) -> list[str]:
    read = {pair[0].name: _read(part, pair) for pair in pairs}
    return [name for name, (values, original) in read.items() if not np.array_equal(values, original, equal_nan=True)]


def _code(part: Part, bins: Bins, weighted: bool) -> tuple[CodedRows, list[Any]]:
    """The coded rows, and their tails."""
    values, weights = _read(part, bins.columns), part.weights * bins.evidence.scale if weighted else None
    labels = bins.outcome.encode(part.y)
    rows = CodedRows(bins, bins.encode(values, n_jobs=1), labels, bins.evidence.balanced(weights, labels), n_jobs=1)
    return rows, rows.tails(values)
