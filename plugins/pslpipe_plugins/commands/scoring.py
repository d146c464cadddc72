"""A card's answers for the rows of a file, as columns of CSV."""

import functools
from collections.abc import Sequence

import attrs
import numpy as np
import pandas as pd

from pslpipe import Card, IntArray, ReadOptions, limits, load
from pslpipe.card import ScoringTable, Stopping, names_where
from pslpipe.table import Table
from pslpipe_plugins.commands.table_output import Columns, Repeated, beside_inputs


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


class Scoring:
    """The results for a file's rows, chunk by chunk. With `stopping`, each row stops at the stage that settles it."""

    def __init__(self, card: Card, stage: int, level: float, stopping: Stopping | None, stop_at_interval: bool) -> None:
        self._card, self._stage, self._level = card, stage, level
        self._stopping, self._interval_level = stopping, level if stop_at_interval else None
        self._results_of = functools.cache(lambda stage: ScoringTable.of(card, stage).results)
        self._at_threshold = None if card.threshold is None else Stopping(card, last=stage)

    def __call__(self, frame: pd.DataFrame, answers: IntArray) -> Columns:
        """Rows with the same totals and no gaps have the same results, which are worked out for one of them."""
        card = self._card
        if self._stopping:
            return self._decided(self._stopping, frame, answers)
        has_gap = (answers == np.array([q.not_known for q in card.questions[: self._stage]], np.uint16)[:, None]).any(
            axis=0
        )
        key = np.where(has_gap, np.arange(1, len(frame) + 1), 0)
        for totals in card.totals_of(answers):
            key = pd.factorize(key * (2 * limits.TOTAL_RANGE + 1) + totals)[0]
        if any(question.either for question in card.questions):  # whose answer may hide a gap
            key = np.arange(len(frame))
        example = np.empty(key.max(initial=-1) + 1, np.intp)
        example[key] = np.arange(len(key))
        columns = self._figures(frame.iloc[example], answers[:, example])
        if self._at_threshold:
            columns["depends_on"] = names_where(self._at_threshold.depends_on(answers[:, example]), len(example))
        return {name: Repeated(values, key) for name, values in columns.items()}

    def _figures(self, frame: pd.DataFrame, answers: IntArray) -> Columns:
        card = self._card
        probabilities, totals = card.probabilities_of(answers), card.shown_totals(card.totals_of(answers))
        prediction = card.classes_[probabilities.argmax(axis=1)]
        if card.multiclass:
            columns = {
                f"probability_{label}": values for label, values in zip(card.classes_, probabilities.T, strict=True)
            }
            columns |= {"prediction": prediction}
            columns |= {f"points_{label}": values for label, values in zip(card.classes_, totals, strict=True)}
        else:
            (lower, upper), risk = card.interval_of(answers, self._level).T, card.risks_of(answers)[:, 0]
            columns = {
                "probability": risk,
                "lower": lower,
                "upper": upper,
                "prediction": prediction,
                "points": totals[0],
            }
        for name, by_total in self._results_of(len(answers)).items():
            values = list(by_total.values())
            columns[name] = np.array(values, object if isinstance(values[0], str) else None)[
                np.searchsorted(list(by_total), totals[0])
            ]
        unknown = names_where(card.unknown(frame, len(answers)), len(frame))
        return columns | {"stage": np.full(len(frame), len(answers)), "unknown": unknown}

    def _decided(self, stopping: Stopping, frame: pd.DataFrame, answers: IntArray) -> Columns:
        """The results at the stage where each row stops, with the decision as the prediction, and the cost."""
        decided = stopping.decide(answers, self._interval_level)
        stages, columns = decided["stage"].to_numpy(), self._figures(frame, answers[:0])
        for stage in np.unique(stages).tolist():
            rows = stages == stage
            for name, cells in self._figures(frame[rows], answers[:stage, rows]).items():
                columns[name][rows] = cells
        if self._card.risk_groups:  # a row that stopped early has none yet
            columns["group"] = np.where(stages == stopping.last, columns["group"], "")
        renamed = decided.rename(columns={"decision": "prediction"})
        return columns | {name: renamed[name].to_numpy() for name in ("prediction", "depends_on", "cost")}


def with_kept(frame: pd.DataFrame, keep: Sequence[str], scored: Columns) -> Columns:
    table = Table(frame)
    kept = {table.names[position]: table.cells(position) for position in map(table.find, keep)}
    return beside_inputs(kept, scored) | scored
