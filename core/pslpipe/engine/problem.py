"""What a search works on: it asks for the best next rules, and never sees a row."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.card.rules import points_array
from pslpipe.engine.candidates import Candidates
from pslpipe.engine.chance import stage_charges
from pslpipe.engine.choosing import EACH_COLUMN, Choice, Chooser, varied
from pslpipe.engine.constraints import Constraints, Slot
from pslpipe.engine.judging import TIE, Judge
from pslpipe.engine.ordering import best_order
from pslpipe.engine.patterns import Patterns
from pslpipe.engine.rules import CodedRule, total_range
from pslpipe.engine.tables import CountTables
from pslpipe.plugin.contracts import Binarizer, Calibrator, Counts, StageLoss

BLOCK_CELLS = 2**20
Rules = Sequence[CodedRule]
Cascade = Callable[[FloatArray], float]


class Problem:
    """One fit. It remembers its answers by the set of rules, so that no set is counted twice, and ends with the fit."""

    def __init__(
        self,
        data: Counts,
        constraints: Constraints,
        binarizer: Binarizer,
        calibrator: Calibrator,
        loss: StageLoss,
        cascade: Cascade,
    ) -> None:
        self._data, self._binarizer = data, binarizer
        self.bins, self.constraints, self.cascade = data.bins, constraints, cascade
        self.max_stages = constraints.max_stages
        self.width = len(data.bins.outcome.scored)
        self._choices: dict[Any, list[Choice]] = {}
        self._patterns: tuple[list[tuple[int, bytes]], Patterns] = [], data.patterns(())
        self._losses: dict[tuple[CodedRule, ...], tuple[float, float]] = {}
        self.judge = Judge(calibrator, loss, self.stage_tables(()), data.bins.evidence.balance)

    def extend(
        self, rules: Rules, *, keep: int | None = 1, shortlist: int | None = None, columns: Sequence[int] | None = None
    ) -> list[Choice]:
        """The best rules to come next, best first: `keep` of them, or all. Empty when the card is finished.

        With `shortlist`, only so many conditions are judged exactly, if the loss follows the likelihood. `columns`
        narrows the search once the user's prefix is used up.
        """
        slots = self._open_slots(rules)
        if not slots or slots[0].required >= 0:
            return self._best(rules, slots, keep, shortlist)
        if columns is not None:
            slots = [Slot(np.intersect1d(slots[0].columns, columns), slots[0].scores)]
        choices = self._best(rules, slots, keep, shortlist)
        if self.judge.as_published or not choices:
            return choices
        loss, nats = self._losses[_as_set(rules)]
        return [
            choice for choice in choices if choice.loss < loss - TIE or choice.nats < nats - TIE * self.judge.weight
        ]

    def rank_columns(self, rules: Rules, *, screened: bool = False) -> list[Choice]:
        """The best rule to come next from each column, best first. If `screened`, only one condition of each is judged."""
        return self._best(rules, self._open_slots(rules), EACH_COLUMN, EACH_COLUMN if screened else None)

    def replace(self, rules: Rules, index: int, *, shortlist: int | None = None) -> Choice | None:
        """The best rule for one place, given all the others."""
        others = [*rules[:index], *rules[index + 1 :]]
        slot = self.constraints.slot_of(rules[index], others)
        return next(iter(self._best(others, [slot], 1, shortlist)), None)

    def gain_of(self, rules: Rules, index: int) -> float:
        """What one of the rules adds to the others, in the measure of `Choice.gain`."""
        rule, others = rules[index], [*rules[:index], *rules[index + 1 :]]
        gain = self.loss(others) - self.loss(rules)
        return float(self.judge.net_gain(gain, rule.charge, self.constraints.costs.prices(others)[rule.column]))

    def worth(self, choices: Sequence[Choice], n_stages: int) -> float:
        """The cascade loss of a run of choices, with chance and prices allowed for. A short run keeps its last loss."""
        gains = [choice.gain for choice in choices] + [0.0] * (max(n_stages, 1) - len(choices))
        return self.cascade(self.judge.base_loss - np.cumsum(gains))

    def loss(self, rules: Rules) -> float:
        """The stage loss after these rules."""
        if _as_set(rules) not in self._losses:
            loss, nats = self.judge.summed(self.stage_tables(rules))
            self._losses[_as_set(rules)] = loss[-1], nats[-1]
        return self._losses[_as_set(rules)][0]

    def patterns(self, rules: Rules) -> Patterns:
        """The rows merged by their answers to these rules, on which other points and orders can be judged."""
        conditions = [(rule.column, rule.answers) for rule in rules]
        if not set(conditions) <= set(self._patterns[0]):
            self._patterns = conditions, self._data.patterns(rules)
        known, patterns = self._patterns
        return patterns.of_rules([known.index(condition) for condition in conditions])

    def stage_tables(self, rules: Rules) -> list[CountTables]:
        """For each column of points, the tables of stage 0 and each later one."""
        return self.patterns(rules).stage_tables(points_array(rules, self.width))

    def beats_chance(self, rules: Rules, choice: Choice) -> bool:
        """Whether a choice from `extend(rules)` gains enough by itself to move the default stage on."""
        gain = self._losses[_as_set(rules)][1] - choice.nats
        return bool(gain > stage_charges([choice.rule], len(self.bins.columns), self.width)[0])

    def best_order(self, rules: Rules, beam: int = 1) -> list[CodedRule]:
        """The rules in the order with the lowest cascade loss that a beam of this width finds, the prefix first."""

        def next_rules(asked: Sequence[int]) -> dict[int, float]:
            before = [rules[i] for i in asked]
            places = [slot.required for slot in self.constraints.pending(before)] or [-1]
            prices = self.constraints.costs.prices(before)
            return {
                i: prices[rule.column] for i, rule in enumerate(rules) if i not in asked and rule.required in places
            }

        points = points_array(rules, self.width)
        return [rules[i] for i in best_order(self.patterns(rules), points, self.judge, self.cascade, beam, next_rules)]

    def _open_slots(self, rules: Rules) -> list[Slot]:
        stop = self.constraints.stop_loss
        good_enough = stop is not None and not self.constraints.pending(rules) and self.loss(rules) <= stop
        return [] if good_enough else self.constraints.slots(rules)

    def _best(self, rules: Rules, slots: Sequence[Slot], keep: int | None, shortlist: int | None) -> list[Choice]:
        shortlist = shortlist if self.judge.follows_likelihood else None
        found = [choice for slot in slots for choice in self._for_slot(_as_set(rules), slot, keep, shortlist)]
        if len(found) < 2:
            return found
        keys = [(choice.gain, choice.nats + choice.rule.charge, sum(map(abs, choice.rule.points))) for choice in found]
        ranked = self.judge.ranked(*map(np.array, zip(*keys, strict=True)))
        return [found[i] for i in varied(ranked, np.array([choice.rule.column for choice in found]), keep)]

    def _for_slot(
        self, rules: tuple[CodedRule, ...], slot: Slot, keep: int | None, shortlist: int | None
    ) -> list[Choice]:
        question = rules, slot.required, slot.columns.tobytes(), keep, shortlist
        if question not in self._choices:
            totals = [total_range(rules, k) for k in range(self.width)]
            prices, found = self.constraints.costs.prices(rules), []
            for block in self._blocks(slot.columns, sum(map(len, totals))):
                candidates = Candidates(self.bins.span(block), self._data.counts(rules, block), totals, slot.members)
                if rules not in self._losses:
                    loss, nats = self.judge.summed(candidates.stage)
                    self._losses[rules] = loss[0], nats[0]
                chooser = Chooser(candidates, slot, self.judge, self.bins, self.constraints.directions, prices)
                chooser.exclude(rules)
                found += chooser.best(self._binarizer, self._losses[rules][0], keep, shortlist)
            self._losses.update({_as_set([*rules, choice.rule]): (choice.loss, choice.nats) for choice in found})
            self._choices[question] = found
        return self._choices[question]

    def _blocks(self, columns: IntArray, n_totals: int) -> Iterator[IntArray]:
        """Runs of columns whose counts take a bounded amount of memory."""
        if len(columns) and len(self.bins.whole.column) * 2 * n_totals <= BLOCK_CELLS:
            yield columns
            return
        cells = np.cumsum(self.bins.sizes[columns]) * (2 * n_totals)
        while len(columns):
            n = max(1, int(cells.searchsorted(BLOCK_CELLS)))
            yield columns[:n]
            columns, cells = columns[n:], cells[n:] - cells[n - 1]


def _as_set(rules: Rules) -> tuple[CodedRule, ...]:
    return tuple(sorted(rules))
