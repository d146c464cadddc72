"""`Card`: all that is left of a fit, and all that prediction, saving, exporters and reports see."""

import html
import os
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import attrs
import numpy as np
import pandas as pd

from pslpipe import card_text
from pslpipe.arrays import BoolArray, FloatArray, IntArray
from pslpipe.card import storage
from pslpipe.card.reasons import reasons
from pslpipe.card.risks import RiskTable
from pslpipe.card.rules import UNKNOWN, Condition, Rule
from pslpipe.card.stopping import Stopping, threshold_of
from pslpipe.errors import CardError, SettingError
from pslpipe.plugin.options import with_options
from pslpipe.plugin.registry import registry
from pslpipe.table.columns import Column, Layout
from pslpipe.table.frames import Table, by_partition
from pslpipe.table.outcome import Outcome
from pslpipe.threads import in_threads, thread_count

BLOCK_ROWS = 65536


@attrs.frozen
class Prior:
    """For a card from positive-unlabelled data: the share of true events among all rows."""

    share: float
    estimated: bool


@attrs.frozen(repr=False)
class Card:
    """A probabilistic scoring list, as frozen plain data.

    `stages[s][k]` is the table after `s` rules for column `k` of the points; a two-class card has one such column.
    `columns` are those that the rules read, and `inputs` the names of all training columns, in order. `pipeline` records
    the settings and versions that made the card. `answer_counts` holds each rule's training weight at no, yes and not known.
    If the card has a `prior`, its tables count the labelled rows as events. With survey weights or repeated people, the
    tables keep the classes' shares in the population, and `effective_rows` gives the rows that each class is worth.
    """

    outcome: Outcome
    inputs: tuple[str, ...]
    named_inputs: bool
    columns: tuple[Column, ...]
    rules: tuple[Rule, ...]
    stages: tuple[tuple[RiskTable, ...], ...]
    default_stage: int
    stage_losses: tuple[float, ...]
    answer_counts: tuple[tuple[float, float, float], ...]
    prior: Prior | None = None
    effective_rows: tuple[float, ...] | None = None
    pipeline: dict[str, Any] = attrs.field(factory=dict, eq=False)

    # The estimator's names, so that a loaded card stands in for it.
    rules_ = property(lambda self: list(self.rules))
    best_stage_ = property(lambda self: self.default_stage)
    stage_losses_ = property(lambda self: np.array(self.stage_losses))

    @cached_property
    def classes_(self) -> np.ndarray[Any, Any]:
        return np.array(self.outcome.classes)

    @cached_property
    def column_named(self) -> Mapping[str, Column]:
        return {column.name: column for column in self.columns}

    @cached_property
    def _points(self) -> list[list[list[int]]]:
        """At `[rule][column of points][answer]`."""
        return [rule.by_answer.tolist() for rule in self.rules]

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self.inputs, self.named_inputs)

    @cached_property
    def _conditions(self) -> list[tuple[Condition, Column]]:
        return [(rule.condition, self.column_named[rule.column]) for rule in self.rules]

    @cached_property
    def _needed(self) -> list[list[Column]]:
        """The columns that are read up to each stage."""
        columns = [column for _, column in self._conditions]
        return [list({own.name: own for own in columns[:stage]}.values()) for stage in range(len(self.stages))]

    @property
    def multiclass(self) -> bool:
        return self.outcome.event is None

    @property
    def label_frequency(self) -> float:
        """The share of the true events that were labelled as such in training."""
        table = self.stages[0][0]
        return (
            min(table.events[0] / (table.events[0] + table.non_events[0]) / self.prior.share, 1) if self.prior else 1.0
        )

    @cached_property
    def stage_costs(self) -> list[float]:
        """What the columns that are read up to each stage cost."""
        return [float(sum(column.cost for column in columns)) for columns in self._needed]

    def require_two_classes(self, feature: str) -> None:
        if self.multiclass:
            raise CardError(
                f"{feature} needs a two-class card, and this one has {len(self.outcome.classes)} classes. "
                "Fit one class against the rest with --positive (positive=)."
            )

    def stage_number(self, stage: int | None = None) -> int:
        """None is the default stage, and a negative number counts from the last."""
        if stage is None:
            return self.default_stage
        if not isinstance(stage, int | np.integer) or not -len(self.stages) <= stage < len(self.stages):
            raise SettingError(f"There is no stage {stage!r}: this card has stages 0 to {len(self.rules)}.")
        return int(stage) % len(self.stages)

    def read(self, X: Any, stage: int | None = None) -> dict[str, FloatArray]:
        """The values of the columns that the stage needs. The others may be absent."""
        return self._layout.read(Table(X), self._needed[self.stage_number(stage)])

    def answers(self, X: Any, stage: int | None = None) -> IntArray:
        """0 (no), 1 (yes) or 2 (not known) at `[rule, row]`, for the rules up to the stage."""
        return np.asarray(self._in_blocks(X, stage, lambda answers: answers, axis=1))

    def _in_blocks(self, X: Any, stage: int | None, result_of: Callable[[IntArray], Any], axis: int) -> Any:
        """Something of the answers, for a block of rows at a time, so that threads can share the work in little memory."""
        table, last = Table(X), self.stage_number(stage)
        n_rows, conditions = table.n_rows, self._conditions[:last]
        if n_rows == 1:  # where arrays would cost far more than the work
            case = self._layout.read_first(table, self._needed[last])
            given = [condition.answers(case[column.name], column) for condition, column in conditions]
            return result_of(np.array(given, np.uint8).reshape(last, 1))
        values = self._layout.read(table, self._needed[last])

        def of_block(start: int) -> Any:
            block = {name: np.asarray(own[start : start + BLOCK_ROWS], dtype=float) for name, own in values.items()}
            answers = np.empty((last, min(BLOCK_ROWS, n_rows - start)), np.uint8)
            for i, (condition, column) in enumerate(conditions):
                answers[i] = condition.answers(block[column.name], column)
            return result_of(answers)

        results = in_threads(of_block, range(0, max(n_rows, 1), BLOCK_ROWS), thread_count(n_rows * last, None))
        return results[0] if len(results) == 1 else np.concatenate(results, axis=axis)

    def totals_of(self, answers: IntArray) -> IntArray:
        """The totals at `[column of points, row]`."""
        if answers.shape[1] == 1:  # where the loop's own overhead is all that counts
            asked = list(zip(self._points, answers[:, 0].tolist(), strict=False))
            return np.array(
                [[sum([own[k][given] for own, given in asked])] for k in range(len(self.stages[0]))], np.int32
            )
        totals = np.zeros((len(self.stages[0]), answers.shape[1]), np.int32)
        for rule, given in zip(self.rules, answers, strict=False):
            for own, points in zip(totals, rule.by_answer, strict=True):
                own += points.take(given)
        return totals

    def risks_of(self, answers: IntArray) -> FloatArray:
        """At `[row, column of points]`: the risk of the event, or each class's probability."""
        tables = self.stages[len(answers)]
        risks = [table.risk_at(totals) for table, totals in zip(tables, self.totals_of(answers), strict=True)]
        if not self.multiclass:
            return risks[0][:, None]
        shares = np.maximum(np.column_stack(risks), np.finfo(float).tiny)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def probabilities_of(self, answers: IntArray) -> FloatArray:
        risks = self.risks_of(answers)
        if self.multiclass:
            return risks
        return np.concatenate([1 - risks, risks] if self.outcome.event_position else [risks, 1 - risks], axis=1)

    def interval_of(self, answers: IntArray, level: float = 0.95) -> FloatArray:
        self.require_two_classes("An interval")
        least, most = np.zeros((2, answers.shape[1]), np.int32)
        for rule, given in zip(self.rules, answers, strict=False):
            points, unknown = rule.by_answer[0], given == UNKNOWN
            least += np.where(unknown, points.min(), points[given])
            most += np.where(unknown, points.max(), points[given])
        return self.stages[len(answers)][0].interval(least, most, self.bounds(len(answers), level))

    def bounds(self, stage: int, level: float = 0.95) -> tuple[FloatArray, FloatArray]:
        """The lower and the upper bound on the risk at each of a stage's totals."""
        return self.stages[stage][0].bounds(level, self.label_frequency, self.effective_rows)

    @by_partition
    def total_points(self, X: Any, stage: int | None = None) -> IntArray:
        """Each row's total; for a multiclass card, one column for each class."""
        totals = self.totals_of(self.answers(X, stage))
        return totals.T if self.multiclass else totals[0]

    @by_partition
    def predict_proba(self, X: Any, stage: int | None = None) -> FloatArray:
        """Each class's probability, in the order of `classes_`."""
        return np.asarray(self._in_blocks(X, stage, self.probabilities_of, axis=0))

    @by_partition
    def predict(self, X: Any, stage: int | None = None) -> np.ndarray[Any, Any]:
        """The most probable class; of equals, the first."""
        return np.asarray(self.classes_.take(self.predict_proba(X, stage).argmax(axis=1)))

    @by_partition
    def predict_interval(self, X: Any, level: float = 0.95, stage: int | None = None) -> FloatArray:
        """Lower and upper bounds on the risk of the event. Where an answer is not known, they cover yes and no."""
        return self.interval_of(self.answers(X, stage), level)

    @by_partition
    def decide(
        self,
        X: Any,
        threshold: float | None = None,
        *,
        miss_cost: float | None = None,
        stop_at_interval: bool = False,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """Each row's decision, from as few rules as settle it: a frame of decision, probability, stage and cost.

        A row stops once no remaining answer could change the default stage's decision or, with `stop_at_interval`, once
        its interval at `level` clears the threshold. The threshold is 0.5, unless it is given or follows from
        `miss_cost`, the cost of a missed event where a false alarm costs 1.
        """
        stopping = Stopping(self, threshold_of(threshold, miss_cost))
        return stopping.decide(self.answers(X), level if stop_at_interval else None).set_axis(Table(X).index)

    @by_partition
    def reasons(self, X: Any, top: int = 3, stage: int | None = None) -> pd.DataFrame:
        """For each row, the rules whose points lie furthest from their mean in training, with that distance."""
        return reasons(self, self.answers(X, stage), top).set_axis(Table(X).index)

    def unknown(self, X: Any, stage: int | None = None) -> dict[str, BoolArray]:
        """For each column that the stage reads, the rows where it is missing or holds a category new to the card."""
        return {name: np.isnan(values) for name, values in self.read(X, stage).items()}

    def describe(
        self, max_stage: int | None = None, feature_names: card_text.Names = None, threshold: float = 0.5
    ) -> str:
        """The card as text, with the totals at which a decision at `threshold` is settled.

        `feature_names` renames the columns: a list for all inputs, or a mapping for some.
        """
        return card_text.describe(self, max_stage, feature_names, threshold)

    def inspect(self, max_stage: int | None = None, feature_names: card_text.Names = None) -> pd.DataFrame:
        """The card as a frame: a row for each stage, with its rule and a column of risks for each total."""
        return card_text.inspect(self, max_stage, feature_names)

    def export(self, to: Any, stage: int | None = None, **options: Any) -> str:
        """The card up to a stage as text, from an exporter such as "sql", with that exporter's options."""
        exporter = with_options(registry().family("exporters").create(to), options)
        return str(exporter(self, self.stage_number(stage)))

    def save(self, path: str | os.PathLike[str]) -> None:
        storage.save(self, path)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.describe())}</pre>"

    def __str__(self) -> str:
        return self.describe()

    def __repr__(self) -> str:
        return f"<Card for {self.outcome.name}: {len(self.rules)} rules, default stage {self.default_stage}>"


def load(path: str | os.PathLike[str]) -> Card:
    """Open a saved card. The file is data: nothing in it is run or imported."""
    return storage.load(Card, path)
