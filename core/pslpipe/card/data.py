"""All that is left of a fit, as frozen data that is valid by construction."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import attrs
import numpy as np

from pslpipe import limits
from pslpipe.arrays import FloatArray, IntArray
from pslpipe.card.groups import RiskGroups
from pslpipe.card.questions import Question, reachable_totals, widest_total
from pslpipe.card.risks import Curve, RiskTable
from pslpipe.card.rules import Rule, stepped
from pslpipe.errors import CardError, SettingError
from pslpipe.plugin.options import require_number
from pslpipe.table.columns import Column
from pslpipe.table.outcome import Label, Outcome

# Binary fractions, whose sums are exact in every language that a card is exported to.
STEPS = (1.0, 0.5, 0.25)


def whole_steps(points: Sequence[Any]) -> float:
    """The largest step in which all these points are whole."""
    for value in points:
        require_number("Points", value, -limits.TOTAL_RANGE, limits.TOTAL_RANGE)
    for step in STEPS:
        if not any(value % step for value in points):
            return step
    raise SettingError("Points must be whole, halves or quarters. Multiply them all by one factor.")


@attrs.frozen
class Prior:
    """For a card whose counts hold only some of the events: the share of true events among all rows."""

    share: float
    estimated: bool


@attrs.frozen(repr=False)
class CardData:
    """A card's questions and tables, and the way from answers to totals and risks.

    `stages[s][k]` is the table after `s` questions for column `k` of the points; a two-class card has one such column.
    `answer_counts` holds each question's training weight in each band, and last at "not known". `inputs` names all
    training columns, in order, and `pipeline` records the settings and versions that made the card. With survey weights
    or repeated people, `effective_rows` gives the rows that each class is worth. `extensions` holds whatever plain
    JSON a plugin saves with the card, under the plugin's name. `threshold` is the risk above which its user has chosen
    to act; without one, the card gives risks and no verdict. If it was found for a `min_sensitivity`, that is kept too.
    `risk_groups` are the user's too.

    One total may tell of several events, which `curves` then lists, with the card's own. If the card predicts `grades`,
    those are the chances of each but the lowest, or above.

    `answers` are always at `[question, row]`, for the questions up to some stage.
    """

    outcome: Outcome
    inputs: tuple[str, ...]
    named_inputs: bool
    questions: tuple[Question, ...]
    stages: tuple[tuple[RiskTable, ...], ...]
    default_stage: int
    stage_losses: tuple[float, ...]
    answer_counts: tuple[tuple[float, ...], ...]
    prior: Prior | None = None
    effective_rows: tuple[float, ...] | None = None
    pipeline: dict[str, Any] = attrs.field(factory=dict, eq=False)
    extensions: dict[str, Any] = attrs.field(factory=dict)
    threshold: float | None = None
    min_sensitivity: float | None = None
    risk_groups: RiskGroups | None = None
    curves: tuple[Curve, ...] = ()
    grades: tuple[Label, ...] = ()

    def __attrs_post_init__(self) -> None:
        if fault := _fault_in_outcome(self) or _fault_in_questions(self) or _fault_in_tables(self):
            raise CardError(fault)

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        """All the questions' rules, with their points as people see them."""
        rules = [rule for question in self.questions for rule in question.rules]
        return tuple(Rule(rule.condition, stepped(rule.class_points, self.step)) for rule in rules)

    @property
    def step(self) -> float:
        """People see the totals of `stages` and of `totals_of` times this."""
        return self.questions[0].step if self.questions else 1.0

    def shown_totals(self, totals: IntArray) -> np.ndarray[Any, Any]:
        return totals * int(self.step) if self.step.is_integer() else totals * self.step + 0.0

    @cached_property
    def column_named(self) -> Mapping[str, Column]:
        return {column.name: column for question in self.questions for column in question.sources}

    @property
    def columns(self) -> tuple[Column, ...]:
        """The columns that the questions read."""
        return tuple(self.column_named.values())

    @cached_property
    def columns_by_stage(self) -> list[list[Column]]:
        """The columns that are read up to each stage."""
        asked = (self.questions[:stage] for stage in range(len(self.stages)))
        return [list({c.name: c for question in some for c in question.sources}.values()) for some in asked]

    @cached_property
    def stage_costs(self) -> list[float]:
        """What the columns that are read up to each stage cost."""
        return [float(sum(column.cost for column in columns)) for columns in self.columns_by_stage]

    @cached_property
    def classes_(self) -> np.ndarray[Any, Any]:
        return np.array(self.grades or self.outcome.classes)

    @property
    def multiclass(self) -> bool:
        return self.outcome.event is None

    @property
    def is_searched(self) -> bool:
        """Whether its questions were learned from data, and not given as a score."""
        return self.pipeline.get("rules") != "given"

    def require_two_classes(self, feature: str) -> None:
        if self.multiclass:
            raise CardError(
                f"{feature} needs a two-class card, and this one has {len(self.outcome.classes)} classes. "
                "Fit one class against the rest with --positive (positive=)."
            )

    def stage_number(self, stage: int | None = None) -> int:
        """The stage as a count of questions. None is the default stage, and a negative number counts from the last."""
        if stage is None:
            return self.default_stage
        if not isinstance(stage, int | np.integer) or not -len(self.stages) <= stage < len(self.stages):
            raise SettingError(f"There is no stage {stage!r}: this card has stages 0 to {len(self.questions)}.")
        return int(stage) % len(self.stages)

    def totals_of(self, answers: IntArray) -> IntArray:
        """The totals at `[column of points, row]`."""
        totals = np.zeros((len(self.stages[0]), answers.shape[1]), np.int32)
        for question, given in zip(self.questions, answers, strict=False):
            totals += question.points_by_answer.take(given, axis=1)
        return totals

    def risks_of(self, answers: IntArray) -> FloatArray:
        """At `[row, column of points]`: the risk of the event, or each class's probability."""
        tables = self.stages[len(answers)]
        risks = [table.risk_at(totals) for table, totals in zip(tables, self.totals_of(answers), strict=True)]
        if not self.multiclass:
            return risks[0][:, None]
        shares = np.maximum(np.column_stack(risks), np.finfo(float).tiny)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def curves_of(self, answers: IntArray) -> FloatArray:
        """The risk of each of the card's `curves`, at `[row, curve]`."""
        return self.curves_at(len(answers), self.totals_of(answers)[0])

    def curves_at(self, stage: int, totals: IntArray) -> FloatArray:
        return np.reshape(
            [curve.tables[stage].risk_at(totals) for curve in self.curves], (len(self.curves), len(totals))
        ).T

    def probabilities_of(self, answers: IntArray) -> FloatArray:
        """The classes' probabilities, at `[row, class]`."""
        if self.grades:
            return of_each_grade(self.curves_of(answers))
        risks = self.risks_of(answers)
        if self.multiclass:
            return risks
        return np.concatenate([1 - risks, risks] if self.outcome.event_position else [risks, 1 - risks], axis=1)

    def interval_of(self, answers: IntArray, level: float = 0.95) -> FloatArray:
        """The risk's bounds at `[row, lower or upper]`. Where an answer is not known, they cover all its bands."""
        self.require_two_classes("An interval")
        return self.stages[len(answers)][0].interval(*self.possible_totals(answers), self.bounds(len(answers), level))

    def possible_totals(self, answers: IntArray) -> tuple[IntArray, IntArray]:
        """The least and the most that each row's total could be, if its values that are not known became known."""
        least, most = np.zeros((2, answers.shape[1]), np.int32)
        for question, given in zip(self.questions, answers, strict=False):
            points = question.points_by_answer[0]
            is_open = question.is_open(given)
            least += np.where(is_open, points.min(), points[given])
            most += np.where(is_open, points.max(), points[given])
        return least, most

    def bounds(self, stage: int, level: float = 0.95) -> tuple[FloatArray, FloatArray]:
        """The lower and the upper bound on the risk at each of a stage's totals."""
        if (stage, level) not in self._bounds:
            self._bounds[stage, level] = self._bounds_of(stage, level)
        return self._bounds[stage, level]

    @cached_property
    def _bounds(self) -> dict[tuple[int, float], tuple[FloatArray, FloatArray]]:
        return {}

    def _bounds_of(self, stage: int, level: float) -> tuple[FloatArray, FloatArray]:
        (events,), (non_events,) = self.stages[0][0].events, self.stages[0][0].non_events
        share_counted = min(events / (events + non_events) / self.prior.share, 1) if self.prior else 1.0
        return self.stages[stage][0].bounds(level, share_counted, self.effective_rows)


