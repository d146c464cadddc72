"""Survey weights, intervals and rare findings: how much the data can say."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from pslpipe import Required, SettingError, cascadize, evaluate
from pslpipe.card.risks import RiskTable
from tables import clinic, count_tables, fit, risk, true_risk

X, Y = clinic()


def test_large_whole_weights_must_be_explained():
    weights = np.random.default_rng(0).integers(100, 3000, len(Y))
    for attempt in (
        lambda: fit(X, Y, weights),
        lambda: cascadize([("marker", ">", 1, 1), ("age", ">", 60, 2)], X, Y, weights * (X.index < 100)),
        lambda: evaluate(fit(X, Y), X, Y, weights),
    ):
        with pytest.raises(SettingError, match="survey_weights"):
            attempt()


def test_down_sampled_non_events_cost_no_events():
    table, y = clinic(20_000)
    kept = (y == 1) | (y.index % 20 == 0)
    psl = fit(table[kept], y[kept], np.where(y[kept], 1, 20), survey_weights=True)
    assert f"{kept.sum():,} effective rows, {y.sum():,} events" in psl.describe()
    assert np.abs(risk(psl, table) - true_risk(table)).mean() < 0.05
    assert np.average(risk(psl, table[kept]), weights=np.where(y[kept], 1, 20)) == pytest.approx(y.mean(), abs=0.02)
    lower, upper = psl.predict_interval(table, stage=0)[0]
    standard_error = y.mean() * (1 - y.mean()) * np.sqrt(1 / y.sum() + 1 / (kept.sum() - y.sum()))
    assert upper - lower == pytest.approx(2 * 1.96 * standard_error, rel=0.1)


@given(count_tables())
def test_an_interval_holds_the_rate_that_was_seen_and_the_risk(counts):
    (events,), (rows,) = counts.events, counts.rows
    risks = np.linspace(0.1, 0.9, len(rows))
    lower, upper = RiskTable(tuple(counts.totals), tuple(events), tuple(rows - events), tuple(risks)).bounds(0.95)
    for held in (risks, np.where(rows > 0, events / np.maximum(rows, 1), risks)):
        assert ((lower <= held) & (held <= upper)).all()


def test_a_neighbour_does_not_narrow_the_interval_of_many_rows():
    lower, upper = RiskTable((0, 1), (237, 1400), (237, 2600), (0.44, 0.44)).bounds(0.95)
    assert lower[0] <= 0.44 < 0.55 < upper[0]


@pytest.mark.parametrize(
    ("required", "text"),
    [
        (Required("age", cut=60), "age <= 60"),
        (Required("ward", categories=["north", "None"]), "ward is east, St Ann's or Süd"),
        (Required("smoker", categories=["yes"]), "smoker is no"),
        (Required("age", cut=60, points=1), "age > 60"),
    ],
)
def test_with_positive_scores_a_required_condition_points_the_right_way(required, text):
    table = X.assign(smoker=np.where(X.marker > 1.5, "yes", "no"))
    (rule,) = fit(table, 1 - Y, score_set=[1, 2, 3], prefix=[required], max_stages=1).rules_
    assert (str(rule), rule.points > 0) == (text, True)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("side", "digits"), [(1, 2), (-1, 2), (1, -1)])
def test_a_rare_decisive_tail_gets_a_cut_of_its_own(seed, side, digits):
    rng, n = np.random.default_rng(seed), 600_000
    amount, y, tail = rng.lognormal(4, 0.5, n).round(digits), rng.random(n) < 2e-4, rng.choice(n, 20, replace=False)
    amount[tail], y[tail] = rng.uniform(5000, 9000, 20), True
    table = pd.DataFrame({"amount": side * amount})
    assert np.array_equal(np.flatnonzero(risk(fit(table, y), table) > 0.6), np.sort(tail))


def test_the_stability_index_is_judged_against_its_size():
    psl = fit(X, Y)
    small = [evaluate(psl, clinic(25, seed)[0])["psi"] for seed in range(1, 40)]
    assert max(frame["psi"].max() for frame in small) > 0.25
    assert sum((frame["shift"] != "none").any() for frame in small) <= 2
    assert evaluate(psl, X[X.age > 55])["psi"].loc["total", "shift"] == "marked"
