"""The contracts of what finds the rules: binarizers, searches and guides."""

from typing import Any

from pslpipe import ProbabilisticScoringList, Required
from pslpipe.binning import Planner
from pslpipe.counts import InMemory
from pslpipe.testing import require, same
from pslpipe_plugins.checks.examples import check_learns, planted_table


def check_binarizer(binarizer: Any) -> None:
    check_learns(binarizer=binarizer)


def check_search(search: Any) -> None:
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


def check_guide(guide: Any) -> None:
    X, y = planted_table()
    rows = InMemory().prepare(X, y, None, Planner())
    labels = guide(rows, [])
    require(labels.shares.shape == (len(y), 2), "the shares must have a row for each row, and a column for each class")
    require(same(labels.shares, guide(rows, []).shares), "the same rows must give the same labels")
    require(abs(labels.shares[:, 1].mean() - y.mean()) < 0.03, "the mean share must be the rate of events")
    check_learns(guide=guide)
