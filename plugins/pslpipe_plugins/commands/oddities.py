"""What is odd about a file that a card scores: a changed unit or spelling, a typo, or a code that is new."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np
import pandas as pd

from pslpipe import Card, IntArray
from pslpipe.errors import listed
from pslpipe.table import Cells, Column, Layout, Table, as_text, distinct
from pslpipe_plugins.layout.usual import plausible_range, usual_range
from pslpipe_plugins.layout.words import percent, printable

# An answer is pointed out if its share has risen by this much since training.
ODD_BAND, ODD_NOT_KNOWN = 0.45, 0.1
LEAST_ROWS = 30


class Oddities:
    """Gathers them chunk by chunk."""

    def __init__(self, card: Card, stage: int) -> None:
        self._card, self._stage = card, stage
        self._answer_counts = [np.zeros(len(counts), int) for counts in card.answer_counts[:stage]]
        self._stray_counts: Counter[str] = Counter()
        self._first_strays: dict[str, str] = {}

    def look_at(self, frame: pd.DataFrame, answers: IntArray) -> None:
        for counts, given in zip(self._answer_counts, answers, strict=True):
            counts += np.bincount(given, minlength=len(counts))
        card, table = self._card, Table(frame)
        columns = card.columns_by_stage[self._stage]
        for column, position in zip(
            columns, Layout(card.inputs, card.named_inputs).positions(table, columns), strict=True
        ):
            cells = table.cells(position)
            if len(rows := np.flatnonzero(_is_stray(column, cells))):
                self._stray_counts[column.name] += len(rows)
                self._first_strays.setdefault(
                    column.name, f"{as_text(cells[rows[0]])!r} in {table.row_name(int(rows[0]))}"
                )

    def notices(self) -> Iterator[str]:
        return map(printable, (*self._shifts(), *self._strays()))

    def _shifts(self) -> Iterator[str]:
        """Questions that the file answers so unlike the training table that a unit or a spelling has probably changed."""
        for question, new, trained in zip(
            self._card.questions, self._answer_counts, self._card.answer_counts, strict=False
        ):
            if new.sum() >= LEAST_ROWS:
                now, before = new / new.sum(), np.array(trained) / sum(trained)
                texts = [*map(str, question.bands), "not known"]
                for answer in np.flatnonzero(now - before > [ODD_BAND] * len(question.bands) + [ODD_NOT_KNOWN])[-1:]:
                    yield (
                        f"{question.column!r} is {texts[answer]} in {percent(now[answer])} of these rows, against "
                        f"{percent(before[answer])} in training. Check the column's unit and spelling."
                    )

    def _strays(self) -> Iterator[str]:
        for name, count in self._stray_counts.items():
            column, where = self._card.column_named[name], f"in {count:,} row(s), first {self._first_strays[name]}"
            if column.kind == "number":
                yield (
                    f"{name!r} lies far outside its training range of {usual_range(column)} {where}. They were scored as "
                    "they stand. If that is a code for a gap, declare it with --missing."
                )
            else:
                yield (
                    f"{name!r} has an answer that training never saw {where}. They were scored as not known. "
                    f"The card knows {listed(column.shown_categories, 8)}."
                )


def _is_stray(column: Column, cells: Cells) -> Any:
    """For each cell, whether it is a number far outside the training range, or a category that the card lacks."""
    if column.kind == "number":
        values, (low, high) = column.read(cells), plausible_range(column)
        return (values < low) | (values > high)
    codes, found = distinct(cells, column.name)
    as_number = attrs.evolve(column, kind="number", categories=())  # which gives NaN only for a gap or a special value
    is_new = [pd.isna(column.value_of(cell)) and not np.isnan(as_number.value_of(cell) or 0) for cell in found]
    return np.append(is_new, False).astype(bool)[codes]
