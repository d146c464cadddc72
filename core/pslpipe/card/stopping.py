"""Asking only what is needed: the stage at which a case's decision is settled."""

import numpy as np
import pandas as pd

from pslpipe.arrays import BoolArray, FloatArray, IntArray
from pslpipe.card.data import CardData
from pslpipe.errors import SettingError
from pslpipe.plugin.options import require_number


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


class Stopping:
    """When a decision at `threshold`, by the risks of the stage `last`, is settled.

    After `s` questions, a total of at most `low[s]` ends below the threshold whatever the other answers are, and one of
    at least `high[s]` above it. Either is None if no case can have such a total.
    """

    def __init__(self, card: CardData, threshold: float = 0.5, last: int | None = None) -> None:
        card.require_two_classes("A decision at a threshold")
        self.card, self.threshold, self.last = card, threshold, card.stage_number(last)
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
        """As in `predict`, a tie goes to the first class."""
        return risk > self.threshold if self.card.outcome.event_position else risk >= self.threshold

    def verdicts(self, answers: IntArray, level: float | None = None) -> IntArray:
        """For each row: 1 for the event, -1 against it, and 0 if the next question is needed.

        With a `level`, an interval that clears the threshold settles a case too, once a question has been asked.
        """
        stage, totals = len(answers), self.card.totals_of(answers)[0]
        verdicts = np.zeros(len(totals), int)
        if level is not None and stage:
            lower, upper = self.card.interval_of(answers, level).T
            verdicts[lower > self.threshold], verdicts[upper < self.threshold] = 1, -1
        if (low := self.low[stage]) is not None:
            verdicts[totals <= low] = -1
        if (high := self.high[stage]) is not None:
            verdicts[totals >= high] = 1
        return verdicts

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
        decision = card.classes_[(is_event == card.outcome.event_position).astype(int)]
        return pd.DataFrame(
            {"decision": decision, "probability": risk, "stage": stage, "cost": np.take(card.stage_costs, stage)}
        )
