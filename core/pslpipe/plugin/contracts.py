"""What each family of components promises. `pslpipe.testing` checks a component against these."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    import click
    import pandas as pd

    from pslpipe.arrays import BoolArray, FloatArray, IntArray
    from pslpipe.card.model import Card
    from pslpipe.cli.result import Run
    from pslpipe.engine.binning import Bins
    from pslpipe.engine.candidates import ColumnCuts
    from pslpipe.engine.patterns import Patterns
    from pslpipe.engine.planning import Planner
    from pslpipe.engine.problem import Problem
    from pslpipe.engine.rules import CodedRule
    from pslpipe.engine.tables import CountTables
    from pslpipe.engine.unlabelled import PULabels
    from pslpipe.table.reading import ReadOptions


class Binarizer(Protocol):
    """Chooses the cuts of one column that are worth trying, given the rules so far.

    It is called once a column and stage, and returns at least one index from `range(column.n_cuts)`. The engine then
    tries each with every score. A binarizer with the attribute `every_cut = True` is never called.
    """

    def __call__(self, column: ColumnCuts, /) -> Sequence[int] | IntArray: ...


class Calibrator(Protocol):
    """Turns a batch of count tables into risks.

    `fit` returns an array shaped like `tables.events`: within 0..1, never falling along a table, and finite at totals
    that hold no weight. A table's risks depend neither on the other tables, nor on empty totals, nor on a shift of all
    totals.

    An optional `finalize(tables, n_rules)` gives the risks that go on the card, under the same promises. It gets one
    table for each committed stage, and the number of rules behind each, so it can shrink for what the search gained by
    chance.
    """

    def fit(self, tables: CountTables, /) -> FloatArray: ...


class StageLoss(Protocol):
    """Says how bad each table's risks are: one finite number a table, lower being better.

    The loss depends neither on the other tables nor on empty totals. Optional attributes tell the engine more.
    `follows_likelihood = True` lets a search screen candidates by their likelihood, and `is_likelihood = True` says that
    the loss is the nats for each row, which the engine has anyway. `as_published = True` asks for the paper's search,
    with no charge for chance on a cut, no tie-break by log loss and no early stop.
    """

    def __call__(self, tables: CountTables, risk: FloatArray, /) -> FloatArray: ...


class Search(Protocol):
    """Returns at most `problem.max_stages` rules, in the order in which they are asked.

    It never sees rows. Rules that come from `problem.extend` and `problem.replace`, in an order that
    `problem.best_order` or their own history gives, keep to the user's constraints.
    """

    def __call__(self, problem: Problem, /) -> Sequence[CodedRule]: ...


class PUSampler(Protocol):
    """Says how far each row is an event, given the rows' features and which of them are labelled positives.

    A labelled row's share is 1. An unlabelled row's is hard or soft, and comes from a model that did not see the row.
    The mean share is the prior, and must match `prior` if that is given. Options called `estimator`, `random_state` or
    `n_jobs` that are None are filled in by the caller. Data that do not determine a prior raise a `PriorError`.
    """

    def __call__(self, X: Any, labelled: BoolArray, prior: float | None, /) -> PULabels: ...


class Scorer(Protocol):
    """One figure for 0/1 outcomes and their predicted risks. It must honour `sample_weight`.

    Lower is better, unless the scorer has the attribute `greater_is_better = True`. An optional
    `on_tables(tables, risk)` gives the same figure for a whole batch of count tables at once.
    """

    def __call__(self, y_true: Any, y_prob: Any, /, sample_weight: Any = None) -> float: ...


class Exporter(Protocol):
    """Writes the card up to a stage as text. Users' names and categories must stay text in the result.

    If it scores rows, it must agree with `card.total_points` on every one. It raises `CardError` for a card that it
    cannot express.
    """

    def __call__(self, card: Card, stage: int, /) -> str: ...


class Reader(Protocol):
    """Reads files with one of its `suffixes`, or optional leading `signatures`, as frames with the same columns.

    The index is each row's number in the file, for messages. With `options.chunk_rows` set, memory should not grow
    with the file. A file that can be read in more than one way raises `DataError`.
    """

    @property
    def suffixes(self) -> tuple[str, ...]: ...

    def __call__(self, path: Path, options: ReadOptions, /) -> Iterator[pd.DataFrame]: ...


class RunStep(Protocol):
    """Adds `options` to `pslpipe run`. Both methods get those options' values by name, on every run.

    `outputs` comes before any work, and names the files that the step will write. The call comes after the fit, and may
    add to `run.text` and `run.content`. The step's module must import nothing heavy, since `run --help` loads it.
    """

    @property
    def options(self) -> Sequence[click.Option]: ...

    def outputs(self, **values: Any) -> list[str | None]: ...

    def __call__(self, run: Run, /, **values: Any) -> None: ...


class Counts(Protocol):
    """Binned rows, wherever they live. Both calls are stateless, and their results add up over partitions."""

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
