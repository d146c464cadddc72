"""The columns that a card must begin with, as places to fill."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from pslpipe import limits
from pslpipe.arrays import IntArray
from pslpipe.binning.bins import Bins
from pslpipe.card.bands import Limit
from pslpipe.counts.rules import NOT_REQUIRED
from pslpipe.errors import SettingError, no_such
from pslpipe.plugin.options import require_number
from pslpipe.search.directions import Directions
from pslpipe.table.columns import Column


@attrs.frozen
class Required:
    """A column that the card must begin with. Its condition and points may be fixed.

    The condition is `categories`, or `operator` and `cut`. Several cuts are several rules, each with its own `points`.
    """

    column: str | int
    cut: Any = None
    categories: Collection[Any] | None = None
    points: Any = None
    operator: str = ">"

    def one_by_one(self) -> list[Required]:
        """This requirement as one for each cut."""
        if self.operator not in (">", ">=", "<", "<="):
            raise SettingError(no_such("operator for a cut called", self.operator, [">", ">=", "<", "<="]))
        if self.cut is None:
            return [self]
        cuts = np.ravel(self.cut).tolist()
        points = [None] * len(cuts) if self.points is None else np.ravel(self.points).tolist()
        for cut in cuts:
            require_number(f"The cut for {self.column!r}", cut, -1e300, 1e300)
        if not len(set(cuts)) == len(cuts) == len(points) > 0:
            raise SettingError(f"The cuts for {self.column!r} must differ, and if one has points, each must.")
        return [attrs.evolve(self, cut=cut, points=value) for cut, value in zip(cuts, points, strict=True)]

    @property
    def limit(self) -> Limit:
        return Limit(float(self.cut), inclusive=self.operator in (">", "<="))

    @property
    def is_below(self) -> bool:
        return self.cut is not None and self.operator.startswith("<")


@attrs.frozen(eq=False)
class Slot:
    """What may fill one place on the card."""

    columns: IntArray
    scores: frozenset[int]
    place: int = NOT_REQUIRED  # in the prefix
    position: int | None = None  # of a fixed condition, within its one column
    members: IntArray | None = None  # the bins of fixed categories
    fixed_points: bool = False
    is_below: bool = False  # whether a fixed cut is met by the values below it

    @property
    def is_required(self) -> bool:
        return self.place != NOT_REQUIRED

    @property
    def is_fixed(self) -> bool:
        """Whether the user gave its condition or its points."""
        return self.fixed_points or self.position is not None

    @property
    def is_fully_fixed(self) -> bool:
        return self.fixed_points and self.position is not None

    @cached_property
    def sizes(self) -> IntArray:
        """The scores without their signs, rising."""
        return np.array(sorted({abs(score) for score in self.scores}))

    @property
    def is_symmetric(self) -> bool:
        return len(self.scores) == 2 * len(self.sizes)


def as_required(item: Any) -> Required:
    if not isinstance(item, Mapping):
        return item if isinstance(item, Required) else Required(item)
    if wrong := set(item) - set(attrs.fields_dict(Required)):
        raise SettingError(no_such("field of a required rule called", wrong.pop(), attrs.fields_dict(Required)))
    if "column" not in item:
        raise SettingError(f"A required rule must name its column: {item!r}.")
    return Required(**item)


def required_slot(place: int, item: Required, bins: Bins, scores: frozenset[int], directions: Directions) -> Slot:
    c = bins.find(item.column)
    column = bins.columns[c]
    if item.points is not None:
        require_number(f"The points for {column.name!r}", item.points, -limits.POINTS, limits.POINTS, whole=True)
        if item.points == 0 or (
            item.points * (-1 if item.is_below else 1) * directions.by_column[c] < 0 and item.categories is None
        ):
            raise SettingError(f"The points for {column.name!r} must not be 0, or go against its direction.")
        scores = frozenset([int(item.points)])
    slot = Slot(np.array([c]), scores, place, fixed_points=item.points is not None)
    if (
        column.kind == "yes/no"
        and item.categories is None
        and (item.points is not None if item.cut is None else 0 <= item.limit.highest < 1)
    ):
        item = Required(
            item.column, categories=["no" if item.is_below else "yes"]
        )  # its one cut, which is all that points can refer to
    if (item.categories if column.kind == "number" else item.cut) is not None:
        right = "a cut" if column.kind == "number" else "categories"
        raise SettingError(f"A fixed condition on {column.name!r} takes {right}.")
    if item.cut is not None:
        return attrs.evolve(
            slot, position=int(np.searchsorted(bins.cuts[c], item.limit.highest)), is_below=item.is_below
        )
    if item.categories is None:
        return slot
    members = _members(column, [item.categories] if isinstance(item.categories, str) else item.categories)
    n_others = len(column.categories) - len(members)
    if bins.is_category[c] or members[0] == n_others:
        return attrs.evolve(slot, position=n_others - 1, members=members)
    if members[-1] != len(members) - 1:
        raise SettingError(
            f"{column.name!r} is ordered, so a fixed condition must name its lowest or highest categories."
        )
    return attrs.evolve(slot, position=len(members) - 1, members=members)


def _members(column: Column, names: Collection[Any]) -> IntArray:
    for name in names:
        if np.isnan(column.position_of(name)):
            raise SettingError(no_such(f"category of {column.name!r} called", name, column.categories))
    members = np.unique([int(column.position_of(name)) for name in names])
    if not 0 < len(members) < len(column.categories):
        raise SettingError(f"A fixed condition on {column.name!r} must name some of its categories, but not all.")
    return members
