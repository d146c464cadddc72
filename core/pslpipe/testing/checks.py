"""Holds a component to its family's contract."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pslpipe.arrays import FloatArray
from pslpipe.binning.planning import Planner
from pslpipe.card.rules import UNKNOWN
from pslpipe.counts.backends import InMemory
from pslpipe.counts.rules import CodedRule, points_array
from pslpipe.counts.tables import CountTables
from pslpipe.errors import PslpipeError, PslpipeWarning, SettingError, no_such
from pslpipe.estimator import ProbabilisticScoringList
from pslpipe.plugin.registry import registry
from pslpipe.search.losses import stage_loss, weighted
from pslpipe.search.prefix import Required
from pslpipe.table.reading import ReadOptions
from pslpipe.testing.examples import check_learns, planted_table, require, same


def check_component(family: str, component: Any, **needs: Any) -> None:
    """`component` is a registered name, a class or an instance. A broken promise raises an `AssertionError` that names it.

    A reader needs the `path` of a file that it reads. A backend needs `convert`, from a pandas frame or series to its
    own kind of data. An exporter that scores rows needs `score(export, rows)`, which gives their totals by the export,
    unless that is SQL or a Python function like the built-in ones.
    """
    if family not in checked_families():
        raise SettingError(no_such("check for the family", family, checked_families()))
    check = CHECKS.get(family) or registry().family("checks").load(family)
    try:
        with warnings.catch_warnings(action="ignore", category=PslpipeWarning):  # they would speak of the check's data
            check(registry().family(family).create(component), **needs)
    except PslpipeError as error:
        raise AssertionError(str(error)) from error


def checked_families() -> list[str]:
    """The core's, and those for which a plugin offers a check."""
    return [*CHECKS, *registry().family("checks").names()]


def _awkward_tables() -> CountTables:
    """Rising, falling, separable, all at one total, with empty totals, and fractional."""
    events = [
        [1, 4, 9, 20, 30],
        [30, 9, 4, 2, 1],
        [0, 0, 0, 8, 9],
        [0, 0, 7, 0, 0],
        [0, 2, 0, 9, 0],
        [0.5, 0.1, 2, 1.5, 3],
    ]
    others = [
        [40, 20, 9, 5, 1],
        [1, 5, 9, 20, 40],
        [9, 8, 7, 0, 0],
        [0, 0, 9, 0, 0],
        [0, 9, 0, 3, 0],
        [2.5, 1, 0.5, 2, 0.2],
    ]
    return CountTables(np.arange(-2, 3), np.array(events, float), np.array(others, float))


def _padded(tables: CountTables) -> CountTables:
    """The same tables with two empty totals at each end, and all totals shifted."""
    events, non_events = (np.pad(part, ((0, 0), (2, 2))) for part in (tables.events, tables.non_events))
    return CountTables(np.arange(len(tables.totals) + 4) + 7, events, non_events)


def _one_by_one(tables: CountTables) -> list[CountTables]:
    return [CountTables(tables.totals, e[None], n[None]) for e, n in zip(tables.events, tables.non_events, strict=True)]


def _check_calibrator(calibrator: Any) -> None:
    steps: list[Callable[[CountTables], FloatArray]] = [calibrator.fit]
    if hasattr(calibrator, "finalize"):
        steps.append(lambda tables: calibrator.finalize(tables, np.ones(len(tables), int)))
    for step in steps:
        tables = _awkward_tables()
        risk = step(tables)
        require(np.shape(risk) == tables.events.shape, "the risks must have the shape of tables.events")
        require(np.all((risk >= 0) & (risk <= 1)), "every risk must lie within 0..1, at empty totals too")
        require(np.all(np.diff(risk) >= -1e-9), "the risk must never fall as the total rises")
        require(same(tables.rows, _awkward_tables().rows), "the tables must not be changed")
        require(
            same(risk, np.vstack([step(one) for one in _one_by_one(tables)])),
            "a table's risks must not depend on the others",
        )
        used = tables.rows > 0
        require(same(risk[used], step(_padded(tables))[:, 2:-2][used]), "empty or shifted totals must change nothing")
    check_learns(calibrator=calibrator)


