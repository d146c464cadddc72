"""The expert's knowledge and the user's limits, which bind every search."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from pslpipe import limits
from pslpipe.arrays import IntArray
from pslpipe.engine.binning import Bins
from pslpipe.engine.costs import Costs
from pslpipe.engine.rules import CodedRule
from pslpipe.errors import SettingError, no_such
from pslpipe.plugin.options import require_number
from pslpipe.table.frames import find_name

DIRECTIONS = {1: 1, "up": 1, "+": 1, -1: -1, "down": -1, "-": -1, 0: 0}


@attrs.frozen
class Required:
    """A column that the card must begin with. Its condition (`column > cut`, or `categories`) and points may be fixed."""

    column: str | int
    cut: float | None = None
    categories: Collection[Any] | None = None
    points: int | None = None


@attrs.frozen(eq=False)
class Slot:
    """What may fill one place on the card."""

    columns: IntArray
    scores: frozenset[int]
    required: int = -1
    position: int | None = None  # of a fixed condition, within its one column
    members: IntArray | None = None  # the bins of fixed categories
    fixed_points: bool = False

    @cached_property
    def sizes(self) -> IntArray:
        """The scores without their signs, rising."""
        return np.array(sorted({abs(score) for score in self.scores}))


def as_required(item: Any) -> Required:
    if not isinstance(item, Mapping):
        return item if isinstance(item, Required) else Required(item)
    if wrong := set(item) - set(attrs.fields_dict(Required)):
        raise SettingError(no_such("field of a required rule called", wrong.pop(), attrs.fields_dict(Required)))
    return Required(**item)


class Constraints:
    def __init__(
        self,
        bins: Bins,
        scores: Collection[int],
        max_stages: int,
        *,
        max_rules_per_column: int | None = None,
        prefix: Sequence[Required] = (),
        prefix_ordered: bool = True,
        directions: Mapping[str | int, Any] | None = None,
        stop_loss: float | None = None,
        costs: Costs | None = None,
    ) -> None:
        self.costs = costs or Costs(np.ones(len(bins.columns)))
        self._bins, self.scores, self.max_stages, self.stop_loss = bins, frozenset(scores), max_stages, stop_loss
        self._most_per_column, self._ordered = max_rules_per_column, prefix_ordered
        self._free = Slot(np.arange(len(bins.columns)), self.scores)
        if bins.outcome.event is None:
            uneven = self.scores != {-score for score in self.scores}
            if uneven or directions or any(item.points is not None for item in prefix):
                raise SettingError(
                    "A multiclass card needs a symmetric score_set, and takes no directions or fixed points."
                )
        # 1 if a higher value may only raise the risk, -1 if it may only lower it.
        self.directions = np.zeros(len(bins.columns), np.int64)
        for name, direction in (directions or {}).items():
            if direction not in DIRECTIONS:
                raise SettingError(no_such(f"direction for {name!r} called", direction, DIRECTIONS))
            if bins.is_category[column := self._find(name)]:
                raise SettingError(f"Column {name!r} holds categories, which have no order, so it takes no direction.")
            self.directions[column] = DIRECTIONS[direction]
        self.prefix = [self._required_slot(place, item) for place, item in enumerate(prefix)]
        if not self.costs.affordable(required := [int(slot.columns[0]) for slot in self.prefix])[required].all():
            raise SettingError(f"The columns of the prefix cost more than the budget of {self.costs.budget}.")
        if len(prefix) > max_stages:
            raise SettingError(f"The prefix has {len(prefix)} rules, but max_stages is {max_stages}.")

    def slots(self, rules: Sequence[CodedRule]) -> list[Slot]:
        """What may come after these rules."""
        if len(rules) >= self.max_stages:
            return []
        return self.pending(rules) or [self.free_slot(rules)]

    def pending(self, rules: Sequence[CodedRule]) -> list[Slot]:
        """The places of the prefix that may come next."""
        filled = {rule.required for rule in rules}
        slots = [slot for slot in self.prefix if slot.required not in filled]
        if self._ordered:
            return slots[:1]
        # A column's fixed conditions go before its free ones, which could otherwise take the same cut.
        fixed = {slot.columns[0] for slot in slots if slot.position is not None}
        return [slot for slot in slots if slot.position is not None or slot.columns[0] not in fixed]

    def free_slot(self, rules: Sequence[CodedRule]) -> Slot:
        if self._most_per_column is None and self.costs.budget is None:
            return self._free
        used = [rule.column for rule in rules]
        has_room = np.bincount(used, minlength=len(self.directions)) < (self._most_per_column or np.inf)
        return Slot(np.flatnonzero(has_room & self.costs.affordable(used)), self.scores)

    def slot_of(self, rule: CodedRule, others: Sequence[CodedRule]) -> Slot:
        """What may take a rule's place."""
        return self.prefix[rule.required] if rule.required >= 0 else self.free_slot(others)

    def _find(self, name: str | int) -> int:
        found = self._bins.inputs[find_name(self._bins.inputs, name)]
        if found in self._bins.left_out:
            raise SettingError(f"Column {found!r} cannot be used: {self._bins.left_out[found]}.")
        return [column.name for column in self._bins.columns].index(found)

    def _required_slot(self, place: int, item: Required) -> Slot:
        c = self._find(item.column)
        column, scores = self._bins.columns[c], self.scores
        if item.points is not None:
            require_number(f"The points for {column.name!r}", item.points, -limits.POINTS, limits.POINTS, whole=True)
            if item.points == 0 or (item.points * self.directions[c] < 0 and column.kind == "number"):
                raise SettingError(f"The points for {column.name!r} must not be 0, or go against its direction.")
            scores = frozenset([int(item.points)])
        slot = Slot(np.array([c]), scores, place, fixed_points=item.points is not None)
        if (item.categories if column.kind == "number" else item.cut) is not None:
            right = "a cut" if column.kind == "number" else "categories"
            raise SettingError(f"A fixed condition on {column.name!r} takes {right}.")
        if item.cut is not None:
            return attrs.evolve(slot, position=int(np.searchsorted(self._bins.cuts[c], item.cut)))
        if item.categories is None:
            return slot
        names = [item.categories] if isinstance(item.categories, str) else item.categories
        for name in names:
            if np.isnan(column.position_of(name)):
                raise SettingError(no_such(f"category of {column.name!r} called", name, column.categories))
        members = np.unique([int(column.position_of(name)) for name in names])
        if not 0 < len(members) < len(column.categories):
            raise SettingError(f"A fixed condition on {column.name!r} must name some of its categories, but not all.")
        return attrs.evolve(slot, position=len(column.categories) - len(members) - 1, members=members)
