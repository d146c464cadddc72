import contextlib
import io
import itertools
import json
import re
import sqlite3

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pslpipe import CardError, PslpipeWarning, SettingError, cascadize, load, recalibrate, registry
from tables import clinic, fit, printed, risk, three_classes

X, Y = clinic(3000, gaps=0.1)
PSL = fit(X, Y)
PROXY = X.assign(guess=X.age + np.random.default_rng(0).normal(0, 6, len(X)))
COSTS = {"age": 50, "guess": 1, "marker": 2, "ward": 3, "smoker": 1, "noise": 1}


@given(st.floats(0.02, 0.95), st.integers(0, 20))
def test_a_case_stops_at_the_first_stage_that_no_answer_could_change(threshold, seed):
    card = fit(*clinic(500, seed, gaps=0.1), max_stages=4, max_rules=6, threshold=threshold).card_
    last, answers, decided = card.default_stage, card.answers(X[:40]), card.decide(X[:40])
    assert decided["decision"].tolist() == (risk(card, X[:40]) > threshold).tolist()
    questions = card.questions[:last]

    def is_settled(case, stage):
        """Whether all ways to go on, and to fill in what is not known, end alike."""
        possible = [
            range(question.not_known + 1) if i >= stage or question.is_open(answer) else [answer]
            for i, (question, answer) in enumerate(zip(questions, case, strict=True))
        ]
        return np.ptp(1 * (card.risks_of(np.array(list(itertools.product(*possible))).T) > threshold)) == 0

    for case, stage, depends_on in zip(answers.T, decided["stage"], decided["depends_on"], strict=True):
        assert stage == next((s for s in range(last) if is_settled(case, s)), last)
        assert bool(depends_on) != is_settled(case, last)


def test_no_verdict_is_printed_or_drawn_until_there_is_a_threshold():
    chosen = fit(X, Y, threshold=0.3)
    for to in ("text", "markdown", "svg", "dot"):
        assert not re.search(r"\b(low|high)\b", PSL.export(to))
        assert PSL.export(to, threshold=0.3) == chosen.export(to)
        assert re.search(r"\bhigh\b", chosen.export(to))
    assert np.array_equal(chosen.predict(X), PSL.predict(X))
    assert recalibrate(chosen, X, Y).threshold == 0.3


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("it's fine", "sick")])
def test_predictions_and_exports_follow_the_saved_threshold(cli, labels):
    X.assign(outcome=np.take(labels, Y)).to_csv("data.csv", index=False)
    cli("run", "data.csv", "--target", "outcome", "--positive", labels[1], "--miss-cost", 4, "--out", "card.json")
    card, scored = load("card.json"), pd.read_csv(io.StringIO(cli("predict", "card.json", "data.csv").stdout))
    assert scored["probability"].between(0.2, 0.5).any()
    expected = np.take(labels, scored["probability"] > 0.2).tolist()
    assert scored["prediction"].tolist() == expected
    assert scored["depends_on"].fillna("").tolist() == card.decide(X)["depends_on"].tolist()
    exec(card.export("python"), names := {})
    expected = card.classes_.take(scored["probability"] > 0.2).tolist()  # as the card read them from the file
    assert [names["score"](row)["prediction"] for row in X.to_dict("records")] == expected
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        X.to_sql("data", database)
        assert pd.read_sql(card.export("sql"), database)["prediction"].tolist() == expected


@pytest.mark.parametrize("event", ["a", "b"])
def test_decide_and_predict_treat_a_tie_alike(event):
    table = pd.DataFrame({"x": [0, 0, 1, 1]})
    card = cascadize([("x", ">", 0, 1)], table, ["a", "b", "a", "b"], positive=event, calibrator="isotonic")
    assert card.decide(table)["decision"].tolist() == card.predict(table).tolist() == ["a"] * 4


def test_the_probability_and_the_cost_are_those_of_the_stage():
    psl = fit(PROXY, Y, costs=COSTS, cost_weight=0, prefix=["marker", "marker"])
    decided = psl.decide(PROXY, 0.3)
    for stage, rows in decided.groupby("stage"):
        assert rows["probability"].tolist() == risk(psl, PROXY.loc[rows.index], stage=stage).tolist()
        assert set(rows["cost"]) == {sum(COSTS[question.column] for question in psl.questions_[:stage])}


