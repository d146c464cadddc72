"""The contracts of what judges count tables: calibrators, losses and scorers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pslpipe import CountTables, FloatArray
from pslpipe.search import stage_loss, weighted
from pslpipe.testing import require, same
from pslpipe_plugins.checks.examples import check_learns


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


def check_calibrator(calibrator: Any) -> None:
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


def check_loss(component: Any) -> None:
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


def check_scorer(scorer: Any) -> None:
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
    check_loss(scorer)
