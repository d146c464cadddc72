"""Columns that are not searched, and why."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from pslpipe.arrays import FloatArray
from pslpipe.errors import DataError, listed
from pslpipe.table.columns import Column

IGNORED = "it is ignored"
CONSTANT = "it is constant"


def duplicates(columns: Iterable[Column], values: Mapping[str, FloatArray]) -> dict[str, str]:
    """For each column that repeats an earlier one cell for cell, that earlier one."""
    alike = defaultdict(list)
    for column in columns:
        every_nth = values[column.name][:: len(values[column.name]) // 256 + 1]
        alike[column.kind, column.categories, _bytes(every_nth)].append(column.name)
    originals = {}
    for names in alike.values():
        first_with: dict[int, str] = {}
        for name in names if len(names) > 1 else ():
            if (first := first_with.setdefault(hash(_bytes(values[name])), name)) != name:
                originals[name] = first
    return originals


def left_out_notices(left_out: Mapping[str, str]) -> list[str]:
    by_reason = defaultdict(list)
    for name, reason in left_out.items():
        by_reason[reason].append(repr(name))
    return [f"Left out {listed(names)}: {reason}." for reason, names in by_reason.items() if reason != IGNORED]


def no_usable_column(left_out: Mapping[str, str]) -> DataError:
    return DataError(f"No column is usable: {listed(f'{name} ({reason})' for name, reason in left_out.items())}.")


def _bytes(values: FloatArray) -> bytes:
    return values.astype(float, copy=False).tobytes()
