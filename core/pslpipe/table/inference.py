"""Decides each training column's type from its cells."""

import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.errors import listed
from pslpipe.table import triage
from pslpipe.table.columns import Column, Kind, RowName, distinct, not_a_number, numeric, spread, to_number
from pslpipe.table.frames import Cells
from pslpipe.table.spelling import MISSING_SPELLINGS, YES_NO_SPELLINGS, as_text, cell_key

# Up to so many distinct numbers beside text are taken for codes, as in 1, 2, 3a and 3b.
MOST_CODES = 12
QUANTITY = re.compile(r"[$€£¥]? ?[-+−]?\d*[.,' ]?\d[\d.,' ]*(e[-+]?\d+)?( ?[%$€£¥]| [^\d\s]{1,8}|[kmcµ]?[gml])?|-?inf")
STRAY = re.compile(r"[<>≤≥~]=? ?-?[\d.,]+|#[a-z/0]+[!?]")
PADDED_CODE = re.compile(r"0\d+")


def infer_column(
    name: str,
    cells: Cells,
    row_name: RowName = "row {}".format,
    *,
    kind: Kind | None = None,
    missing: Collection[Any] = (),
    triaged: bool = False,
    remarks: list[str] | None = None,
) -> tuple[Column, FloatArray]:
    """The column, and its values as `Column.read` gives them.

    `kind` is the user's word on its type, and `missing` holds their own markers for a gap. If `triaged`, a column
    that is no predictor raises `Unfit`. What the user should hear is added to `remarks`.
    """
    markers, number = set(map(cell_key, missing)), Column(name).with_markers(missing) if missing else Column(name)
    if kind == "number" or (kind is None and cells.dtype.kind != "b" and numeric(cells) is not None):
        return _checked(number, number.read(cells, row_name), triaged)

    if cells.dtype.kind in "mM" and triaged:
        raise triage.Unfit(triage.DATES)
    codes, values = distinct(cells)
    if triaged:
        triage.check_text(name, codes, values)
    texts = [cell_key(value) for value in values]
    gaps = MISSING_SPELLINGS - {"-"} if "+" in texts else MISSING_SPELLINGS
    keys = [None if text in gaps or text in markers else text for text in texts]
    present = {text for text in keys if text is not None}
    if kind is None and _is_yes_no(present):
        return Column(name, "yes/no", ("no", "yes")), spread(
            [YES_NO_SPELLINGS.get(text or "", np.nan) for text in keys], codes
        )
    # An unordered pandas category holds codes, whatever they look like.
    if kind is None and getattr(cells, "ordered", True) and _is_measurement(keys, codes):
        parsed = [np.nan if text is None else to_number(text) for text in keys]
        if None in parsed:
            raise not_a_number(name, row_name, codes, values, parsed)
        return _checked(number, number.read(spread(parsed, codes)), triaged)
    column = Column(name, "category", _category_names(values, keys, codes))
    if remarks is not None:
        remarks += _remarks(column, {as_text(v) for v, k in zip(values, keys, strict=True) if k}, kind is not None)
    return column, spread([column.spellings.get(text or "", np.nan) for text in keys], codes)


def _remarks(column: Column, written: set[str], declared: bool) -> Iterator[str]:
    name, categories = column.name, column.categories
    if merged := sorted(written - set(categories)):
        yield f"In {name!r}, categories that differ only in case count as one: {listed(map(repr, merged), 5)}."
    if not declared and len(categories) > MOST_CODES and all(own[0].isdigit() for own in categories):
        yield (
            f"{name!r} is read as {len(categories):,} codes, such as {categories[0]!r}. If they are quantities, remove "
            f"any units and declare it with --numeric {name!r} (numeric=)."
        )


def _checked(column: Column, values: FloatArray, triaged: bool) -> tuple[Column, FloatArray]:
    if triaged:
        triage.check_numbers(column.name, values)
    return column, values


def _is_yes_no(present: set[str]) -> bool:
    # A lone letter is no evidence: F may be female.
    words = present - {"0", "1", "0.0", "1.0"}
    return present <= YES_NO_SPELLINGS.keys() and (
        any(len(word) > 1 for word in words) or words in ({"y", "n"}, {"t", "f"})
    )


def _is_measurement(keys: list[str | None], codes: IntArray) -> bool:
    """Whether the cells are meant as numbers, though some may not be readable as such."""
    numbers = [i for i, text in enumerate(keys) if text and QUANTITY.fullmatch(text)]
    others = [i for i, text in enumerate(keys) if text and not QUANTITY.fullmatch(text)] if numbers else []
    if not numbers:
        return False
    alike = len(numbers) <= MOST_CODES or len({len(keys[i] or "") for i in numbers}) == 1
    if alike and any(PADDED_CODE.fullmatch(keys[i] or "") for i in numbers):
        return False  # nobody writes a quantity as 007
    if triage.DATE.fullmatch(keys[numbers[0]] or ""):
        return False
    rows = np.bincount(codes[codes >= 0], minlength=len(keys))
    if len(numbers) > MOST_CODES:
        return len(numbers) > len(others) or bool(rows[numbers].sum() > rows[others].sum())
    if any(to_number(keys[i]) is None for i in numbers):
        return False  # a few values such as "36 months" or "5 mg" are categories
    strays = [i for i in others if STRAY.fullmatch(keys[i] or "")]
    return len(strays) == len(others) or bool(rows[numbers].sum() > 19 * rows[others].sum())


def _category_names(values: list[Any], keys: list[str | None], codes: IntArray) -> tuple[str, ...]:
    """Each category under its most frequent spelling, in alphabetical order."""
    order: Collection[int] = range(len(values))
    if len(set(keys)) < len(keys):
        order = np.argsort(np.bincount(codes[codes >= 0], minlength=len(values)), kind="stable").tolist()
    names = {text: as_text(values[i]) for i in order if (text := keys[i]) is not None}
    return tuple(names[text] for text in sorted(names))
