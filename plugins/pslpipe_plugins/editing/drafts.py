"""A question while it is being edited."""

import re
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from pslpipe import IntArray, Question, SettingError
from pslpipe.card import Limit
from pslpipe.errors import no_such
from pslpipe.pipeline import as_list
from pslpipe.table import Column, to_number
from pslpipe_plugins.banding.questions import Division, divided, division_of

CUT = re.compile(r"(>=|<=|[<>≥≤]|)\s*(.*)")


@attrs.define(eq=False)
class Draft:
    """`old` is None for a question that is new. A `division` or `points` of None is still to be found.

    `points` are the user's, as whole steps at `[column of points, band]`, and `missing` those for "not known".
    """

    source: Column
    old: Question | None
    division: Division | None = None
    points: IntArray | None = None
    missing: IntArray | None = None

    @property
    def is_untouched(self) -> bool:
        return self.old is not None and self.division is None and self.points is None and self.missing is None

    @property
    def needs_points(self) -> bool:
        return self.points is None and (self.old is None or self.division is not None)

    def divide(self, division: Division) -> None:
        if self.old is None or list(division) != list(division_of(self.old)):
            self.division = division

    def cut_at(self, cuts: Any) -> None:
        """A plain number keeps the side that the question's own cuts belong to: "up to 65", unless those say "under"."""
        if self.source.kind != "number":
            raise SettingError(f"{self.source.name!r} holds categories, so it takes groups, not cuts.")
        is_inclusive = not self.old or not self.old.limits or any(limit.inclusive for limit in self.old.limits)
        limits = set()
        for cut in as_list(cuts):
            operator, text = CUT.findall(str(cut).strip())[0]
            if (number := to_number(text)) is None or not np.isfinite(number):
                raise SettingError(
                    f"A cut of {self.source.name!r} must be a number, such as 65 or '>=65', not {cut!r}."
                )
            limits.add(Limit(number, operator in (">", "<=", "≤") if operator else is_inclusive))
        if not limits:
            raise SettingError(f"{self.source.name!r} needs at least one cut. To leave it out, drop it.")
        self.divide(sorted(limits))

    def round_to(self, step: float) -> None:
        limits = self.old.limits if self.division is None and self.old else self.division or ()
        rounded = {Limit(float(f"{np.floor(cut / step + 0.5) * step:.12g}"), inclusive) for cut, inclusive in limits}  # type: ignore[operator, arg-type]
        self.division = None
        self.divide(sorted(rounded))

    def group_as(self, groups: Sequence[Any]) -> None:
        """The categories that are not named make one more band, which comes first."""
        column = self.source
        if column.kind == "number":
            raise SettingError(f"{column.name!r} holds numbers, so it takes cuts, not groups.")
        for name in (name for group in groups for name in as_list(group) if np.isnan(column.position_of(name))):
            raise SettingError(no_such(f"category of {column.name!r} called", name, column.shown_categories))
        bands = [sorted({int(column.position_of(name)) for name in as_list(group)}) for group in groups]
        named = [position for band in bands for position in band]
        bands.insert(0, [position for position in range(len(column.categories)) if position not in named])
        if len(set(named)) < len(named) or sum(map(bool, bands)) < 2:
            raise SettingError(f"The groups of {column.name!r} must make two or more bands, with each category in one.")
        self.division = [tuple(column.categories[position] for position in band) for band in bands if band]

    def bands(self) -> Division:
        assert self.division is not None or self.old
        return division_of(self.old) if self.division is None and self.old else self.division or ()

    def n_bands(self) -> int:
        return len(self.bands()) + (self.source.kind == "number") + len(self.source.special_values)

    def numbered(self) -> Question:
        """The question with each band's position as its points, and the next number for "not known"."""
        return self.question(np.arange(self.n_bands() + 1)[None], 1.0)

    def question(self, points: IntArray, step: float) -> Question:
        """`points` has those for "not known" last."""
        return attrs.evolve(
            divided(self.source, self.bands(), points, step), either=self.old.either if self.old else ()
        )
