"""Asking only what is needed: the stage at which a case's decision is settled."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pslpipe.arrays import BoolArray, FloatArray, IntArray
from pslpipe.card.data import CardData
from pslpipe.card.risks import RiskTable
from pslpipe.errors import SettingError
from pslpipe.plugin.options import require_number


def threshold_of(threshold: float | None, miss_cost: float | None = None) -> float | None:
    """`miss_cost` is what a missed event costs, where a false alarm costs 1. None if neither is given."""
    if miss_cost is not None:
        if threshold is not None:
            raise SettingError("Give a threshold or the cost of a miss, not both.")
        require_number("The cost of a miss", miss_cost, 1e-9, 1e9)
        return 1 / (1 + miss_cost)
    if threshold is None:
        return None
    require_number("The threshold", threshold, 0.0, 1.0)
    return float(threshold)


def rule_out_threshold(card: CardData, sensitivity: float) -> float:
    """The highest threshold at which the default stage finds this share of the training events."""
    require_number("The least sensitivity", sensitivity, 1e-9, 1.0)
    card.require_two_classes("A least sensitivity")
    (table,) = card.stages[card.default_stage]
    risks, position = np.unique(table.risks, return_inverse=True)
    found = np.bincount(position, table.events)[::-1].cumsum()[::-1] / sum(table.events)
    first_acted = int(np.flatnonzero(found >= sensitivity - 1e-12)[-1])
    return threshold_below(table, float(risks[first_acted]))


def threshold_below(table: RiskTable, above: float) -> float:
    """A round number strictly between one of the table's risks and the next lower, so that no total lies on it."""
    below = max((risk for risk in table.risks if risk < above), default=0.0)
    rounded = (round(float(below + above) / 2, digits) for digits in range(2, 18))
    return next((threshold for threshold in rounded if below < threshold < above), float(below))


class Stopping:
    """When a decision by the risks of the stage `last` is settled: at `threshold`, or else the card's, or else 0.5.

    After `s` questions, a total of at most `low[s]` ends below the threshold whatever the other answers are, and one of
    at least `high[s]` above it. Either is None if no case can have such a total.
    """

    def __init__(self, card: CardData, threshold: float | None = None, last: int | None = None) -> None:
        card.require_two_classes("A decision at a threshold")
        self.card, self.last = card, card.stage_number(last)
        self.threshold = next(risk for risk in (threshold, card.threshold, 0.5) if risk is not None)
        final = card.stages[self.last][0]
        totals, is_event = np.array(final.totals, dtype=float), self.is_event(np.array(final.risks))
        highest_no, lowest_yes = totals[~is_event].max(initial=-np.inf), totals[is_event].min(initial=np.inf)
        self.low: list[int | None] = []
        self.high: list[int | None] = []
        for stage in range(self.last + 1):
            still_to_come = [question.points_by_answer[0] for question in card.questions[stage : self.last]]
            least, most = sum(map(min, still_to_come)), sum(map(max, still_to_come))
            reachable = card.stages[stage][0].totals
            self.low.append(max((total for total in reachable if total + most < lowest_yes), default=None))
            self.high.append(min((total for total in reachable if total + least > highest_no), default=None))

    def is_event(self, risk: FloatArray) -> BoolArray:
        """Whether each risk lies above the threshold. As in `predict`, a tie goes to the first class."""
        return risk > self.threshold if self.card.outcome.event_position else risk >= self.threshold

    def verdicts(self, answers: IntArray, level: float | None = None) -> IntArray:
        """For each row: 1 for the event, -1 against it, and 0 if it is not settled.

        A verdict must hold for every band of a value that is not known. With a `level`, an interval that clears the
        threshold settles a case too, once a question has been asked.
        """
        stage, (least, most) = len(answers), self.card.possible_totals(answers)
        verdicts = np.zeros(len(least), int)
        if level is not None and stage:
            lower, upper = self.card.interval_of(answers, level).T
            verdicts[lower > self.threshold], verdicts[upper < self.threshold] = 1, -1
        if (low := self.low[stage]) is not None:
            verdicts[most <= low] = -1
        if (high := self.high[stage]) is not None:
            verdicts[least >= high] = 1
        return verdicts

    def depends_on(self, answers: IntArray) -> dict[str, BoolArray]:
        """For each column, the rows whose last stage gives no verdict, and in which its value is not known."""
        is_unsettled = self.verdicts(answers) == 0
        return {
            q.column: q.is_open(given) & is_unsettled for q, given in zip(self.card.questions, answers, strict=False)
        }

    def predictions(self, risk: FloatArray) -> np.ndarray[Any, Any]:
        """The class that each risk decides for."""
        return self.labels_of(self.is_event(risk))

    def labels_of(self, is_event: BoolArray) -> np.ndarray[Any, Any]:
        return np.asarray(
            np.array(self.card.outcome.classes)[(is_event == self.card.outcome.event_position).astype(int)]
        )

    def decide(self, answers: IntArray, level: float | None = None) -> pd.DataFrame:
        card, n_rows = self.card, answers.shape[1]
        is_event, risk, stage = np.zeros(n_rows, bool), np.zeros(n_rows), np.zeros(n_rows, int)
        open_rows = np.arange(n_rows)
        for asked in range(self.last + 1):
            verdicts = self.verdicts(answers[:asked, open_rows], level)
            settled = open_rows[verdicts != 0]
            is_event[settled] = verdicts[verdicts != 0] > 0
            stage[settled] = asked
            risk[settled] = card.risks_of(answers[:asked, settled])[:, 0]
            open_rows = open_rows[verdicts == 0]
        # What is left hangs on a value that is not known, and goes by that value's points.
        stage[open_rows], risk[open_rows] = self.last, card.risks_of(answers[:, open_rows])[:, 0]
        is_event[open_rows] = self.is_event(risk[open_rows])
        depends_on = np.full(n_rows, "", dtype=object)
        depends_on[open_rows] = names_where(self.depends_on(answers[:, open_rows]), len(open_rows))
        cells = {"decision": self.labels_of(is_event), "probability": risk, "stage": stage}
        return pd.DataFrame(cells | {"cost": np.take(card.stage_costs, stage), "depends_on": depends_on})


def names_where(flags: Mapping[str, BoolArray], n_rows: int) -> Any:
    """For each row, the names whose flag is set."""
    names = np.full(n_rows, "", dtype=object)
    for name, rows in flags.items():
        names[rows] += np.where(names[rows] == "", name, f"; {name}")
    return names
