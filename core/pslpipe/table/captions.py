"""What columns and their coded values are called on a card, from a user's labels or a file's own."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import attrs
import pandas as pd

from pslpipe.errors import SettingError, no_such
from pslpipe.table.spelling import as_text, cell_key, names_by_spelling, number_or_key

FIELDS = ("label", "unit", "values", "missing", "ordered", "reason_code", "reason")
# A semicolon or a comma parts two values only if a code and its equals sign follow.
BETWEEN_VALUES = re.compile(r"\||[;,](?=\s*[-\w.]+\s*=)")


@attrs.frozen
class Caption:
    """A column's name in words, its unit, and each coded value with its name. Any of them may be empty.

    `reason` and `reason_code` are for a case that the column counts against.
    """

    label: str = ""
    unit: str = ""
    values: tuple[tuple[str, str], ...] = ()
    reason_code: str = ""
    reason: str = ""

    def updated_by(self, other: Self) -> Self:
        """This caption, with those fields replaced that the other fills in."""
        return attrs.evolve(
            self, **{name: value for name, value in attrs.asdict(other, recurse=False).items() if value}
        )

    def name_of(self, value: object) -> str | None:
        """The name of a coded value, however its code is written."""
        names = [name for code, name in self.values if code == as_text(value)]
        return next(
            iter(names or [name for code, name in self.values if number_or_key(code) == number_or_key(value)]), None
        )

    def code_of(self, name: object) -> str | None:
        return next(
            (code for code, known in self.values if name is not None and cell_key(known) == cell_key(name)), None
        )


class Entry(NamedTuple):
    """What a codebook says of one column: also its codes for a gap, and whether its values run from low to high."""

    caption: Caption = Caption()
    missing: tuple[str, ...] = ()
    ordered: bool = False


class Codebook(dict[str, dict[str, Any]]):
    """The `FIELDS` of each column, as a reader puts them into a frame's `attrs`."""

    def __deepcopy__(self, _: object) -> Self:
        return self  # pandas copies `attrs` for each column that it hands out


def read_codebook(names: Sequence[str], *sources: Any) -> dict[str, Entry]:
    """The entries for those of the columns that a source describes. A later source's fields replace an earlier one's.

    A source is None, a file, a frame with a row for each `column`, or a mapping from columns to labels or to fields.
    """
    described = [pair for source in sources for pair in as_mapping(source).items()]
    own_name = names_by_spelling(names) if described else {}
    merged: dict[str, dict[str, Any]] = {}
    for written, fields in described:
        if name := own_name.get(written) or own_name.get(cell_key(written)):
            merged.setdefault(name, {}).update(fields)
    return {name: _entry(name, **fields) for name, fields in merged.items()}


def as_mapping(source: Any) -> dict[str, dict[str, Any]]:
    """One source, with only the fields that are filled in."""
    if source is None:
        return {}
    if isinstance(source, str | os.PathLike):
        from pslpipe.table.reading import ReadOptions, read_table  # only here: a card reads no files of labels

        options = ReadOptions(expected=["column", *FIELDS], numbers=[], keep_last_row=True)
        source = read_table(source, options)
    if isinstance(source, pd.DataFrame):
        source = _by_column(source.rename(columns=lambda name: cell_key(name).replace(" ", "_")))
    if not isinstance(source, Mapping):
        raise SettingError(f"labels must be a file, a frame or a mapping by column, not {source!r}.")
    return {str(name): _filled(fields) for name, fields in source.items()}


def _by_column(table: pd.DataFrame) -> dict[str, Any]:
    fields = [name for name in FIELDS if name in table]
    if "column" not in table or not fields:
        raise SettingError("A table of labels needs a header such as column,label,unit,values.")
    names = table["column"].map(as_text)
    if (repeated := names.duplicated()).any():
        raise SettingError(f"The labels name the column {names[repeated].iloc[0]!r} more than once.")
    return dict(zip(names, table[fields].to_dict("records"), strict=True))


def _filled(fields: Any) -> dict[str, Any]:
    fields = fields if isinstance(fields, Mapping) else {"label": fields}
    for name in fields:
        if name not in FIELDS:
            raise SettingError(no_such("field of a label called", name, FIELDS))
    return {name: value for name, value in fields.items() if not _is_blank(value)}


def _is_blank(value: Any) -> bool:
    return pd.api.types.is_scalar(value) and (pd.isna(value) or as_text(value) == "")


def _entry(column: str, values: Any = (), missing: Any = (), ordered: Any = False, **words: Any) -> Entry:
    if isinstance(values, str):
        values = [part.split("=", 1) for part in BETWEEN_VALUES.split(values) if part.strip()]
        if any(len(pair) != 2 for pair in values):
            raise SettingError(f"Write the values of {column!r} as 1=none|2=some.")
    named = tuple((as_text(code), as_text(name)) for code, name in dict(values).items())
    if pd.api.types.is_scalar(missing):
        missing = as_text(missing).split("|")
    is_ordered = cell_key(ordered) in ("true", "yes", "1")
    return Entry(
        Caption(values=named, **{field: as_text(text) for field, text in words.items()}),
        tuple(map(as_text, missing)),
        is_ordered,
    )
