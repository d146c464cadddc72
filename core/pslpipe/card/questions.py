"""A question: one column, divided into bands by its rules."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import attrs
import numpy as np

from pslpipe.arrays import BoolArray, FloatArray, IntArray
from pslpipe.card.bands import Band, Limit, limits_of
from pslpipe.card.rules import COMPARISONS, UNKNOWN, YES, Condition, Rule, as_shown, stepped
from pslpipe.errors import CardError
from pslpipe.table.columns import Column


@attrs.frozen
class Question:
    """One stage of a card. A value that is known gets the points of all the `rules` that it meets.

    Any other gets `class_missing`, which includes the points of a rule that tests for a gap. The rules divide the
    `source` column into *levels*: its categories, or the ranges between their cuts. Levels that count alike are a band.
    Every band also has the points of `class_base`, as on a multiclass card, so that no class has a negative one.

    All these points are whole and rise with the risk. People see them times `step`, which is 0.5 for a score with half
    points, and negative if higher is safer. A question with `either` has a yes/no `source` that is no column of the
    table: it is yes if any of those questions scores, and else not known if any of them is.
    """

    source: Column
    rules: tuple[Rule, ...]
    class_missing: tuple[int, ...]
    class_base: tuple[int, ...] = attrs.field()

    step: float = attrs.field(default=1.0, converter=float)
    either: tuple[Question, ...] = ()
    class_special: tuple[tuple[int, ...], ...] = ()  # the points of each of the column's special values

    @class_base.default
    def _no_base(self) -> tuple[int, ...]:
        return (0,) * len(self.class_missing)

    def __attrs_post_init__(self) -> None:
        if len(self.class_base) != len(self.class_missing) or not all(map(self._fits, self.rules)):
            raise CardError(f"a rule on {self.column!r} does not fit its column or the classes")

    @property
    def column(self) -> str:
        return self.source.name

    @property
    def title(self) -> str:
        """The column's label and unit, or else its name."""
        parts = [f"{part.title} {' or '.join(str(band) for band in part.bands if band.points)}" for part in self.either]
        return ": ".join(filter(None, [self.source.caption.label, ", or ".join(parts)])) if parts else self.source.title

    @property
    def reasons(self) -> list[str]:
        """The adverse reason for each answer.

        A gap or a special value is named as such: "Income too low" would be untrue.
        """
        caption = self.source.caption
        name = caption.label or self.column
        others = [*(special.label for special in self.source.special_values[: len(self.class_special)]), "not known"]
        words = [caption.reason or name] * self.n_ordinary + [f"{name} ({other})" for other in others]
        return [": ".join(filter(None, [caption.reason_code, text])) for text in words]

    @property
    def sources(self) -> tuple[Column, ...]:
        """The columns of the table that it reads."""
        return tuple(part.source for part in self.either) or (self.source,)

    def in_steps_of(self, step: float) -> Self:
        """The same question, with its points counted in a finer step."""

        def finer(points: Sequence[int]) -> tuple[int, ...]:
            return tuple(round(value * self.step / step) for value in points)

        rules = tuple(Rule(rule.condition, finer(rule.class_points)) for rule in self.rules)
        points = {name: finer(getattr(self, name)) for name in ("class_missing", "class_base")}
        return attrs.evolve(self, rules=rules, class_special=tuple(map(finer, self.class_special)), step=step, **points)  # type: ignore[arg-type]

    def with_sources(self, changed: Callable[[Column], Column]) -> Self:
        if self.either:
            return attrs.evolve(self, either=tuple(part.with_sources(changed) for part in self.either))
        return attrs.evolve(self, source=changed(self.source))

    @property
    def missing_points(self) -> Any:
        """The points for a value that is not known; for a multiclass card, a tuple with one for each class."""
        return as_shown(stepped(self.class_missing, self.step))

    @property
    def not_known(self) -> int:
        """The answer for a value that is not known. The others are positions in `bands`."""
        return self.n_ordinary + len(self.class_special)

    @property
    def n_ordinary(self) -> int:
        """The number of bands before those of the special values."""
        return len(self._levels_by_band)

    @cached_property
    def limits(self) -> list[Limit]:
        return sorted({limit for rule in self.rules for limit in limits_of(rule.condition)})

    @cached_property
    def _highest(self) -> list[float]:
        return [limit.highest for limit in self.limits]

    @cached_property
    def rules_met(self) -> list[tuple[bool, ...]]:
        """Whether each level meets each rule, at `[level][rule]`."""
        examples = [*self._highest, math.inf] if self.source.kind == "number" else self.source.categories
        return [tuple(rule.condition.is_met(example) for rule in self.rules) for example in examples]

    @cached_property
    def band_of_level(self) -> list[int]:
        """Levels in an order share a band if they meet the same rules, and other categories if they have the same points."""
        keys: Sequence[tuple[int, ...]] = self.rules_met
        distinct = list(dict.fromkeys(keys))
        if self.source.kind == "category" and not self.source.ordered:
            points = {met: self._points_for(met) for met in distinct}
            keys, distinct = [points[met] for met in keys], sorted(set(points.values()))
        positions = {key: position for position, key in enumerate(distinct)}
        return [positions[key] for key in keys]

    @cached_property
    def bands(self) -> tuple[Band, ...]:
        """The bands in rising order: by value, or for categories without an order by points. Special values come last."""
        specials = zip(self.class_special, self.source.special_values, strict=False)
        return (
            *map(self._band, self._levels_by_band),
            *(Band(stepped(points, self.step), s.label) for points, s in specials),
        )

    @cached_property
    def _levels_by_band(self) -> list[list[int]]:
        levels_in: dict[int, list[int]] = {}
        for level, band in enumerate(self.band_of_level):
            levels_in.setdefault(band, []).append(level)
        return [levels_in[band] for band in sorted(levels_in)]

    @cached_property
    def points_by_answer(self) -> IntArray:
        """The whole points at `[column of points, answer]`."""
        bands = [self._points_for(self.rules_met[levels[0]]) for levels in self._levels_by_band]
        return np.array([*bands, *self.class_special, self.class_missing], np.int32).T.copy()

    @cached_property
    def float32_cuts(self) -> dict[float, int]:
        """The band of each cut as a float32 holds it, where that would otherwise fall on the wrong side.

        A float32 1.2 is 1.2000000477, which is above 1.2. Everything that applies a card reads it as on the cut.
        """
        found = {}
        for cut, _ in self.limits:
            narrow = np.float32(cut if abs(cut) < 1e38 else 0)
            if float(str(narrow)) == cut and self._band_between_cuts(float(narrow)) != self._band_between_cuts(cut):
                found[float(narrow)] = self._band_between_cuts(cut)
        return found

    def __str__(self) -> str:
        return self.column

    def answer(self, value: float) -> int:
        """The answer for one value, as `Column.value_of` gives it."""
        if math.isnan(value):
            return self.not_known
        if self.source.kind != "number":
            return self.band_of_level[int(value)]
        return self.float32_cuts.get(value, self._band_between_cuts(value))

    def answers(self, values: FloatArray) -> IntArray:
        """`answer` for each of many values."""
        values = np.asarray(values, dtype=float)
        by_level = np.array([*self.band_of_level, self.not_known], np.uint16)
        if self.source.kind != "number":
            return by_level.take(np.fmax(values, -1).astype(np.intp))
        levels = np.isnan(values) * np.uint16(len(self.band_of_level))
        for highest in self._highest:
            levels += values > highest
        answers = levels if self.not_known == self.n_ordinary == len(self.band_of_level) else by_level.take(levels)
        for narrow, band in self.float32_cuts.items():
            answers[values == narrow] = band
        return answers

    def answers_in(self, values: Mapping[str, FloatArray]) -> IntArray:
        """The `answers` of rows, given their values by column."""
        if self.class_special:
            special = values[self.source.special_column.name].astype(np.uint16)
            return np.where(special, special + np.uint16(self.n_ordinary - 1), self.answers(values[self.column]))
        if not self.either:
            return self.answers(values[self.column])
        given = [(part, part.answers_in(values)) for part in self.either]
        is_met = np.any([part.points_by_answer[0, answers] > 0 for part, answers in given], axis=0)
        is_open = np.any([answers == part.not_known for part, answers in given], axis=0)
        return self.answers(np.where(is_met, 1.0, np.where(is_open, np.nan, 0.0)))

    def answer_in(self, case: Mapping[str, float]) -> int:
        if not (self.either or self.class_special):
            return self.answer(case[self.column])
        return int(self.answers_in({name: np.array([value]) for name, value in case.items()})[0])

    def is_open(self, answers: IntArray) -> BoolArray:
        """Where the value is not known. A question that only tests for a gap is answered by one."""
        return np.asarray((answers == self.not_known) & (self.not_known > 1))

    def _band_between_cuts(self, number: float) -> int:
        return self.band_of_level[bisect_left(self._highest, number)]

    def _points_for(self, met: Sequence[int]) -> tuple[int, ...]:
        scored = [rule.class_points for rule, is_met in zip(self.rules, met, strict=True) if is_met]
        return tuple(base + sum(points[k] for points in scored) for k, base in enumerate(self.class_base))

    def _band(self, levels: list[int]) -> Band:
        points = stepped(self._points_for(self.rules_met[levels[0]]), self.step)
        if self.source.kind != "number":
            return Band.of_categories(points, tuple(self.source.categories[level] for level in levels), self.source)
        ends = [None, *self.limits, None]
        return Band.of_ranges(points, tuple((ends[level], ends[level + 1]) for level in levels), self.source)

    def _fits(self, rule: Rule) -> bool:
        condition, column = rule.condition, self.source
        if condition.column != column.name or len(rule.class_points) != len(self.class_missing):
            return False
        if column.kind == "yes/no" and column.categories != ("no", "yes"):
            return False
        if condition.operator in COMPARISONS:
            return column.kind == "number" and condition.cut is not None and math.isfinite(condition.cut)
        if condition.cut is not None:
            return False
        if condition.operator == "missing":
            return not condition.categories
        return set() < set(condition.categories) <= set(column.categories)


