"""Holds an exporter to its contract."""

import contextlib
import sqlite3
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
import pandas as pd

from pslpipe import Card, CardError, ProbabilisticScoringList, Rule
from pslpipe.testing import require, same
from pslpipe_plugins.checks.examples import planted_table

AWKWARD_NAME = "d'o\"s<e> µg"
Score = Callable[[Any, pd.DataFrame], Any]


def check_exporter(exporter: Any, score: Score | None = None) -> None:
    """`score(export, rows)` gives the totals by the export. SQL and Python are run without it."""
    X, y = planted_table()
    X = X.rename(columns={"dose": AWKWARD_NAME})
    card = ProbabilisticScoringList(max_stages=3).fit(X, y).card_
    exports = [exporter(card, stage) for stage in (0, 3, 3)]
    require(all(isinstance(one, str | bytes) and one for one in exports), "it must give text or bytes, at stage 0 too")
    require(exports[0] != exports[1] == exports[2], "the export must depend on the stage, and on nothing else")
    require(exporter(_with_a_cut_moved(card), 3) != exports[1], "the export must hold the card's cuts")
    score = score or _scorer_for(exports[1])
    if score:
        rows = _awkward_rows(X)
        for stage in range(len(card.stages)):
            totals = np.asarray(score(exporter(card, stage), rows), float)
            require(same(totals, card.total_points(rows, stage)), f"its totals must be the card's, at stage {stage}")
    with contextlib.suppress(CardError):  # the one way to refuse a multiclass card
        exporter(ProbabilisticScoringList(max_stages=2).fit(X, y + (X["ward"] == "a")).card_, 2)


def _with_a_cut_moved(card: Card) -> Card:
    first = card.questions[0]
    conditions = [attrs.evolve(rule.condition, cut=(rule.condition.cut or 0) + 1) for rule in first.rules]
    rules = tuple(Rule(condition, rule.class_points) for condition, rule in zip(conditions, first.rules, strict=True))
    return attrs.evolve(card, questions=(attrs.evolve(first, rules=rules), *card.questions[1:]))


def _awkward_rows(X: pd.DataFrame) -> pd.DataFrame:
    """Values on each cut, gaps, a new category, and one in capitals."""
    rows = X.head(200).astype({AWKWARD_NAME: float, "level": float})
    rows.loc[::7, AWKWARD_NAME] = rows.loc[::11, "level"] = np.nan
    rows.loc[::5, "ward"], rows.loc[1::10, "ward"], rows.loc[2::10, "ward"] = "B", "new", None
    return rows


def _scorer_for(export: str | bytes) -> Score | None:
    if isinstance(export, bytes):
        return None
    if export.lstrip().upper().startswith(("SELECT", "WITH")):
        return _by_sqlite
    return _by_python if export.lstrip().startswith("def ") else None


def _by_sqlite(query: str, rows: pd.DataFrame) -> Any:
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql("data", database, index=False)
        return pd.read_sql(query, database)["points"]


def _by_python(source: str, rows: pd.DataFrame) -> list[int]:
    defined: dict[str, Any] = {}
    exec(source, {}, defined)
    function = next(iter(defined.values()))
    return [function(row)["points"] for row in rows.to_dict("records")]