def test_the_cost_of_a_miss_sets_the_threshold():
    assert PSL.decide(X, miss_cost=3).equals(PSL.decide(X, 0.25))
    with pytest.raises(SettingError, match="not both"):
        PSL.decide(X, 0.3, miss_cost=3)


def test_a_clear_interval_stops_sooner():
    exact, sooner = PSL.decide(X), PSL.decide(X, stop_at_interval=True)
    early = sooner["stage"] < exact["stage"]
    assert early.any()
    assert (sooner["stage"] <= exact["stage"]).all()
    for stage, rows in sooner[early].groupby("stage"):
        lower, upper = PSL.predict_interval(X.loc[rows.index], stage=stage).T
        assert np.where(rows["decision"], lower > 0.5, upper < 0.5).all()


def test_a_multiclass_card_has_no_threshold():
    with pytest.raises(CardError, match="two-class"):
        fit(*three_classes()).decide(X)
    with pytest.raises(CardError, match="two-class"):
        fit(*three_classes(), threshold=0.2)


def test_a_dear_column_gives_way_to_a_cheap_one_in_any_unit():
    free, priced = (fit(PROXY, Y, costs=COSTS, cost_weight=weight) for weight in (0, 1))
    assert (free.rules_[0].column, priced.rules_[0].column) == ("age", "guess")
    assert printed(fit(PROXY, Y, costs={name: cost * 1024 for name, cost in COSTS.items()})) == printed(priced)


@pytest.mark.parametrize("search", registry().family("searches").usable())
def test_a_budget_caps_the_card_and_a_column_is_paid_for_once(search):
    psl = fit(PROXY, Y, costs=COSTS, budget=3, search=search, max_stages=5)
    assert {rule.column for rule in psl.rules_} == {"guess", "marker"}
    assert len(psl.rules_) > 2 or search == "global-ordering"


def test_costs_that_do_not_fit_are_named():
    with pytest.warns(PslpipeWarning, match="count as free: marker"):
        fit(X, Y, costs={"age": 2})
    with pytest.raises(SettingError, match="Did you mean 'marker'"):
        fit(X, Y, costs={"markr": 2})
    with pytest.raises(SettingError, match="at least 0"):
        fit(X, Y, costs=[1, 1, 1, 1, -1])
    with pytest.raises(SettingError, match="more than the budget"):
        fit(PROXY, Y, costs=COSTS, budget=10, prefix=["age"])


def test_the_printed_card_says_where_to_stop():
    decided = PSL.decide(X, 0.2)
    first = decided[(decided["stage"] == 1) & (decided["decision"] == 1)]
    lowest = min(
        total for total in PSL.card_.stages[1][0].totals if total >= PSL.total_points(X.loc[first.index], 1).min()
    )
    line = next(line for line in PSL.describe(threshold=0.2).splitlines() if line.startswith("1 "))
    assert line.endswith(f"{lowest} or more: high")


def test_the_command_line_takes_costs_and_stops_early(cli, tmp_path):
    PROXY.assign(outcome=Y).to_csv(tmp_path / "data.csv", index=False)
    pd.Series(COSTS, name="cost").to_csv(tmp_path / "costs.csv", index_label="column")
    run = "run data.csv --target outcome --costs costs.csv --folds 0 --out card.json --miss-cost 3 --json"
    psl = fit(PROXY, Y, costs=COSTS)
    assert json.loads(cli(*run.split()).stdout)["early_stopping"]["mean_cost"] == pytest.approx(
        psl.decide(PROXY, 0.25)["cost"].mean()
    )
    scored = pd.read_csv(
        io.StringIO(cli("predict", "card.json", "data.csv", "--threshold", 0.25, "--stop-at-interval").stdout)
    )
    assert np.allclose(
        scored[["prediction", "probability", "stage", "cost"]],
        psl.decide(PROXY, 0.25, stop_at_interval=True).drop(columns="depends_on"),
    )
