"""A card's answers for the rows of a file, as columns of CSV."""

from collections.abc import Iterator, Sequence

import attrs
import numpy as np
import pandas as pd

from pslpipe import Card, IntArray, ReadOptions, load
from pslpipe.card import ScoringTable, Stopping, names_where
from pslpipe.table import Table
from pslpipe_plugins.commands.table_output import Columns, beside_inputs
from pslpipe_plugins.layout.words import percent, printable

# An answer is pointed out if its share has risen by this much since training.
ODD_BAND, ODD_NOT_KNOWN = 0.45, 0.1
LEAST_ROWS = 30


def card_for(path: str, reading: ReadOptions) -> Card:
    """A saved card that also takes this file's own markers for gaps."""
    card = load(path)
    markers = attrs.evolve(reading, outcomes=[card.outcome.name]).markers_by_column(card.inputs)
    questions = tuple(
        question.with_sources(lambda column: column.with_markers(markers.get(column.name, ())))
        for question in card.questions
    )
    return attrs.evolve(card, questions=questions)


def reading_for(card: Card, reading: ReadOptions, stage: int | None = -1) -> ReadOptions:
    """The card's own column types decide how a cell is read."""
    needed = {column.name for column in card.columns_by_stage[card.stage_number(stage)]}
    numbers = [name for name in needed if card.column_named[name].kind == "number"]
    markers = {name: card.column_named[name].missing_text for name in numbers}
    return attrs.evolve(reading, expected=card.inputs, numbers=numbers, text=needed - set(numbers), missing_in=markers)


def scored_rows(card: Card, frame: pd.DataFrame, stage: int | None, level: float) -> Columns:
    """All rows at one stage. The prediction follows the card's threshold, if it has one."""
    answers = card.answers(frame, stage)
    columns = _figures(card, frame, answers, level)
    if card.threshold is None:
        return columns
    return columns | {"depends_on": names_where(Stopping(card, last=stage).depends_on(answers), len(frame))}


def _figures(card: Card, frame: pd.DataFrame, answers: IntArray, level: float) -> Columns:
    probabilities, totals = card.probabilities_of(answers), card.shown_totals(card.totals_of(answers))
    prediction = card.classes_[probabilities.argmax(axis=1)]
    if card.multiclass:
        columns = {f"probability_{label}": values for label, values in zip(card.classes_, probabilities.T, strict=True)}
        columns |= {"prediction": prediction} | {
            f"points_{label}": values for label, values in zip(card.classes_, totals, strict=True)
        }
    else:
        lower, upper = card.interval_of(answers, level).T
        risk = card.risks_of(answers)[:, 0]
        columns = {"probability": risk, "lower": lower, "upper": upper, "prediction": prediction, "points": totals[0]}
    for name, by_total in ScoringTable.of(card, len(answers)).results.items():
        values = list(by_total.values())
        columns[name] = np.array(values, object if isinstance(values[0], str) else None)[
            np.searchsorted(list(by_total), totals[0])
        ]
    return columns | {
        "stage": np.full(len(frame), len(answers)),
        "unknown": names_where(card.unknown(frame, len(answers)), len(frame)),
    }


def decided_rows(card: Card, stopping: Stopping, frame: pd.DataFrame, level: float, stop_at_interval: bool) -> Columns:
    """Each row at the stage where it stops, with the decision as its prediction, and the cost."""
    answers = card.answers(frame, stopping.last)
    decided = stopping.decide(answers, level if stop_at_interval else None)
    stages, columns = decided["stage"].to_numpy(), _figures(card, frame, answers[:0], level)
    for stage in np.unique(stages).tolist():
        rows = stages == stage
        for name, cells in _figures(card, frame[rows], answers[:stage, rows], level).items():
            columns[name][rows] = cells
    if card.risk_groups:  # a row that stopped early has none yet
        columns["group"] = np.where(stages == stopping.last, columns["group"], "")
    renamed = decided.rename(columns={"decision": "prediction"})
    return columns | {name: renamed[name].to_numpy() for name in ("prediction", "depends_on", "cost")}


def with_kept(frame: pd.DataFrame, keep: Sequence[str], scored: Columns) -> Columns:
    table = Table(frame)
    kept = {table.names[position]: table.cells(position) for position in map(table.find, keep)}
    return beside_inputs(kept, scored) | scored


def oddities(card: Card, answer_counts: Sequence[IntArray]) -> Iterator[str]:
    """Questions that a file answers so unlike the training table that a unit or a spelling has probably changed."""
    for question, new, trained in zip(card.questions, answer_counts, card.answer_counts, strict=False):
        if new.sum() >= LEAST_ROWS:
            now, before = new / new.sum(), np.array(trained) / sum(trained)
            texts = [*map(str, question.bands), "not known"]
            for answer in np.flatnonzero(now - before > [ODD_BAND] * len(question.bands) + [ODD_NOT_KNOWN])[-1:]:
                yield printable(
                    f"{question.column!r} is {texts[answer]} in {percent(now[answer])} of these rows, against "
                    f"{percent(before[answer])} in training. Check the column's unit and spelling."
                )