def of_each_grade(chances: FloatArray) -> FloatArray:
    """Each single grade's chance, from the chances of each grade or above at `[row, grade]`, from the second grade on."""
    return np.asarray(0.0 - np.diff(chances, axis=1, prepend=1, append=0))


def _fault_in_outcome(card: CardData) -> str | None:
    outcome, sizes = card.outcome, card.effective_rows
    if len(outcome.classes) < 2 or card.multiclass != (len(outcome.classes) > 2):
        return "its classes do not fit its event"
    if not (card.multiclass or outcome.against_rest or outcome.event in outcome.classes):
        return "its event is not among its classes"
    if sizes is not None and not (len(sizes) == len(outcome.classes) and all(0 < size < math.inf for size in sizes)):
        return "its effective rows do not fit its classes"
    if card.prior and not 0 < card.prior.share <= 1:
        return "its prior is no share"
    if card.threshold is not None and (card.multiclass or not 0 <= card.threshold <= 1):
        return "its threshold is no risk of an event"
    if card.risk_groups and card.multiclass:
        return "it has risk groups, but no event"
    if any(len(curve.tables) != len(card.stages) for curve in card.curves) or len(card.grades) not in (
        0,
        len(card.curves) + 1,
    ):
        return "its curves do not fit its stages or its grades"
    return None


