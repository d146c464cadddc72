"""Columns as CSV in which users' text stays text."""

import re
from typing import Any, TextIO

import numpy as np

from pslpipe.table.columns import distinct

# What a spreadsheet would run as a formula. A plain number is no formula.
FORMULA = re.compile(r"\s*(?![-+]?[\d.,]*([eE][-+]?\d+)?$)[-+=@]|[\t\r]")
NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
Columns = dict[str, Any]


def write_csv(columns: Columns, stream: TextIO, header: bool = True) -> None:
    """Text stays text in a spreadsheet. Each distinct value is formatted once, and a card gives few of them."""
    if header:
        stream.write(",".join(map(_cell, columns)) + "\n")
    texts = []
    for cells in columns.values():
        codes, values = distinct(cells)
        texts.append(np.array([*map(_cell, values), ""], dtype=object)[codes].tolist())
    stream.writelines(",".join(row) + "\n" for row in zip(*texts, strict=True))


def _cell(value: object) -> str:
    if not isinstance(value, str):
        return str(value).removesuffix(".0")
    text = f"'{value}" if FORMULA.match(value) else value
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text
