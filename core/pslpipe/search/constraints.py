"""The expert's knowledge and the user's limits, which bind every search."""

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

from pslpipe.arrays import IntArray
from pslpipe.counts.rules import CodedRule
from pslpipe.errors import SettingError
from pslpipe.search.costs import Costs
from pslpipe.search.directions import Directions
from pslpipe.search.prefix import Slot


@attrs.frozen(eq=False)
class Constraints:
    """Which slots are open after some rules."""

    scores: frozenset[int]
    max_stages: int
    max_rules: int
    max_rules_per_column: int | None
    prefix: Sequence[Slot]
    prefix_ordered: bool
    directions: Directions
    stop_loss: float | None
    costs: Costs
    columns: IntArray  # those that may be asked

    def __attrs_post_init__(self) -> None:
        required = [int(slot.columns[0]) for slot in self.prefix]
        if not self.costs.affordable(required)[required].all():
            raise SettingError(f"The columns of the prefix cost more than the budget of {self.costs.budget}.")
        if len(set(required)) > self.max_stages:
            raise SettingError(f"The prefix has {len(set(required))} columns, but max_stages is {self.max_stages}.")
        if len(required) > self.max_rules:
            raise SettingError(f"The prefix has {len(required)} rules, but max_rules is {self.max_rules}.")

    @cached_property
    def _any_column(self) -> Slot:
        """A question whose condition or points the user has fixed gets no further rule."""
        fixed = [slot.columns[0] for slot in self.prefix if slot.is_fixed]
        return Slot(np.setdiff1d(self.columns, fixed) if fixed else self.columns, self.scores)

    def slots(self, rules: Sequence[CodedRule]) -> list[Slot]:
        """What may come after these rules."""
        if len(rules) >= self.max_rules:
            return []
        return self.pending(rules) or [self.free_slot(rules)]

    def pending(self, rules: Sequence[CodedRule]) -> list[Slot]:
        """The places of the prefix that may come next."""
        filled = {rule.place for rule in rules}
        slots = [slot for slot in self.prefix if slot.place not in filled]
        if self.prefix_ordered:
            return slots[:1]
        # A column's fixed conditions go before its free ones, which could otherwise take the same cut.
        fixed = {slot.columns[0] for slot in slots if slot.position is not None}
        return [slot for slot in slots if slot.position is not None or slot.columns[0] not in fixed]

    def n_stages(self, columns: Sequence[int]) -> int:
        """The number of questions that rules on these columns make."""
        return len(set(self.costs.owners[list(columns)].tolist()))

    def free_slot(self, rules: Sequence[CodedRule]) -> Slot:
        used = [rule.column for rule in rules]
        is_full = self.n_stages(used) >= self.max_stages
        if not is_full and self.max_rules_per_column is None and self.costs.budget is None:
            return self._any_column
        n_rules = np.bincount(used, minlength=len(self.costs.by_column))
        is_open = (n_rules < (self.max_rules_per_column or np.inf)) & (self.costs.is_asked(used) | (not is_full))
        if self.costs.budget is not None:
            is_open &= self.costs.affordable(used)
        return Slot(self._any_column.columns[is_open[self._any_column.columns]], self.scores)

    def slot_of(self, rule: CodedRule, others: Sequence[CodedRule]) -> Slot:
        """What may take a rule's place."""
        return self.prefix[rule.place] if rule.is_required else self.free_slot(others)
