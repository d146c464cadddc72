"""Decides each training column's type from its cells."""

import functools
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
import pandas as pd

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.errors import DataError, SettingError, listed
from pslpipe.table.captions import Entry
from pslpipe.table.columns import Column, Kind, RowName, distinct, not_a_number, numeric, spread, to_number
from pslpipe.table.frames import Cells
from pslpipe.table.spelling import MISSING_SPELLINGS, YES_NO_SPELLINGS, as_text, cell_key, written_number

# Up to so many distinct numbers beside text are taken for codes, as in 1, 2, 3a and 3b.
MOST_CODES = 12
QUANTITY = re.compile(r"[$€£¥]? ?[-+−]?\d*[.,' ]?\d[\d.,' ]*(e[-+]?\d+)?( ?[%$€£¥]| [^\d\s]{1,8}|[kmcµ]?[gml])?|-?inf")
DOTTED_DATE = re.compile(r"\d+\. ?\d+\. ?\d+")
STRAY = re.compile(r"[<>≤≥~]=? ?-?[\d.,]+|#[a-z/0]+[!?]")
PADDED_CODE = re.compile(r"0\d+")
ABBREVIATION = re.compile(r"[A-Z]{2,5}|[A-Z][a-z]?")
GENOTYPE = re.compile(r"(([a-z])/?\2+[ /]?)+")
LONGEST_CODE = 3
# The chi-square, for each further spelling, at which a short code's spellings are told apart by their outcomes.
OUTCOMES_DIFFER = 15.0


class Typed(NamedTuple):
    """A column, its values as `Column.read` gives them, and what the user should hear of it."""

    column: Column
    values: FloatArray
    remarks: tuple[str, ...] = ()


def infer_column(
    name: str,
    cells: Cells,
    row_name: RowName = "row {}".format,
    *,
    kind: Kind | None = None,
    missing: Collection[Any] = (),
    labels: IntArray | None = None,
    order: Sequence[Any] | None = None,
) -> Typed:
    """`kind` is the user's word on the type, `missing` holds their markers for a gap, and `labels` the rows' classes.

    `order` lists the column's categories from low to high, as an ordered pandas category does.
    """
    number = Column(name).with_markers(missing) if missing else Column(name)
    if order is not None:
        return _as_ordered(number, cells, row_name, order)
    if kind == "number" or (kind is None and cells.dtype.kind != "b" and numeric(cells) is not None):
        return _as_number(number, number.read(cells, row_name), declared=kind is not None)

    codes, values = distinct(cells, name)
    texts = [as_text(value) for value in values]
    keys = _keys(texts, number, has_blanks=bool(codes.min(initial=0) < 0))
    if kind is None and _is_yes_no(set(filter(None, keys)) - {"na"}):
        column = attrs.evolve(number, kind="yes/no", categories=("no", "yes"))
        return Typed(column, spread([YES_NO_SPELLINGS.get(key, np.nan) for key in keys], codes))
    # An unordered pandas category holds codes, whatever they look like.
    if kind is None and getattr(cells, "ordered", True) and _is_measurement(keys, codes):
        parsed = [to_number(key) for key in keys]
        if None in parsed:
            raise not_a_number(name, row_name, codes, values, parsed)
        return _as_number(number, number.read(spread(parsed, codes)), declared=False)
    if isinstance(cells, pd.Categorical) and cells.ordered:
        return _as_ordered(number, cells, row_name, cells.categories.tolist())

    if _case_matters(texts, keys, codes, labels):
        keys = [text if key else key for text, key in zip(texts, keys, strict=True)]
    column = Column(name, "category", _category_names(texts, keys, codes))
    written = {text for text, key in zip(texts, keys, strict=True) if key}
    remarks = tuple(_remarks(column, written, declared=kind is not None))
    return Typed(column, spread([column.spellings.get(key, np.nan) for key in keys], codes), remarks)


def by_codebook(infer: functools.partial[Typed], entry: Entry) -> Typed:
    """`infer_column`, with what a codebook says. Numbers that all have names are codes, unless the user says otherwise."""
    caption, declared = entry.caption, infer.keywords
    infer = functools.partial(infer, missing=[*declared["missing"], *entry.missing])
    typed = infer()
    if caption.values and declared["kind"] != "number" and declared["order"] is None and typed.column.kind != "yes/no":
        found = typed.column.categories or np.unique(typed.values[~np.isnan(typed.values)])[: len(caption.values) + 1]
        if all(map(caption.name_of, found)):
            order = [code for code, _ in caption.values] if entry.ordered else None
            typed = infer(kind="category", order=order)._replace(remarks=())
    return typed._replace(column=attrs.evolve(typed.column, caption=caption))


def _as_number(column: Column, values: FloatArray, declared: bool) -> Typed:
    """The column typed as a number, or as yes/no if it holds only 0 and 1."""
    if not declared and all(value in (0, 1) or value != value for value in values[:8].tolist()):
        n_no, n_yes = np.count_nonzero(values == 0), np.count_nonzero(values == 1)
        if n_no and n_yes and (n_no + n_yes == len(values) or n_no + n_yes + np.isnan(values).sum() == len(values)):
            column = attrs.evolve(column, kind="yes/no", categories=("no", "yes"))
    return Typed(column, values)