def _check_loss(component: Any) -> None:
    loss, tables = stage_loss(component), _awkward_tables()
    risk = np.tile([0.05, 0.3, 0.3, 0.7, 0.95], (len(tables), 1))
    values = loss(tables, risk)
    require(
        np.shape(values) == (len(tables),) and np.isfinite(values).all(), "there must be one finite loss for each table"
    )
    require(
        same(values, [loss(one, risk[:1])[0] for one in _one_by_one(tables)]),
        "a table's loss must not depend on the others",
    )
    padded_risk = np.pad(risk, ((0, 0), (2, 2)), constant_values=(0.01, 0.99))
    require(same(values, loss(_padded(tables), padded_risk)), "empty or shifted totals must change nothing")
    check_learns(stage_loss=component)


def _check_scorer(scorer: Any) -> None:
    y, risk, weights = np.array([0, 1, 0, 1, 1]), np.array([0.1, 0.3, 0.6, 0.6, 0.9]), np.array([3, 1, 2, 4, 2])
    score = weighted(scorer)
    figure = score(y, risk, weights)
    require(
        same(figure, score(y.repeat(weights), risk.repeat(weights), None)), "whole weights must equal repeated rows"
    )
    if hasattr(scorer, "on_tables"):
        require(
            same([figure], scorer.on_tables(*CountTables.from_rows(y, risk, weights))),
            "on_tables must agree with the rows",
        )
    _check_loss(scorer)


def _check_search(search: Any) -> None:
    check_learns(search=search)
    X, y = planted_table()

    def rules(**settings: Any) -> list[tuple[str, int]]:
        psl = ProbabilisticScoringList(max_stages=3, search=search).set_params(**settings).fit(X, y)
        return [(rule.column, rule.points) for rule in psl.rules_]

    require(rules() == rules(), "the same data must give the same rules")
    require(rules(max_stages=0) == [], "max_stages=0 must give no rules")
    require(rules(prefix=[Required("noise", 0.5, points=1)])[0] == ("noise", 1), "the prefix must come first")
    require(
        all(p < 0 for c, p in rules(directions={"dose": -1}, score_set=[-2, 2]) if c == "dose"), "directions must hold"
    )
    once = rules(max_rules_per_column=1, score_set=[1, 3])
    require(len(dict(once)) == len(once), "max_rules_per_column must hold")
    require({points for _, points in once} <= {1, 3}, "the points must come from score_set")


def _check_guide(guide: Any) -> None:
    X, y = planted_table()
    rows = InMemory().prepare(X, y, None, Planner())
    labels = guide(rows, [])
    require(labels.shares.shape == (len(y), 2), "the shares must have a row for each row, and a column for each class")
    require(same(labels.shares, guide(rows, []).shares), "the same rows must give the same labels")
    require(abs(labels.shares[:, 1].mean() - y.mean()) < 0.03, "the mean share must be the rate of events")
    check_learns(guide=guide)


def _check_reader(reader: Any, path: str | Path) -> None:
    require(Path(path).name.lower().endswith(reader.suffixes), f"{path} must have one of the reader's suffixes")
    whole, chunked = (pd.concat(reader(Path(path), ReadOptions(chunk_rows=rows))) for rows in (None, 2))
    require(whole.index.is_unique and whole.index.is_monotonic_increasing, "the index must be the rows' numbers")
    require(whole.equals(chunked), "the chunks must add up to the whole file")


def _check_backend(backend: Any, convert: Callable[[Any], Any]) -> None:
    X, y = planted_table()
    parts = X, pd.Series(y), pd.Series(np.arange(len(y)) % 3)
    require(backend.accepts(convert(X)), "it must accept its own kind of data")
    theirs, plain = backend.prepare(*map(convert, parts), Planner()), InMemory().prepare(*parts, Planner())
    require(theirs.bins.columns == plain.bins.columns, "it must find the same columns as in memory")
    columns = np.arange(len(plain.bins.columns))
    answers = bytes(np.arange(plain.bins.sizes[0] - 1, dtype=np.uint8) > 3) + bytes([UNKNOWN])
    for rules in ([], [CodedRule(0, answers, (-2,), (-1,), 0.5, 0.0)]):
        require(same(theirs.counts(rules, columns), plain.counts(rules, columns)), "the counts must be those in memory")
        tables = [rows.patterns(rules).stage_tables(points_array(rules, 1))[0] for rows in (theirs, plain)]
        require(same(*(table.events for table in tables)), "the patterns must be those in memory")


CHECKS: dict[str, Callable[..., None]] = {
    "backends": _check_backend,
    "guides": _check_guide,
    "readers": _check_reader,
    "binarizers": lambda binarizer: check_learns(binarizer=binarizer),
    "calibrators": _check_calibrator,
    "losses": _check_loss,
    "scorers": _check_scorer,
    "searches": _check_search,
}