def _fault_in_questions(card: CardData) -> str | None:
    if not len(card.stages) == len(card.stage_losses) == len(card.questions) + 1 > card.default_stage >= 0:
        return "its stages do not match its questions"
    if [len(counts) for counts in card.answer_counts] != [question.not_known + 1 for question in card.questions]:
        return "its counts of answers do not match its questions"
    if not all(min(counts) >= 0 and 0 < sum(counts) < math.inf for counts in card.answer_counts):
        return "a count of answers is negative or not finite"
    for number, question in enumerate(card.questions, 1):
        if any(c.name not in card.inputs or c != card.column_named[c.name] for c in question.sources):
            return f"question {number} does not fit its column"
        if [*map(len, question.class_special)] != [len(question.class_missing)] * len(question.source.special_values):
            return f"question {number} does not fit its special values"
        if question.step != card.step or abs(card.step) not in STEPS:
            return f"question {number} has its points in other steps"
    widths = {*map(len, card.stages), *(len(question.class_missing) for question in card.questions)}
    if widths != {len(card.outcome.scored)}:
        return "its stages do not match its classes"
    largest = [abs(points) for question in card.questions for rule in question.rules for points in rule.class_points]
    largest += [abs(points) for question in card.questions for points in question.class_missing + question.class_base]
    if max(largest, default=0) > limits.TOTAL_RANGE or widest_total(card.questions) > limits.TOTAL_RANGE:
        return "its totals are out of range"
    return None


def _fault_in_tables(card: CardData) -> str | None:
    for k in range(len(card.outcome.scored)):
        for stage, totals in enumerate(reachable_totals(card.questions, k)):
            for table in (card.stages[stage][k], *(curve.tables[stage] for curve in card.curves)):
                if fault := _fault_in_table(table, totals, stage):
                    return fault
    return None


def _fault_in_table(table: RiskTable, totals: list[int], stage: int) -> str | None:
    lengths = {len(table.risks), len(table.events), len(table.non_events), len(table.certainty or totals)}
    if list(table.totals) != totals or lengths != {len(totals)}:
        return f"the table of stage {stage} does not hold the totals that the rules give"
    if not all(lower <= higher for lower, higher in pairwise([0, *table.risks, 1])):
        return f"the risks of stage {stage} fall, or lie outside 0..1"
    if not all(0 <= count < math.inf for count in table.events + table.non_events):
        return f"a count of stage {stage} is negative or not finite"
    return None