def answers_to(condition: Condition, column: Column, values: FloatArray) -> IntArray:
    """NO, YES or UNKNOWN for each value, as `Column.read` gives them."""
    question = Question(column, (Rule(condition, (YES,)),), (YES if condition.operator == "missing" else UNKNOWN,))
    return np.asarray(question.points_by_answer[0], np.uint8).take(question.answers(values))


def answers_of(questions: Sequence[Question], values: Mapping[str, FloatArray], n_rows: int) -> IntArray:
    """Each value's band, or `not_known`, at `[question, row]`."""
    answers = np.empty((len(questions), n_rows), np.uint16)
    for question, out in zip(questions, answers, strict=True):
        out[:] = question.answers_in(values)
    return answers


def widest_total(questions: Sequence[Question]) -> int:
    """How far from 0 a total can lie."""
    return sum(int(np.abs(question.points_by_answer).max()) for question in questions)


def reachable_totals(questions: Sequence[Question], k: int) -> Iterator[list[int]]:
    """For stage 0 and each later one, the totals that some case can have in column `k` of the points."""
    steps: dict[str, set[int]] = {}
    totals = {0}
    yield [0]
    for stage, question in enumerate(questions, 1):
        is_new = question.column not in steps
        steps[question.column] = _joint_points([q for q in questions[:stage] if q.column == question.column], k)
        totals = totals if is_new else {0}
        for column_steps in [steps[question.column]] if is_new else steps.values():
            totals = {total + step for total in totals for step in column_steps}
        yield sorted(totals)


def _joint_points(questions: Sequence[Question], k: int) -> set[int]:
    """What questions on one column can add together. They share its value: nobody is over 60 but not over 50."""
    if len(questions) == 1:
        return set(questions[0].points_by_answer[k].tolist())
    examples: list[float] = [limit.highest for question in questions for limit in question.limits] + [math.inf]
    if questions[0].source.kind != "number":
        examples = list(range(len(questions[0].source.categories)))
    return {
        sum(int(question.points_by_answer[k, question.answer(value)]) for question in questions)
        for value in [*examples, math.nan]
    }
