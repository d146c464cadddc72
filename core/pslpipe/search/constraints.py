"""The expert's knowledge and the user's limits, which bind every search."""

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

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
    max_rules_per_column: int | None
    prefix: Sequence[Slot]
    prefix_ordered: bool
    directions: Directions
    stop_loss: float | None
    costs: Costs

    def __attrs_post_init__(self) -> None:
        required = [int(slot.columns[0]) for slot in self.prefix]
        if not self.costs.affordable(required)[required].all():
            raise SettingError(f"The columns of the prefix cost more than the budget of {self.costs.budget}.")
        if len(self.prefix) > self.max_stages:
            raise SettingError(f"The prefix has {len(self.prefix)} rules, but max_stages is {self.max_stages}.")

    @cached_property
    def _any_column(self) -> Slot:
        return Slot(np.arange(len(self.costs.by_column)), self.scores)

    def slots(self, rules: Sequence[CodedRule]) -> list[Slot]:
        """What may come after these rules."""
        if len(rules) >= self.max_stages:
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

    def free_slot(self, rules: Sequence[CodedRule]) -> Slot:
        if self.max_rules_per_column is None and self.costs.budget is None:
            return self._any_column
        used = [rule.column for rule in rules]
        has_room = np.bincount(used, minlength=len(self.costs.by_column)) < (self.max_rules_per_column or np.inf)
        return Slot(np.flatnonzero(has_room & self.costs.affordable(used)), self.scores)

    def slot_of(self, rule: CodedRule, others: Sequence[CodedRule]) -> Slot:
        """What may take a rule's place."""
        return self.prefix[rule.place] if rule.is_required else self.free_slot(others)
