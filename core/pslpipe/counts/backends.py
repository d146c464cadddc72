"""Where binned rows live, and how they are counted there."""

from collections.abc import Sequence
from typing import Any, Protocol

import attrs

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.binning.bins import Bins
from pslpipe.binning.planning import Planner
from pslpipe.counts.counting import CodedRows
from pslpipe.counts.patterns import Patterns
from pslpipe.counts.rules import CodedRule
from pslpipe.plugin.registry import registry


class Counts(Protocol):
    """Binned rows, wherever they live. Both calls are stateless, and their results add up over partitions.

    An optional `gathered()` gives all rows as `CodedRows` in one place, which a guide needs.
    """

    @property
    def bins(self) -> Bins: ...

    def counts(self, rules: Sequence[CodedRule], columns: IntArray, /) -> list[FloatArray]:
        """For each column of points, the weight at `[bin, total, is event]`, with the columns' bins end to end.

        The totals run over `total_range(rules, k)`.
        """

    def patterns(self, rules: Sequence[CodedRule], /) -> Patterns:
        """The weight of each class at each combination of answers to the rules."""


class Backend(Protocol):
    """Bins one kind of data, and counts it.

    `prepare` reads rows with `planner.read`, has `planner.plan` find the bins on them (or on a sample that holds every
    class and category), and codes all rows with those bins. Data that no backend accepts is handled in memory.
    """

    def accepts(self, X: Any, /) -> bool: ...

    def prepare(self, X: Any, y: Any, sample_weight: Any, planner: Planner, /) -> Counts: ...


@attrs.frozen
class InMemory:
    """The backend for arrays and frames, and for anything that no other backend accepts."""

    def accepts(self, X: Any) -> bool:
        return True

    def prepare(self, X: Any, y: Any, sample_weight: Any, planner: Planner) -> CodedRows:
        cohort = planner.read(X, y, sample_weight)
        return CodedRows.of(cohort, planner.plan(cohort), planner.n_jobs)


def backend_for(X: Any) -> Backend:
    backends: list[Backend] = registry().family("backends").working()
    return next((backend for backend in backends if backend.accepts(X)), InMemory())
