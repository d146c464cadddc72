"""A last row of totals, which must not be taken for a case."""

import re
from typing import Any

import numpy as np
import pandas as pd

from pslpipe import DataError

LABEL = re.compile(r"(?i)(grand |sub)?((totals?|summe|gesamt\w*|totaal|totale)\b.{0,12}|(sums?|average|mean)\W*)")
JUDGED_COLUMNS = 200
# Fewer terms add up to the last row by chance.
LEAST_TERMS = 8


def refuse_totals_row(frame: pd.DataFrame) -> None:
    if len(frame) < 3:
        return
    columns = [cells for _, cells in frame.iloc[:, :JUDGED_COLUMNS].items() if not pd.isna(cells.iloc[-1])]
    numeric = [cells for cells in columns if cells.dtype.kind == "f"]
    labelled = [cells for cells in columns if cells.dtype.kind != "f" and _ends_in_label(cells)]
    summed = [cells for cells in numeric if _ends_in_sum(cells.to_numpy())]
    if labelled or 2 * len(summed) > len(numeric):
        raise DataError(
            f"Row {frame.index[-1]} looks like totals, not a case (see column {(labelled or summed)[0].name!r}). "
            f"Leave it out with --skip-row {frame.index[-1]}, or keep it with --keep-last-row."
        )


def _ends_in_label(cells: pd.Series[Any]) -> bool:
    last = cells.iloc[-1]
    return bool(LABEL.fullmatch(last.strip())) and (cells == last).sum() == 1


def _ends_in_sum(values: Any) -> bool:
    terms = values[:-1]
    with np.errstate(invalid="ignore"):  # infinities of both signs
        total = terms.sum(where=~np.isnan(terms))
    return bool(np.isclose(values[-1], total, rtol=1e-4, atol=0) and np.count_nonzero(terms) >= LEAST_TERMS)
