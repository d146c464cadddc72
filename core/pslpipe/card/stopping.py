"""Asking only what is needed: the stage at which a case's decision is settled."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from pslpipe import limits
from pslpipe.arrays import BoolArray, FloatArray, IntArray
from pslpipe.card.rules import telling_values
from pslpipe.errors import SettingError
from pslpipe.plugin.options import require_number

if TYPE_CHECKING:
    from pslpipe.card.model import Card


def threshold_of(threshold: float | None, miss_cost: float | None = None) -> float:
    """`miss_cost` is what a missed event costs, where a false alarm costs 1."""
    if miss_cost is not None:
        if threshold is not None:
            raise SettingError("Give a threshold or the cost of a miss, not both.")
        require_number("The cost of a miss", miss_cost, 1e-9, 1e9)
        return 1 / (1 + miss_cost)
    threshold = 0.5 if threshold is None else threshold
    require_number("The threshold", threshold, 0.0, 1.0)
    return threshold


class Outlook(NamedTuple):
    """Once some rules are asked: the later ones on the same columns, whose answers are known too.

    With their points added, a total under `below` ends below the threshold, and one over `above` ends above it.
    """

    known: list[int]
    below: float
    above: float


class Stopping:
    """When a decision at `threshold`, by the risks of the stage `last`, is settled.

    After `s` rules, a total of at most `low[s]` ends below the threshold whatever the other answers are, and one of at
    least `high[s]` above it. Either is None if no case can have such a total. That is what a printed card can say;
    `outlooks[s]` settles some cases sooner.
    """

    def __init__(self, card: Card, threshold: float = 0.5, last: int | None = None) -> None:
        card.require_two_classes("A decision at a threshold")
        self.card, self.threshold, self.last = card, threshold, card.stage_number(last)
        final = card.stages[self.last][0]
        totals, is_event = np.array(final.totals, dtype=float), self.is_event(np.array(final.risks))
        beyond = limits.TOTAL_RANGE * 3
        highest_no, lowest_yes = totals[~is_event].max(initial=-beyond), totals[is_event].min(initial=beyond)
        self.low: list[int | None] = []
        self.high: list[int | None] = []
        self.outlooks: list[Outlook] = []
        for stage in range(self.last + 1):
            ranges, reachable = self._still_to_come(stage), card.stages[stage][0].totals
            least, most = sum(ranges.values(), np.zeros(2))
            self.low.append(max((total for total in reachable if total + most < lowest_yes), default=None))
            self.high.append(min((total for total in reachable if total + least > highest_no), default=None))
            read = {rule.column for rule in card.rules[:stage]}
            least, most = sum((own for name, own in ranges.items() if name not in read), np.zeros(2))
            known = [i for i in range(stage, self.last) if card.rules[i].column in read]
            self.outlooks.append(Outlook(known, float(lowest_yes - most), float(highest_no - least)))

    def is_event(self, risk: FloatArray) -> BoolArray:
        """As in `predict`, a tie goes to the first class."""
        return risk > self.threshold if self.card.outcome.event_position else risk >= self.threshold

    def verdicts(self, answers: IntArray, stage: int, level: float | None = None) -> IntArray:
        """At a stage: 1 for the event, -1 against it, and 0 if the next rule is needed.

        Of the answers to all rules, only those on the columns read so far are used. With a `level`, an interval that
        clears the threshold settles a case too, once a rule has been asked.
        """
        (known, below, above), totals = self.outlooks[stage], self.card.totals_of(answers[:stage])[0]
        for i in known:
            totals += self.card.rules[i].by_answer[0, answers[i]]
        verdicts = (totals > above).astype(int) - (totals < below)
        if level is not None and stage:
            lower, upper = self.card.interval_of(answers[:stage], level).T
            return np.asarray(
                np.where(verdicts, verdicts, (lower > self.threshold).astype(int) - (upper < self.threshold))
            )
        return np.asarray(verdicts)

    def decide(self, answers: IntArray, level: float | None = None) -> pd.DataFrame:
        card, n_rows = self.card, answers.shape[1]
        is_event, risk, stage = np.zeros(n_rows, bool), np.zeros(n_rows), np.zeros(n_rows, int)
        open_rows = np.arange(n_rows)
        for asked in range(self.last + 1):
            verdicts = self.verdicts(answers[:, open_rows], asked, level)
            settled, open_rows = open_rows[verdicts != 0], open_rows[verdicts == 0]
            is_event[settled], stage[settled] = verdicts[verdicts != 0] > 0, asked
            risk[settled] = card.probabilities_of(answers[:asked, settled])[:, card.outcome.event_position]
        decision = card.classes_[(is_event == card.outcome.event_position).astype(int)]
        return pd.DataFrame(
            {"decision": decision, "probability": risk, "stage": stage, "cost": np.take(card.stage_costs, stage)}
        )

    def _still_to_come(self, stage: int) -> dict[str, IntArray]:
        """The least and the most that each column's remaining rules can add. They share its one value."""
        remaining, ranges = self.card.rules[stage : self.last], {}
        for name in {rule.column for rule in remaining}:
            column = self.card.column_named[name]
            values = telling_values(column, remaining)
            own = [rule for rule in remaining if rule.column == name]
            sums = np.sum([rule.by_answer[0, rule.condition.answers(values, column)] for rule in own], axis=0)
            ranges[name] = np.array([sums.min(), sums.max()])
        return ranges
