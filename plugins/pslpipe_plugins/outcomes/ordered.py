"""Ordered grades as a kind of outcome. The search follows each row's place between the lowest grade and the highest."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd
from scipy.special import expit

from pslpipe import Card, DataError, FloatArray, IntArray, SettingError, limits
from pslpipe.counts import CodedRows, fit_intercept
from pslpipe.errors import listed, no_such
from pslpipe.pipeline import Settings, Target, as_list
from pslpipe.table import Cohort, Label, Outcome, as_labels, cell_key, distinct_labels, plain
from pslpipe_plugins.guides.backfitting import Refresh
from pslpipe_plugins.outcomes.concordance import concordance_parts
from pslpipe_plugins.outcomes.guiding import blended, fit_effects, guides, sampled, soft_labels_of
from pslpipe_plugins.outcomes.nested import Event, NestedTarget
from pslpipe_plugins.outcomes.regressions import proportional_odds
from pslpipe_plugins.validation.kinds import Further

GRADE_WORDS = {
    "none",
    "minor",
    "mild",
    "moderate",
    "major",
    "severe",
    "critical",
    "low",
    "medium",
    "high",
    "poor",
    "fair",
    "good",
}
GRADE_WORDS |= {"excellent", "i", "ii", "iii", "iv", "never", "rarely", "sometimes", "often", "always"}
LOG_ODDS_STEP = 0.05
CERTAIN = 1e30  # odds


def _plain_list(order: Any) -> list[Any] | None:
    return None if order is None else list(map(plain, as_list(order)))


@attrs.frozen
class Ordered:
    """`order` lists the grades from low to high. A threshold and risk groups are for the grade `event` or above."""

    order: list[Any] | None = attrs.field(default=None, converter=_plain_list)
    event: Label | None = None
    name = "ordered"
    columns = ()
    figure_names = ("concordance", "RPS")

    def read(self, y: Any, positive: Label | None) -> tuple[Outcome, IntArray]:
        order, grades = self._grades(y)
        if grades.min() == grades.max():
            raise DataError(f"The outcome has only one grade ({order[grades[0]]}). A card needs cases of two or more.")
        main = self._main(order, grades, positive)
        classes = f"below {order[main]}", f"{order[main]} or above"
        return Outcome(str(getattr(y, "name", None) or "outcome"), classes, classes[1]), (grades >= main).astype(
            np.uint8
        )

    def target(self, cohort: Cohort, rows: CodedRows, settings: Settings) -> Target:
        order, grades = self._grades(cohort.y)
        main = self._main(order, grades, cohort.outcome.caption.code_of(settings.positive) or settings.positive)
        weights = cohort.row_weights()
        chances = guidance = None
        if guides(settings, rows):
            some, sample = sampled(rows)
            effects = fit_effects(sample, *_likelihood(grades[some], len(order), np.asarray(sample.weights)))
            odds = effects.odds(rows.codes)
            chances = expit(_intercepts(odds, grades, len(order), weights) + np.log(odds))
            guidance = soft_labels_of(chances.mean(axis=0), effects.columns, effects.directions)
        events = []
        for grade in range(1, len(order)):
            shown, name = (grades >= grade).astype(float), cohort.outcome.shown(order[grade])
            smoothed = None if chances is None else blended(shown, chances[grade - 1], weights, settings)
            events.append(Event(name + " or above" * (grade + 1 < len(order)), "", shown, smoothed))
        return NestedTarget(
            soft_labels_of(grades / (len(order) - 1)),
            guidance=guidance,
            cohort=cohort,
            events=events,
            main=main - 1,
            kind=Ordered(order, order[main]),
            words={"counts": {f"at {events[main - 1].name}": float(weights @ cohort.labels)}},
            grades=tuple(order),
        )

    def suggestion(self, y: Any, classes: Sequence[Label]) -> str | None:
        """A hint to use --ordinal, if classes that a fit took as unordered look ordered."""
        are_steps = all(isinstance(label, int | float) for label in classes) and np.ptp(np.diff(classes)) == 0
        has_words = len(GRADE_WORDS.intersection(map(cell_key, classes))) >= 2
        if are_steps or has_words or getattr(getattr(y, "dtype", None), "ordered", False):
            return (
                "The outcome looks ordered. If it is, --ordinal (OrdinalScoringList) gives a card with a single total."
            )
        return None

    def _grades(self, y: Any) -> tuple[list[Any], IntArray]:
        """The order, and each row's position in it."""
        y = as_labels(y)
        (codes, labels), order = distinct_labels(y, blanks_allowed=False), self.order
        if order is None and isinstance(y.dtype, pd.CategoricalDtype) and y.dtype.ordered:
            order = [label for label in map(plain, y.dtype.categories) if label in labels]
        if order is None and any(isinstance(label, str) for label in labels):
            raise SettingError(
                f"In which order do the grades {listed(map(repr, sorted(labels, key=str)), 12)} run, from low to high? "
                f"Say it with --ordered {getattr(y, 'name', None) or 'TARGET'}=A,B,C (order=)."
            )
        order = order or sorted(labels)
        limits.require_within(len(order), limits.CLASSES, "Grades", "If the outcome is continuous, cut it first.")
        places = {cell_key(grade): place for place, grade in enumerate(order)}
        if len(places) < len(order):
            raise SettingError("The order of the grades names one twice.")
        for label in (label for label in labels if cell_key(label) not in places):
            raise DataError(no_such("grade in the order called", label, order))
        return order, np.array([places[cell_key(label)] for label in labels], np.int64)[codes]

    def _main(self, order: list[Any], grades: IntArray, positive: Label | None) -> int:
        """The user's grade, or else the one that parts the rows most evenly."""
        keys, chosen = list(map(cell_key, order)), positive if self.event is None else self.event
        if chosen is None:
            return 1 + int(np.abs(np.bincount(grades, minlength=len(order)).cumsum()[:-1] - len(grades) / 2).argmin())
        if cell_key(chosen) not in keys[1:]:
            raise SettingError(no_such("grade above the lowest called", chosen, order[1:]))
        return keys.index(cell_key(chosen))

    # What validation asks of a kind of outcome.

    def observed(self, y: Any, risks: FloatArray, weights: FloatArray) -> tuple[IntArray, FloatArray]:
        order, grades = self._grades(y)
        return (grades >= self._main(order, grades, None)).astype(np.uint8), np.ones(len(grades))

    def figures(self, y: Any, risks: FloatArray, weights: FloatArray) -> dict[str, FloatArray]:
        (_, grades), chances = self._grades(y), risks[:, 1:]
        errors = chances - (grades[:, None] > np.arange(chances.shape[1]))
        concordance = concordance_parts(-1.0 * grades, np.ones(len(grades), bool), chances.sum(axis=1), weights)
        return {"concordance": concordance, "RPS": np.mean(errors**2, axis=1)}

    def baselines(
        self, known: FloatArray, y: Any, weights: FloatArray, new: FloatArray
    ) -> Iterator[tuple[str, FloatArray]]:
        order, grades = self._grades(y)
        chances = proportional_odds(known, grades, len(order), weights, new)
        yield "proportional odds", np.column_stack([chances[:, self._main(order, grades, None) - 1], chances])

    def further(self, card: Card, y: Any, risks: FloatArray, weights: FloatArray, rows: str) -> Further:
        return Further({}, [])

    def caveat(self) -> str:
        return (
            "RPS is the ranked probability score: the mean Brier score over all cuts between grades. It and the "
            f"concordance judge the whole order. All other figures are for {self.event} or above."
        )

    def methods(self) -> str:
        return (
            f"The outcome had the ordered grades {', '.join(map(str, self.order or ()))}. One total served all of them, "
            "and the chance of each grade or above was calibrated on it so that the chances never cross."
        )


