"""Checks a component against its contract: `check_component("calibrators", MyCalibrator())` in any test.

A broken promise raises `AssertionError`, and says which it was.
"""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pslpipe.arrays import BoolArray, FloatArray, IntArray
from pslpipe.card.rules import UNKNOWN
from pslpipe.engine import objectives
from pslpipe.engine.constraints import Required
from pslpipe.engine.counting import InMemory
from pslpipe.engine.planning import Planner
from pslpipe.engine.rules import CodedRule
from pslpipe.engine.tables import CountTables
from pslpipe.engine.unlabelled import sample_labels
from pslpipe.errors import CardError, PslpipeError, SettingError, no_such
from pslpipe.estimator import ProbabilisticScoringList
from pslpipe.plugin.registry import registry
from pslpipe.table.reading import ReadOptions

TOLERANCE = 1e-6


def check_component(family: str, component: Any, **needs: Any) -> None:
    """`component` is a registered name, a class or an instance.

    A reader needs the `path` of a file that it reads. A backend needs `convert`, from a pandas frame or series to its
    own kind of data.
    """
    if family not in CHECKS:
        raise SettingError(no_such("check for the family", family, CHECKS))
    try:
        CHECKS[family](registry().family(family).create(component), **needs)
    except PslpipeError as error:
        raise AssertionError(str(error)) from error


