"""Every column's bins, and the small whole numbers that stand for values from then on."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import attrs
import numpy as np
from scipy.special import gammaln

from pslpipe.arrays import BoolArray, FloatArray, IntArray
from pslpipe.binning.tails import End, Tail, decisive_cuts
from pslpipe.card.bands import Limit
from pslpipe.compiling import kernel
from pslpipe.errors import SettingError
from pslpipe.table.columns import Column
from pslpipe.table.evidence import Evidence
from pslpipe.table.frames import find_name
from pslpipe.table.outcome import Outcome
from pslpipe.threads import in_threads, thread_count

CHUNK_CELLS = 2**19
MOST_SLOTS = 1024


class Extent(NamedTuple):
    """A numeric column's lowest and highest finite value, and whether all are whole."""

    range: tuple[float, float] | None
    whole: bool


class Span(NamedTuple):
    """Some columns' bins end to end. Each column's last bin is for its gaps.

    A position also stands for a condition: "in a later bin than this", or at the last bin, "is missing".
    """

    columns: IntArray
    is_category: BoolArray
    starts: IntArray  # where each column's bins begin, and where the last one's end
    column: IntArray  # by position, from here on
    multiplicity: FloatArray  # ln of the number of conditions like this one in its column; infinite if there is none
    fine: BoolArray
    one_of_many: BoolArray  # a cut or set in a column that has several
    unordered: IntArray  # the positions of the categories, whose order is up to the search


@attrs.frozen(eq=False, slots=False)
class Bins:
    """The usable columns with their cuts, and what else the card needs to know of the training table.

    A category is a bin of its own. `left_out` gives the reason for each column that is not used. If the cuts come from
    a sample, `ends` are the tails that it may have missed, and `cuts_tails` says whether they may get cuts.
    """

    columns: tuple[Column, ...]
    cuts: tuple[FloatArray, ...]
    on_grid: tuple[BoolArray, ...]
    extents: tuple[Extent, ...]
    outcome: Outcome
    inputs: tuple[str, ...]
    named_inputs: bool
    left_out: dict[str, str]
    remarks: list[str]
    weight: float
    evidence: Evidence
    ends: Sequence[End]
    cuts_tails: bool
    exclusive: frozenset[Limit] = frozenset()  # the user's limits whose own value is above them

    @cached_property
    def sizes(self) -> IntArray:
        """The number of bins in each column, with the one for gaps."""
        return np.array([len(cuts) + 2 for cuts in self.cuts], np.int64)

    @cached_property
    def is_category(self) -> BoolArray:
        """Whether each column's bins have no order of their own."""
        return np.array([column.kind == "category" and not column.ordered for column in self.columns], bool)

    @cached_property
    def full_span(self) -> Span:
        starts = np.concatenate([[0], np.cumsum(self.sizes)])
        column = np.repeat(np.arange(len(self.columns)), self.sizes)
        rank, n_bins = np.arange(starts[-1]) - starts[column], self.sizes[column] - 1
        fine = np.zeros(len(column), bool)
        fine[rank < n_bins - 1] = ~np.concatenate(self.on_grid)
        n_grid = np.maximum(self.sizes - 2 - np.bincount(column, fine, len(self.columns)), 1)
        multiplicity = np.log(n_grid)[column]
        unordered = np.flatnonzero(self.is_category[column] & (rank < n_bins))
        # A set is one of all the sets of its size, and a set and its complement make the same rule.
        below, levels = rank[unordered] + 1, n_bins[unordered]
        multiplicity[unordered] += gammaln(levels + 1) - gammaln(below + 1) - gammaln(levels - below + 1) - np.log(2)
        multiplicity[starts[1:] - 2] = np.inf
        return Span(
            np.arange(len(self.columns)),
            self.is_category,
            starts,
            column,
            multiplicity,
            fine,
            (n_bins > 2) & (rank < n_bins),
            unordered,
        )

    def starts(self, columns: IntArray) -> IntArray:
        """Where each of these columns' bins begin when they stand end to end, and where the last one's end."""
        return (
            self.full_span.starts if len(columns) == len(self.columns) else np.append(0, np.cumsum(self.sizes[columns]))
        )

    def span(self, columns: IntArray) -> Span:
        if len(columns) == len(self.columns):
            return self.full_span
        whole, sizes, starts = self.full_span, self.sizes[columns], self.starts(columns)
        positions = np.arange(starts[-1]) + np.repeat(whole.starts[columns] - starts[:-1], sizes)
        column = whole.column[positions]
        unordered = np.flatnonzero(self.is_category[column] & (positions < whole.starts[column + 1] - 1))
        return Span(
            columns,
            self.is_category[columns],
            starts,
            column,
            whole.multiplicity[positions],
            whole.fine[positions],
            whole.one_of_many[positions],
            unordered,
        )

    def without(self, reasons: dict[str, str]) -> Self:
        """These bins less some columns, each with the reason."""
        kept = [i for i, column in enumerate(self.columns) if column.name not in reasons]
        return attrs.evolve(
            self,
            columns=tuple(self.columns[i] for i in kept),
            cuts=tuple(self.cuts[i] for i in kept),
            on_grid=tuple(self.on_grid[i] for i in kept),
            extents=tuple(self.extents[i] for i in kept),
            left_out=self.left_out | reasons,
            ends=[end for end in self.ends if end.column not in reasons],
        )

    @cached_property
    def position_of(self) -> dict[str, int]:
        return {column.name: position for position, column in enumerate(self.columns)}

    def find(self, name: str | int) -> int:
        """The position among `columns` of one that the user has named."""
        found = self.inputs[find_name(self.inputs, name)]
        if found in self.left_out:
            raise SettingError(f"Column {found!r} cannot be used: {self.left_out[found]}.")
        return self.position_of[found]

    def with_cuts(self, added: Sequence[tuple[str, float]], *, on_grid: bool) -> Self:
        """These bins with more cuts in some of the numeric columns."""
        if not added:
            return self
        cuts, grids = list(self.cuts), list(self.on_grid)
        for name, cut in added:
            c = self.position_of.get(name)
            if c is not None and self.columns[c].kind == "number":
                grid = [*cuts[c][grids[c]], cut] if on_grid else cuts[c][grids[c]]
                cuts[c] = np.union1d(cuts[c], [cut])
                grids[c] = np.isin(cuts[c], grid)
        return attrs.evolve(self, cuts=tuple(cuts), on_grid=tuple(grids))

    def with_tails(self, tails: Sequence[Sequence[Tail]]) -> Self:
        """These bins, plus the ranges and decisive cuts that the sample missed. `tails` is at `[partition][end]`."""
        if not self.ends:
            return self
        extents, added = list(self.extents), []
        for end, parts in zip(self.ends, zip(*tails, strict=True), strict=True):
            c = self.position_of[end.column]
            values = np.concatenate([extents[c].range or (), *(part.values for part in parts)])
            extents[c] = extents[c]._replace(range=(float(values.min()), float(values.max())))
            if self.cuts_tails:
                added += [(end.column, cut) for cut in decisive_cuts(parts, self.cuts[c])]
        return attrs.evolve(self, extents=tuple(extents)).with_cuts(added, on_grid=False)

    def limit_at(self, cut: float) -> Limit:
        """A cut is the last number of the bin below it."""
        return next((limit for limit in self.exclusive if limit.highest == cut), Limit(cut, inclusive=True))

    def _narrowed(self, cuts: FloatArray) -> FloatArray:
        narrow = cuts.astype(np.float32)
        is_exclusive = np.isin(cuts, [limit.highest for limit in self.exclusive])
        return np.sort(np.where(is_exclusive, np.nextafter(narrow, -np.inf), narrow))

    def encode(self, values: Sequence[FloatArray], n_jobs: int | None = None) -> IntArray:
        """Each value's bin at `[column, row]`, in the smallest type that holds it."""
        n_rows = len(values[0])
        codes = np.empty((len(values), n_rows), np.uint8 if self.sizes.max() <= 256 else np.uint16)
        # A float32 is compared with the cut as a float32, as the card will read it.
        typed_cuts = [
            self._narrowed(cuts) if v.dtype == np.float32 else cuts for cuts, v in zip(self.cuts, values, strict=True)
        ]
        cuts, starts = np.concatenate(typed_cuts, dtype=float), np.concatenate([[0], np.cumsum(self.sizes - 2)])
        # A tile stays in the cache, whether the table is stored by rows or by columns.
        width = min(len(values), 64)
        height = CHUNK_CELLS // width

        def encode_tile(corner: tuple[int, int]) -> None:
            column, row = corner
            tile = np.array([v[row : row + height] for v in values[column : column + width]], dtype=float)
            _encode(tile, cuts, starts[column:], codes[column:], row)

        corners = [(column, row) for row in range(0, n_rows, height) for column in range(0, len(values), width)]
        in_threads(encode_tile, corners, thread_count(codes.size, n_jobs))
        return codes