def _likelihood(grades: IntArray, n_grades: int, weights: FloatArray) -> tuple[FloatArray, Refresh]:
    def offsets(odds: FloatArray) -> FloatArray:
        ends = np.concatenate([[CERTAIN], np.exp(_intercepts(odds, grades, n_grades, weights)[:, 0]), [0]])
        return np.array([ends[grades], ends[grades + 1]])

    return (grades > np.median(grades) - 0.5 * (np.median(grades) == grades.max())).astype(float), offsets


def _intercepts(odds: FloatArray, grades: IntArray, n_grades: int, weights: FloatArray) -> FloatArray:
    """The intercepts at `[grade, 0]` with which each grade or above, from the second on, is expected as often as it was seen."""
    places = np.rint(np.log(odds) / LOG_ODDS_STEP).astype(int)
    rows = np.bincount(places - places.min(), weights).astype(float)
    log_odds = (places.min() + np.arange(len(rows))) * LOG_ODDS_STEP
    seen = np.bincount(grades, weights, n_grades)[:0:-1].cumsum()[::-1].clip(0.01, weights.sum() - 0.01)
    start = np.log(seen / (weights.sum() - seen))[:, None]
    return np.asarray(start + fit_intercept(start + log_odds, np.tile(rows, (len(seen), 1)), seen))
