"""Three passes over the raw partitions: to size them, to draw the rows that fix the bins, and to code them.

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

import pslpipe
from pslpipe import Bins, CodedRows, CodedRule, DataError, FloatArray, IntArray, Patterns, Planner, SettingError

FAN_IN = 8
sizeof.register(CodedRows, lambda rows: rows.codes.nbytes + 16 * len(rows.labels))


class Part(NamedTuple):
    X: pd.DataFrame
    y: "pd.Series[Any]"
    weights: FloatArray


@attrs.frozen(eq=False)
class PartitionedRows:
    """Keeps the `Counts` contract by adding up the partitions' answers, always in the same order."""

    bins: Bins
    parts: Sequence[Any]

    def counts(self, rules: Sequence[CodedRule], columns: IntArray) -> list[FloatArray]:
        return list(self._summed(operator.methodcaller("counts", rules, columns), lambda a, b: list(map(np.add, a, b))))

    def patterns(self, rules: Sequence[CodedRule]) -> Patterns:
        patterns: Patterns = self._summed(operator.methodcaller("patterns", rules), operator.add)
        return patterns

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
        dask.is_dask_collection(own) and own.npartitions == X.npartitions for own in series
    ):
        raise DataError(
            "With Dask, X must be a DataFrame, and the outcome and any weights Series that are partitioned like it."
        )
    # Unoptimised, since Dask would merge the partitions of a narrow selection, such as the outcome, and not the others'.
    pieces = list(zip(*(own.to_delayed(optimize_graph=False) for own in (X, *series)), strict=True))

    def on_each(function: Callable[..., Any], arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        return [
            dask.delayed(function)(dask.delayed(_part)(*piece), *own)
            for piece, own in zip(pieces, arguments, strict=True)
        ]

    sizes = np.array(dask.compute(*on_each(_size, [()] * len(pieces))))
    if not len(X.columns) or (sample_weight is None and not sizes[:, 0].any()):
        raise DataError("The table has no rows, or no column to learn from.")
    scale = pslpipe.effective_scale(sizes[:, 1:].sum(axis=0), planner.survey_weights)
    # The very rows that one machine would draw, where a row of frequency 3 takes three places.
    ends = np.cumsum(sizes[:, 0] if scale else sizes[:, 1]).round().astype(np.int64)
    places = planner.sample_places(int(ends[-1]))
    shares = [
        own - start for own, start in zip(np.split(places, places.searchsorted(ends[:-1])), [0, *ends], strict=False)
    ]
    drawn = dask.compute(*on_each(_draw, [(own, scale is None, list(planner.kinds)) for own in shares]))

    table, labels = (pd.concat([own[i] for own in drawn]) for i in (0, 1))
    offsets = np.cumsum([0, *(len(own[0]) for own in drawn)])
    sample = np.concatenate([own[2] + offset for own, offset in zip(drawn, offsets, strict=False)])
    # Columns that agree on a sample may differ elsewhere.
    planner = attrs.evolve(planner, keep_duplicates=True)
    bins = planner.plan(planner.read(table, labels), round(sizes[:, 1].sum() * (scale or 1)), sample)
    shared = dask.delayed(bins, traverse=False)
    return PartitionedRows(
        bins, dask.persist(*on_each(_code, [(shared, scale, sample_weight is not None)] * len(pieces)))
    )


def _part(X: pd.DataFrame, y: "pd.Series[Any]", sample_weight: Any = None) -> Part:
    if len(X) != len(y):
        raise DataError("The outcome is not partitioned like the table.")
    weights = np.ones(len(X)) if sample_weight is None else pslpipe.read_weights(sample_weight, len(X))
    return Part(X, y, weights) if (kept := weights > 0).all() else Part(X[kept], y[kept], weights[kept])


def _size(part: Part) -> list[float]:
    return [len(part.y), *pslpipe.weight_sums(part.weights)]


def _draw(part: Part, places: IntArray, frequencies: bool, declared: list[Any]) -> tuple[pd.DataFrame, Any, IntArray]:
    """The sampled rows, with one more for each label, category, extreme and gap; and where the sampled ones stand."""
    sampled = np.searchsorted(np.cumsum(part.weights), places, side="right") if frequencies else places
    rows, codes = [sampled, _first_of_each(part.y)], set(map(pslpipe.Table(part.X).find, declared))
    for position, (_, cells) in enumerate(part.X.items()):
        if cells.dtype.kind not in "fiu" or position in codes:
            rows.append(_first_of_each(cells))
        if cells.dtype.kind in "fiu" and (known := cells.notna().to_numpy()).any():
            rows.append(np.array([cells.argmin(), cells.argmax(), known.argmin()]))
    kept = np.unique(np.concatenate(rows))
    return part.X.iloc[kept], part.y.iloc[kept], kept.searchsorted(sampled)


def _first_of_each(cells: "pd.Series[Any]") -> IntArray:
    first = np.flatnonzero(~cells.duplicated().to_numpy())
    # Nearly all different: identifiers or free text, which a few rows show as well as all.
    return first[:1000] if len(first) > 0.9 * len(cells) else first


def _code(part: Part, bins: Bins, scale: float | None, weighted: bool) -> CodedRows:
    table = pslpipe.Table(part.X)
    values = [column.read(table.cells(table.find(column.name)), table.row_name) for column in bins.columns]
    weights = part.weights * (scale or 1) if weighted else None
    return CodedRows(bins, bins.encode(values, n_jobs=1), bins.outcome.encode(part.y), weights, n_jobs=1)