def _as_ordered(marked: Column, cells: Cells, row_name: RowName, order: Sequence[Any]) -> Typed:
    names = [
        name
        for name, key in zip(map(as_text, order), _keys(list(map(as_text, order)), marked, False), strict=True)
        if key
    ]
    if len(set(names)) < len(names):
        raise SettingError(f"The order of {marked.name!r} names a category twice.")
    column = Column(marked.name, "category", tuple(names), ordered=True)
    codes, values = distinct(cells, column.name)
    for code, (value, key) in enumerate(zip(values, _keys(list(map(as_text, values)), marked, False), strict=True)):
        if key and np.isnan(column.position_of(value)):
            row = row_name(int(np.argmax(codes == code)))
            raise DataError(f"In {row}, {column.name!r} has {value!r}, which is not in its order: {listed(names)}.")
    return Typed(column, spread(list(map(column.position_of, values)), codes))


def _keys(texts: list[str], marked: Column, has_blanks: bool) -> list[str]:
    """Each text without its case, or the empty string if it stands for a gap."""
    gaps = set(MISSING_SPELLINGS)
    if "+" in texts:
        gaps.remove("-")
    if _na_is_a_category(texts, has_blanks or "" in texts):
        gaps.remove("na")
    gaps.update(marked.missing_text)
    keys = ["" if key in gaps else key for key in map(str.lower, texts)]
    if marked.missing_values:
        return ["" if written_number(key) in marked.missing_values else key for key in keys]
    return keys


def _na_is_a_category(texts: list[str], has_blanks: bool) -> bool:
    """NA is North America beside EU and APAC, and in any column of words that writes its gaps as blanks."""
    if "NA" not in texts and "Na" not in texts:
        return False
    others = [text for text in texts if cell_key(text) not in MISSING_SPELLINGS]
    if not others or any(written_number(text.lower()) is not None for text in others):
        return False
    is_like_others = all(map(ABBREVIATION.fullmatch, others)) and ("Na" in texts or min(map(len, others)) > 1)
    return has_blanks or is_like_others


def _case_matters(texts: list[str], keys: list[str], codes: IntArray, labels: IntArray | None) -> bool:
    """Whether case tells categories apart: in genotypes and ratings, and in short codes whose outcomes differ by it."""
    positions = defaultdict(list)
    for position, key in enumerate(keys):
        positions[key].append(position)
    for key, same_key in positions.items():
        if key and len({texts[position] for position in same_key}) > 1:
            if GENOTYPE.fullmatch(key):
                return True
            if labels is not None and len(key) <= LONGEST_CODE and _outcomes_differ(same_key, codes, labels):
                return True
    return False


def _outcomes_differ(positions: list[int], codes: IntArray, labels: IntArray) -> bool:
    counts = np.array([np.bincount(labels[codes == position], minlength=labels.max() + 1) for position in positions])
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    chi_square = np.sum((counts - expected) ** 2 / np.maximum(expected, 1))
    return bool(chi_square > OUTCOMES_DIFFER * (len(positions) - 1))


def _remarks(column: Column, written: set[str], declared: bool) -> Iterator[str]:
    name, categories = column.name, column.categories
    if merged := sorted(written - set(categories)):
        yield f"In {name!r}, categories that differ only in case count as one: {listed(map(repr, merged), 5)}."
    if column.case_matters:
        yield f"In {name!r}, case tells the categories apart: {listed(map(repr, categories), 5)}."
    if "na" in column.spellings:
        yield f"In {name!r}, 'NA' is a category. If it means a gap, say --missing '{name}=NA' (missing_values=)."
    if not declared and len(categories) > MOST_CODES and all(category[0].isdigit() for category in categories):
        yield (
            f"{name!r} is read as {len(categories):,} codes, such as {categories[0]!r}. If they are quantities, remove "
            f"any units and declare it with --numeric {name!r} (numeric=)."
        )


def _is_yes_no(present: set[str]) -> bool:
    # A lone letter is no evidence: F may be female.
    words = present - {"0", "1", "0.0", "1.0"}
    return present <= YES_NO_SPELLINGS.keys() and (
        any(len(word) > 1 for word in words) or words in ({"y", "n"}, {"t", "f"})
    )


def _is_measurement(keys: list[str], codes: IntArray) -> bool:
    """Whether the cells are meant as numbers, though some may not be readable as such."""
    numbers = [i for i, key in enumerate(keys) if QUANTITY.fullmatch(key)]
    if not numbers or DOTTED_DATE.fullmatch(keys[numbers[0]]):
        return False
    others = [i for i, key in enumerate(keys) if key and key != "na" and not QUANTITY.fullmatch(key)]
    alike = len(numbers) <= MOST_CODES or len({len(keys[i]) for i in numbers}) == 1
    if alike and any(PADDED_CODE.fullmatch(keys[i]) for i in numbers):
        return False  # nobody writes a quantity as 007
    rows = np.bincount(codes[codes >= 0], minlength=len(keys))
    if len(numbers) > MOST_CODES:
        return len(numbers) > len(others) or bool(rows[numbers].sum() > rows[others].sum())
    if any(to_number(keys[i]) is None for i in numbers):
        return False  # a few values such as "36 months" or "5 mg" are categories
    strays = [i for i in others if STRAY.fullmatch(keys[i])]
    return len(strays) == len(others) or bool(rows[numbers].sum() > 19 * rows[others].sum())


def _category_names(texts: list[str], keys: list[str], codes: IntArray) -> tuple[str, ...]:
    """Each category under its most frequent spelling, in alphabetical order."""
    order: Collection[int] = range(len(texts))
    if len(set(keys)) < len(keys):
        order = np.argsort(np.bincount(codes[codes >= 0], minlength=len(texts)), kind="stable").tolist()
    names = {keys[i]: texts[i] for i in order if keys[i]}
    return tuple(names[key] for key in sorted(names))
