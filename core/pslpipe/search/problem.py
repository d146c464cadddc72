"""What a search works on: it asks for the best next rules, and never sees a row."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.card.rules import NO, YES
from pslpipe.counts.backends import Counts
from pslpipe.counts.patterns import Patterns
from pslpipe.counts.rules import CodedRule, points_array, total_range
from pslpipe.counts.tables import CountTables
from pslpipe.search.candidates import Binarizer, Candidates
from pslpipe.search.choosing import Choice, Chooser
from pslpipe.search.constraints import Constraints
from pslpipe.search.judging import TIE, Judge
from pslpipe.search.ordering import best_order
from pslpipe.search.policy import SearchPolicy
from pslpipe.search.prefix import Slot
from pslpipe.search.shortlist import Quota

BLOCK_CELLS = 2**20
Rules = Sequence[CodedRule]


class Problem:
    """One fit. It remembers its answers by the set of rules, so that no set is counted twice, and ends with the fit.

    Attributes
    ----------
    max_rules, max_stages : the most rules that a search may return, and the most columns among them.
    scores : the points that a rule may have, rising.
    width : the number of columns of points: 1, or with three or more classes one for each.
    weight : that of all rows.
    bins : the columns and their cuts. A rule's `column` is a position in `bins.columns`.
    """

    def __init__(
        self,
        data: Counts,
        constraints: Constraints,
        judge: Judge,
        binarizer: Binarizer,
        policy: SearchPolicy,
        cascade: Callable[[FloatArray], float],
    ) -> None:
        self._data, self._constraints, self._judge = data, constraints, judge
        self._binarizer, self._policy, self._cascade = binarizer, policy, cascade
        self.max_rules, self.max_stages = constraints.max_rules, constraints.max_stages
        self.scores = sorted(constraints.scores)
        self.width = len(data.bins.outcome.scored)
        self.weight = judge.weight
        self.bins = data.bins
        self._choices: dict[Any, list[Choice]] = {}
        self._patterns: tuple[list[tuple[int, bytes]], Patterns] | None = None
        self._losses: dict[tuple[CodedRule, ...], tuple[float, float]] = {}

    def extend(
        self, rules: Rules, *, keep: int | None = 1, shortlist: int | None = None, columns: Sequence[int] | None = None
    ) -> list[Choice]:
        """The best rules to come next, best first: `keep` of them, or all. Empty once the card is full, or no rule
        beats chance.

        With `shortlist`, only so many conditions are judged exactly, if the loss follows the likelihood. `columns`
        narrows the search once the user's prefix is used up.
        """
        slots, quota = self._open_slots(rules), Quota(shortlist, keep)
        if not slots or slots[0].is_required:
            return self._best(rules, slots, quota)
        if columns is not None:
            slots = [Slot(np.intersect1d(slots[0].columns, columns), slots[0].scores)]
        choices = self._best(rules, slots, quota)
        return choices if self._policy.paper else [choice for choice in choices if self.beats_chance(rules, choice)]

    def rank_columns(self, rules: Rules, *, screened: bool = False) -> list[Choice]:
        """The best rule to come next from each column, best first. If `screened`, only one condition of each is judged."""
        return self._best(rules, self._open_slots(rules), Quota(1 if screened else None, per_column=True))

    def replace(self, rules: Rules, index: int, *, shortlist: int | None = None) -> Choice | None:
        """The best rule for one place, given all the others."""
        others = [*rules[:index], *rules[index + 1 :]]
        slot = self._constraints.slot_of(rules[index], others)
        return next(iter(self._best(others, [slot], Quota(shortlist))), None)

    def improves(self, rules: Rules, index: int, choice: Choice, margin: float = 0.0) -> bool:
        """Whether a choice from `replace` is better than the rule in that place, by `margin` nats."""
        rule, others = rules[index], [*rules[:index], *rules[index + 1 :]]
        price = self._constraints.costs.prices(others)[rule.column]
        present = self._judge.net_gain(self.loss(others) - self.loss(rules), rule.penalty, price)
        return bool(choice.gain > present + margin * self._judge.loss_per_nat + TIE)

    def beats_chance(self, rules: Rules, choice: Choice) -> bool:
        """Whether a choice from `rank_columns(rules)` gains enough, in likelihood or in loss, to be added."""
        loss, nats = self._losses[_as_set(rules)]
        if choice.loss > loss + TIE:
            return False
        gain = nats - choice.nats
        if not self._judge.follows_likelihood:
            gain = max(gain, (loss - choice.loss) / max(self._judge.loss_per_nat, TIE / self.weight))
        base = self._judge.base_nats, self.weight
        return self._policy.gains_enough(choice.rule, gain, choice.nats, base, len(self.bins.columns))

    def has_prefix(self, rules: Rules) -> bool:
        """Whether the rules fill every place of the user's prefix."""
        return not self._constraints.pending(rules)

    def has_fixed_points(self, rule: CodedRule) -> bool:
        return rule.is_required and self._constraints.prefix[rule.place].fixed_points

    def loss(self, rules: Rules) -> float:
        """The stage loss after these rules."""
        if _as_set(rules) not in self._losses:
            patterns, points = self.patterns(rules), points_array(rules, self.width)
            loss, nats = self._judge.summed([patterns.tables(column[None], k) for k, column in enumerate(points)])
            self._losses[_as_set(rules)] = loss[0], nats[0]
        return self._losses[_as_set(rules)][0]

    def cascade_loss(self, choices: Sequence[Choice], n_stages: int) -> float:
        """The cascade loss of a run of choices, with penalties and prices allowed for. A short run keeps its last loss."""
        gains = [choice.gain for choice in choices] + [0.0] * (max(n_stages, 1) - len(choices))
        return self._cascade(self._judge.base_loss - np.cumsum(gains))

    def patterns(self, rules: Rules) -> Patterns:
        """The rows merged by their answers to these rules, on which other points and orders can be judged."""
        conditions = [_condition(rule) for rule in rules]
        if self._patterns is None or not set(conditions) <= set(self._patterns[0]):
            unmirrored = [rule if rule.answers[0] == NO else rule.mirrored() for rule in rules]
            self._patterns = conditions, self._data.patterns(unmirrored)
        known, patterns = self._patterns
        mirrored = [place for place, rule in enumerate(rules) if rule.answers[0] == YES]
        return patterns.of_rules([known.index(condition) for condition in conditions], mirrored)

    def best_table(self, tables: CountTables) -> int:
        """The position of the table with the lowest stage loss. Of equals, the first."""
        loss, nats = self._judge(tables)
        return int(self._judge.ranked(-loss, nats, -np.arange(len(loss)))[0])

    def best_order(self, rules: Rules, beam: int = 1) -> list[CodedRule]:
        """The rules by question, in the order with the lowest cascade loss that a beam of this width finds."""
        columns = np.array([rule.column for rule in rules], int)

        def next_columns(asked: Sequence[int]) -> dict[int, float]:
            before = [rule for rule in rules if rule.column in asked]
            required = [int(slot.columns[0]) for slot in self._constraints.pending(before)]
            prices = self._constraints.costs.prices(before)
            return {column: prices[column] for column in required or columns.tolist() if column not in asked}

        patterns, points = self.patterns(rules), points_array(rules, self.width)
        order = best_order(patterns, points, columns, self._judge, self._cascade, beam, next_columns)
        return sorted(rules, key=lambda rule: order.index(rule.column))

    def _open_slots(self, rules: Rules) -> list[Slot]:
        stop = self._constraints.stop_loss
        is_good_enough = stop is not None and self.has_prefix(rules) and self.loss(rules) <= stop
        return [] if is_good_enough else self._constraints.slots(rules)

    def _best(self, rules: Rules, slots: Sequence[Slot], quota: Quota) -> list[Choice]:
        if not self._judge.follows_likelihood:  # screening estimates only the likelihood
            quota = quota._replace(shortlist=None)
        found = [choice for slot in slots for choice in self._for_slot(_as_set(rules), slot, quota)]
        if len(found) < 2:
            return found
        gains = np.array([choice.gain for choice in found])
        nats = np.array([choice.nats + choice.rule.penalty for choice in found])
        sizes = np.array([sum(map(abs, choice.rule.points)) for choice in found])
        columns = np.array([choice.rule.column for choice in found])
        return [found[i] for i in quota.kept(self._judge.ranked(gains, nats, sizes), columns)]

    def _for_slot(self, rules: tuple[CodedRule, ...], slot: Slot, quota: Quota) -> list[Choice]:
        request = rules, slot.place, slot.columns.tobytes(), quota
        if request not in self._choices:
            found = [choice for chooser in self._choosers(rules, slot) for choice in chooser.best(rules, quota)]
            self._losses.update({_as_set([*rules, choice.rule]): (choice.loss, choice.nats) for choice in found})
            self._choices[request] = found
        return self._choices[request]

    def _choosers(self, rules: tuple[CodedRule, ...], slot: Slot) -> Iterator[Chooser]:
        totals = [total_range(rules, k) for k in range(self.width)]
        for block in self._blocks(slot.columns, sum(map(len, totals))):
            counts = self._data.counts(rules, block)
            candidates = Candidates(self.bins.span(block), counts, totals, self._policy, slot.members)
            if rules not in self._losses:
                loss, nats = self._judge.summed(candidates.stage)
                self._losses[rules] = loss[0], nats[0]
            yield Chooser(
                candidates,
                slot,
                self.bins,
                self._judge,
                self._binarizer,
                self._policy,
                self._constraints.directions,
                prices=self._constraints.costs.prices(rules),
                loss_before=self._losses[rules][0],
            )

    def _blocks(self, columns: IntArray, n_totals: int) -> Iterator[IntArray]:
        """Runs of columns whose counts take a bounded amount of memory."""
        if len(columns) and len(self.bins.full_span.column) * 2 * n_totals <= BLOCK_CELLS:
            yield columns
            return
        cells = np.cumsum(self.bins.sizes[columns]) * (2 * n_totals)
        while len(columns):
            n = max(1, int(cells.searchsorted(BLOCK_CELLS)))
            yield columns[:n]
            columns, cells = columns[n:], cells[n:] - cells[n - 1]


class Search(Protocol):
    """Returns at most `problem.max_rules` rules, on at most `problem.max_stages` columns.

    A column's rules become one question, which is asked where the first of them stands. A search never sees rows. Rules
    that come from `problem.extend` and `problem.replace`, in an order that `problem.best_order` or their own history
    gives, keep to the user's constraints.
    """

    def __call__(self, problem: Problem, /) -> Sequence[CodedRule]: ...


def _condition(rule: CodedRule) -> tuple[int, bytes]:
    """The same for a rule and its mirror."""
    return rule.column, (rule if rule.answers[0] == NO else rule.mirrored()).answers


def _as_set(rules: Rules) -> tuple[CodedRule, ...]:
    return tuple(sorted(rules))