def planted_table(n_rows: int = 600) -> tuple[pd.DataFrame, IntArray]:
    """A table whose outcome depends strongly on `dose > 6`, and less on `ward`."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "noise": np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(size=n_rows)),
            "dose": rng.integers(0, 12, n_rows),
            "ward": rng.choice(["a", "b", "c"], n_rows),
        }
    )
    return X, np.asarray(
        9 * (X["dose"] > 6) + 1.5 * (X["ward"] == "b") - 5.5 + rng.logistic(size=n_rows) > 0, dtype=int
    )


def check_learns(**settings: Any) -> None:
    """Check that a list with these settings begins with the rule that was planted in a table."""
    X, y = planted_table()
    if settings.get("pu"):
        settings, y = {"prior": y.mean(), **settings}, _half_labelled(y).astype(int)
    psl = ProbabilisticScoringList(max_stages=2).set_params(**settings).fit(X, y)
    first = psl.rules_[0] if psl.best_stage_ else None
    _require(
        first and str(first) == "dose > 6" and first.points > 0,
        f"the planted rule is 'dose > 6', but the card has {first}",
    )


def _require(holds: object, promise: str) -> None:
    if not holds:
        raise AssertionError(promise)


def _same(first: Any, second: Any) -> bool:
    return np.shape(first) == np.shape(second) and np.allclose(first, second, rtol=0, atol=TOLERANCE)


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
        _require(np.shape(risk) == tables.events.shape, "the risks must have the shape of tables.events")
        _require(np.all((risk >= 0) & (risk <= 1)), "every risk must lie within 0..1, at empty totals too")
        _require(np.all(np.diff(risk) >= -1e-9), "the risk must never fall as the total rises")
        _require(_same(tables.rows, _awkward_tables().rows), "the tables must not be changed")
        _require(
            _same(risk, np.vstack([step(one) for one in _one_by_one(tables)])),
            "a table's risks must not depend on the others",
        )
        used = tables.rows > 0
        _require(_same(risk[used], step(_padded(tables))[:, 2:-2][used]), "empty or shifted totals must change nothing")
    check_learns(calibrator=calibrator)


def _check_loss(component: Any) -> None:
    loss, tables = objectives.stage_loss(component), _awkward_tables()
    risk = np.tile([0.05, 0.3, 0.3, 0.7, 0.95], (len(tables), 1))
    values = loss(tables, risk)
    _require(
        np.shape(values) == (len(tables),) and np.isfinite(values).all(), "there must be one finite loss for each table"
    )
    _require(
        _same(values, [loss(one, risk[:1])[0] for one in _one_by_one(tables)]),
        "a table's loss must not depend on the others",
    )
    padded_risk = np.pad(risk, ((0, 0), (2, 2)), constant_values=(0.01, 0.99))
    _require(_same(values, loss(_padded(tables), padded_risk)), "empty or shifted totals must change nothing")
    check_learns(stage_loss=component)


def _check_scorer(scorer: Any) -> None:
    y, risk, weights = np.array([0, 1, 0, 1, 1]), np.array([0.1, 0.3, 0.6, 0.6, 0.9]), np.array([3, 1, 2, 4, 2])
    score = objectives.weighted(scorer)
    weighted = score(y, risk, weights)
    _require(
        _same(weighted, score(y.repeat(weights), risk.repeat(weights), None)), "whole weights must equal repeated rows"
    )
    if hasattr(scorer, "on_tables"):
        _require(
            _same([weighted], scorer.on_tables(*CountTables.from_rows(y, risk, weights))),
            "on_tables must agree with the rows",
        )
    _check_loss(scorer)


def _check_search(search: Any) -> None:
    check_learns(search=search)
    X, y = planted_table()

    def rules(**settings: Any) -> list[tuple[str, int]]:
        psl = ProbabilisticScoringList(max_stages=3, search=search).set_params(**settings).fit(X, y)
        return [(rule.column, rule.points) for rule in psl.rules_]

    _require(rules() == rules(), "the same data must give the same rules")
    _require(rules(max_stages=0) == [], "max_stages=0 must give no rules")
    _require(rules(prefix=[Required("noise", 0.5, points=1)])[0] == ("noise", 1), "the prefix must come first")
    _require(all(p < 0 for c, p in rules(directions={"dose": -1}) if c == "dose"), "directions must hold")
    once = rules(max_rules_per_column=1, score_set=[1, 3])
    _require(len(dict(once)) == len(once), "max_rules_per_column must hold")
    _require({points for _, points in once} <= {1, 3}, "the points must come from score_set")


def _check_pu_sampler(sampler: Any) -> None:
    X, y = planted_table()
    features, labelled = X[["dose"]].to_numpy(float), _half_labelled(y)
    labels = sample_labels(sampler, features, labelled, None, random_state=0)
    _require(
        abs(labels.prior - y.mean()) < 0.15, f"the prior is {y.mean():.2f}, but the sampler found {labels.prior:.2f}"
    )
    risk = labels.risk(features)
    _require(np.shape(risk) == y.shape and np.all((risk >= 0) & (risk <= 1)), "risk must give each row a probability")
    again = sample_labels(sampler, features, labelled, None, random_state=0)
    _require(_same(labels.event_share, again.event_share), "the same seed must give the same labels")
    _require(abs(sample_labels(sampler, features, labelled, 0.5).prior - 0.5) < 0.02, "a given prior must be met")
    check_learns(pu=sampler)


def _check_exporter(exporter: Any) -> None:
    X, y = planted_table()
    card = ProbabilisticScoringList(max_stages=2).fit(X.rename(columns={"dose": "d'o\"s<e> µg"}), y).card_
    texts = [exporter(card, stage) for stage in (0, 2, 2)]
    _require(all(isinstance(text, str) and text for text in texts), "the result must be text, at stage 0 too")
    _require(texts[0] != texts[1] == texts[2], "the text must depend on the stage, and on nothing else")
    with contextlib.suppress(CardError):  # the one way to refuse a multiclass card
        exporter(ProbabilisticScoringList(max_stages=2).fit(X, y + (X["ward"] == "a")).card_, 2)


def _check_reader(reader: Any, path: str | Path) -> None:
    _require(Path(path).name.lower().endswith(reader.suffixes), f"{path} must have one of the reader's suffixes")
    whole, chunked = (pd.concat(reader(Path(path), ReadOptions(chunk_rows=rows))) for rows in (None, 2))
    _require(whole.index.is_unique and whole.index.is_monotonic_increasing, "the index must be the rows' numbers")
    _require(whole.equals(chunked), "the chunks must add up to the whole file")


def _check_backend(backend: Any, convert: Callable[[Any], Any]) -> None:
    X, y = planted_table()
    parts = X, pd.Series(y), pd.Series(np.arange(len(y)) % 3)
    _require(backend.accepts(convert(X)), "it must accept its own kind of data")
    own, plain = backend.prepare(*map(convert, parts), Planner()), InMemory().prepare(*parts, Planner())
    _require(own.bins.columns == plain.bins.columns, "it must find the same columns as in memory")
    columns = np.arange(len(plain.bins.columns))
    answers = bytes(np.arange(plain.bins.sizes[0] - 1, dtype=np.uint8) > 3) + bytes([UNKNOWN])
    for rules in ([], [CodedRule(0, answers, (-2,), (-1,), 0.5, 0.0)]):
        _require(_same(own.counts(rules, columns), plain.counts(rules, columns)), "the counts must be those in memory")
        _require(
            _same(own.patterns(rules).answer_counts(), plain.patterns(rules).answer_counts()),
            "the patterns must be those in memory",
        )


def _half_labelled(y: IntArray) -> BoolArray:
    return np.asarray((y == 1) & (np.arange(len(y)) % 2 == 0))


CHECKS: dict[str, Callable[..., None]] = {
    "backends": _check_backend,
    "exporters": _check_exporter,
    "readers": _check_reader,
    "binarizers": lambda binarizer: check_learns(binarizer=binarizer),
    "calibrators": _check_calibrator,
    "losses": _check_loss,
    "pu_samplers": _check_pu_sampler,
    "scorers": _check_scorer,
    "searches": _check_search,
}
