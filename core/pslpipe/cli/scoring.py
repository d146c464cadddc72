"""A card's answers for the rows of a file, as columns of CSV."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TextIO

import attrs
import numpy as np
import pandas as pd

from pslpipe.arrays import BoolArray
from pslpipe.card.model import Card, load
from pslpipe.card.stopping import Stopping
from pslpipe.errors import SettingError
from pslpipe.table.columns import distinct
from pslpipe.table.frames import Table
from pslpipe.table.reading import ReadOptions

# What a spreadsheet would run as a formula. A plain number is no formula.
FORMULA = re.compile(r"\s*(?![-+]?[\d.,]*([eE][-+]?\d+)?$)[-+=@]|[\t\r]")
NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
Columns = dict[str, Any]


def card_for(path: str, reading: ReadOptions) -> Card:
    """A saved card that also takes this file's own markers for gaps."""
    card = load(path)
    return attrs.evolve(card, columns=tuple(column.with_markers(reading.missing) for column in card.columns))


def reading_for(card: Card, reading: ReadOptions, stage: int | None = -1) -> ReadOptions:
    """The card's own column types decide how a cell is read."""
    needed = {rule.column for rule in card.rules[: card.stage_number(stage)]}
    numbers = [name for name in needed if card.column_named[name].kind == "number"]
    return attrs.evolve(reading, expected=card.inputs, numbers=numbers, text=needed - set(numbers))


def scored_rows(card: Card, frame: pd.DataFrame, stage: int | None, level: float) -> Columns:
    answers = card.answers(frame, stage)
    probabilities, totals = card.probabilities_of(answers), card.totals_of(answers)
    prediction = card.classes_[probabilities.argmax(axis=1)]
    if card.multiclass:
        columns = {f"probability_{label}": own for label, own in zip(card.classes_, probabilities.T, strict=True)}
        columns |= {"prediction": prediction} | {
            f"points_{label}": own for label, own in zip(card.classes_, totals, strict=True)
        }
    else:
        lower, upper = card.interval_of(answers, level).T
        risk = probabilities[:, card.outcome.event_position]
        columns = {"probability": risk, "lower": lower, "upper": upper, "prediction": prediction, "points": totals[0]}
    return columns | {
        "stage": np.full(len(frame), len(answers)),
        "unknown": names_where(card.unknown(frame, stage), len(frame)),
    }


def decided_rows(stopping: Stopping, frame: pd.DataFrame, level: float, stop_at_interval: bool) -> Columns:
    """Each row at the stage where it stops, with the decision as its prediction, and the cost."""
    card = stopping.card
    decided = stopping.decide(card.answers(frame, stopping.last), level if stop_at_interval else None)
    stages, columns = decided["stage"].to_numpy(), scored_rows(card, frame, 0, level)
    for stage in np.unique(stages).tolist():
        for name, cells in scored_rows(card, frame[stages == stage], stage, level).items():
            columns[name][stages == stage] = cells
    return columns | {"prediction": decided["decision"].to_numpy(), "cost": decided["cost"].to_numpy()}


def names_where(flags: Mapping[str, BoolArray], n_rows: int) -> Any:
    """For each row, the names whose flag is set."""
    names = np.full(n_rows, "", dtype=object)
    for name, rows in flags.items():
        names[rows] += np.where(names[rows] == "", name, f"; {name}")
    return names


def with_kept(frame: pd.DataFrame, keep: Sequence[str], scored: Columns) -> Columns:
    table = Table(frame)
    kept = {table.names[position]: table.cells(position) for position in map(table.find, keep)}
    for name in kept.keys() & scored.keys():
        raise SettingError(
            f"Cannot keep {name!r}: the output has a column of that name. Give it another with --rename."
        )
    return kept | scored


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
