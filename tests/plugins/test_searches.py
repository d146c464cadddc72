import itertools

import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.isotonic import isotonic_regression

from pslpipe import PluginError, registry
from pslpipe.counts.counting import CodedRows
from pslpipe_plugins.searches.greedy import Greedy
from pslpipe_plugins.searches.lookahead import Lookahead
from tables import PAPER, clinic, fit, printed

SCORES = (-2, -1, 1, 2)


def small_table(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 3, (90, 4))
    return X, (X @ [0.9, -0.8, 0.6, 0.4] + rng.logistic(size=90) > 1).astype(int)


def expected_entropy(totals, y):
    _, position, rows = np.unique(totals, return_inverse=True, return_counts=True)
    risk = isotonic_regression(np.bincount(position, y) / rows, sample_weight=rows)
    return np.average(entropy([risk, 1 - risk], base=2), weights=rows)


def best_runs(X, y, totals, columns, depth, cascade):
    """The lowest cascade loss of a run of rules, for each first column and the totals that its rule gives."""
    rules = {c: [score * (X[:, c] > cut) for cut in (0, 1) for score in SCORES] for c in columns}
    best = {}
    for order in itertools.permutations(columns, min(depth, len(columns))):
        for run in itertools.product(*(rules[c] for c in order)):
            loss = cascade([expected_entropy(totals + step, y) for step in np.cumsum(run, axis=0)])
            first = order[0], tuple(run[0])
            best[first] = min(loss, best.get(first, np.inf))
    return best


@pytest.mark.parametrize(
    ("seed", "depth", "n_columns", "cascade"), [(0, 1, 4, "sum"), (1, 2, 4, "sum"), (2, 2, 4, "last"), (3, 3, 3, "sum")]
)
def test_each_committed_rule_is_one_that_brute_force_would_commit(seed, depth, n_columns, cascade):
    X, y = small_table(seed)
    X = X[:, :n_columns]
    search = Lookahead(depth=depth, exhaustive=True) if depth > 1 else "greedy"
    psl = fit(X, y, score_set=SCORES, max_stages=n_columns, cascade_loss=cascade, **PAPER | {"search": search})
    columns = list(range(n_columns))
    for stage in range(n_columns):
        before, after = psl.total_points(X, stage), psl.total_points(X, stage + 1)
        best = best_runs(X, y, before, columns, depth, sum if cascade == "sum" else lambda losses: losses[-1])
        column = int(psl.rules_[stage].column[1:])
        assert best[column, tuple(after - before)] == pytest.approx(min(best.values()), abs=1e-9)
        assert psl.stage_losses_[stage + 1] == pytest.approx(expected_entropy(after, y))
        columns.remove(column)


@pytest.mark.parametrize("seed", range(3))
def test_the_beam_is_nearly_as_good_as_trying_everything(seed):
    X, y = small_table(seed)
    beam, everything = (
        fit(X, y, score_set=SCORES, max_stages=2, **PAPER | {"search": Lookahead(exhaustive=exhaustive)})
        for exhaustive in (False, True)
    )
    assert beam.stage_losses_.sum() == pytest.approx(everything.stage_losses_.sum(), abs=0.005)


def test_looking_one_ahead_is_greedy():
    X, y = clinic()
    assert printed(fit(X, y, search=Lookahead(depth=1, shortlist=None))) == printed(
        fit(X, y, search=Greedy(shortlist=None))
    )


def test_screening_keeps_the_rules_that_matter():
    X, y = clinic(gaps=0.1)
    screened, exact = (fit(X, y, search=search, max_stages=3) for search in (Greedy(), Greedy(shortlist=None)))
    assert printed(screened) == printed(exact)


@pytest.mark.parametrize("search", registry().family("searches").usable())
def test_no_set_of_rules_is_counted_twice(search, monkeypatch):
    counted, counts = [], CodedRows.counts

    def spy(self, rules, columns):
        counted.extend((frozenset(rule[:4] for rule in rules), column) for column in columns.tolist())
        return counts(self, rules, columns)

    monkeypatch.setattr(CodedRows, "counts", spy)
    fit(*clinic(gaps=0.1), search=search, max_stages=5)
    assert len(set(counted)) == len(counted) > 5


def test_global_ordering_follows_each_columns_own_loss():
    X, y = small_table(0)
    alone = [min(best_runs(X, y, 0, [column], 1, sum).values()) for column in range(4)]
    psl = fit(X, y, score_set=SCORES, **PAPER | {"search": "global-ordering"})
    assert [rule.column for rule in psl.rules_] == [f"x{column}" for column in np.argsort(alone)]


@pytest.mark.parametrize("search", ["refine", "stepwise"])
def test_a_proxy_that_greedy_falls_for_is_replaced(search):
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 2, (2, 4000))
    X = np.column_stack([a, b, a])
    y = 2.5 * (a + b) - 3 + rng.logistic(size=4000) > 0
    X[:, 2] = np.where(a == b, a, y ^ (rng.random(4000) < 0.42))
    assert fit(X, y, search="greedy", max_stages=2).rules_[0].column == "x2"
    assert {rule.column for rule in fit(X, y, search=search, max_stages=2).rules_} == {"x0", "x1"}


def test_stepwise_points_follow_the_true_effects():
    rng = np.random.default_rng(0)
    X = rng.random((30_000, 3)) < [0.5, 0.03, 0.5]
    y = X @ [1.2, 3.0, -0.6] - 1 + rng.logistic(size=len(X)) > 0
    assert {str(rule): rule.points for rule in fit(X, y).rules_} == {"x0 is yes": 2, "x1 is yes": 5, "x2 is no": 1}


def test_refine_ends_in_the_best_order():
    X, y = small_table(1)
    psl = fit(X, y, score_set=SCORES, **PAPER | {"search": "refine"})
    steps = np.diff([psl.total_points(X, stage) for stage in range(5)], axis=0)
    best = min(
        sum(expected_entropy(totals, y) for totals in np.cumsum(order, axis=0))
        for order in itertools.permutations(steps)
    )
    assert psl.stage_losses_[1:].sum() == pytest.approx(best)


def test_a_search_that_returns_choices_is_told_so():
    with pytest.raises(PluginError, match="its `rule`"):
        fit(*clinic(), search=lambda problem: problem.extend([]))


def test_looking_over_the_columns_less_often_costs_a_large_table_next_to_nothing(monkeypatch):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(120_000, 20)) + rng.normal(size=(120_000, 1))
    y = values[:, :9] @ [1, 0.8, -0.7, 0.5, 0.4, -0.3, 0.2, 0.2, 0.1] + rng.logistic(size=len(values)) > 0
    quick = fit(values, y).stage_losses_[-1]
    monkeypatch.setattr("pslpipe_plugins.searches.stepwise.MANY_ROWS", np.inf)
    assert quick == pytest.approx(fit(values, y).stage_losses_[-1], rel=0.005)