@kernel
def _encode(tile: FloatArray, cuts: FloatArray, starts: IntArray, codes: IntArray, first_row: int) -> None:
    """An even grid over the cuts narrows each value down to a few of them, and a binary search does the rest.

    That search has no branches, and goes a level at a time for all rows, so that the processor overlaps the rows.
    """
    n_slots = min(MOST_SLOTS, tile.shape[1] // 8 + 1)
    below, before = np.empty(tile.shape[1], np.uint32), np.empty(n_slots + 1, np.uint32)
    for c in range(len(tile)):
        values, rising, out = tile[c], cuts[starts[c] : starts[c + 1]], codes[c, first_row:]
        low, scale = (rising[0], n_slots / (rising[-1] - rising[0])) if len(rising) > 2 else (0.0, 0.0)
        for slot in range(len(before)):
            before[slot] = 0
        for cut in rising:
            before[_slot(cut, low, scale, n_slots) + 1] += 1
        crowd = 0
        for slot in range(n_slots):
            crowd = max(crowd, before[slot + 1])
            before[slot + 1] += before[slot]
        for i in range(len(values)):
            below[i] = min(before[_slot(values[i], low, scale, n_slots)], len(rising) - crowd) if scale else 0
        size = crowd + 1
        while size > 1:
            half = size // 2
            pivots = rising[half - 1 :]
            for i in range(len(values)):
                below[i] += np.uint32(half) * np.uint32(values[i] > pivots[below[i]])
            size -= half
        for i in range(len(values)):
            out[i] = below[i] if values[i] == values[i] else len(rising) + 1


@kernel
def _slot(value: float, low: float, scale: float, n_slots: int) -> Any:
    """The grid slot of a value. It never falls as the value rises, which is all that the search relies on."""
    place = (value - low) * scale
    return np.uint32(min(place, n_slots - 1.0) if place > 0 else 0.0)
