import io
import sqlite3
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV

from pslpipe import PslpipeError, SurvivalScoringList, edit, evaluate, load, recalibrate, validate
from pslpipe_plugins.outcomes.censoring import known_weights_by_risk
from pslpipe_plugins.outcomes.concordance import concordance_parts
from pslpipe_plugins.outcomes.hazards import Grid, incidence
from pslpipe_plugins.outcomes.incidence import cumulative_incidence
from pslpipe_plugins.outcomes.regressions import cox_effects
from tables import clinic, risk

metrics, nonparametric, linear_model, util = (
    pytest.importorskip(f"sksurv.{name}", reason="`tox -e survival` runs these")
    for name in ("metrics", "nonparametric", "linear_model", "util")
)


def study(n=1500, seed=0, loss=lambda X: 0.1, competing=lambda X: 0.0):
    """The columns, the times with their ends, and the true risk by time 5."""
    X, rng = clinic(n, seed)[0], np.random.default_rng(seed + 100)
    hazard = 0.04 * np.exp(1.2 * (X.age > 60) + 0.8 * (X.marker > 1.5)).to_numpy()
    rates = np.array(np.broadcast_arrays(loss(X), hazard, competing(X) + 1e-12))
    times = rng.exponential(1 / rates)
    y = pd.DataFrame({"time": times.min(axis=0), "event": times.argmin(axis=0)})
    return X, y, hazard / rates[1:].sum(axis=0) * -np.expm1(-5 * rates[1:].sum(axis=0))


X, Y, _ = study()
PSL = SurvivalScoringList([5, 1, 8]).fit(X, Y)


def structured(y):
    return util.Surv.from_arrays(y.event == 1, y.time)


@pytest.mark.parametrize("n", [6000, 80_000], ids=["guided", "large"])
@pytest.mark.parametrize(
    "setting",
    [
        {"loss": lambda X: 0.45},
        {"loss": lambda X: np.where(X.age > 60, 0.6, 0.03)},
        {"loss": lambda X: np.where(X.marker > 1.5, 0.02, 0.4), "competing": lambda X: np.where(X.age > 60, 0.3, 0.05)},
    ],
    ids=["heavy censoring", "censoring by a column", "competing events"],
)
def test_the_risks_are_unbiased(setting, n):
    errors = []
    for seed in range(3 if n < 10_000 else 1):
        table, y, truth = study(n, seed, **setting)
        errors.append(
            pd.Series(risk(SurvivalScoringList(5, positive=1).fit(table, y), table) - truth).groupby(truth).mean()
        )
    assert np.abs(np.mean(errors, axis=0)).max() < 0.03
    assert abs(np.mean(errors)) < 0.012


def test_a_card_without_questions_gives_kaplan_meier_on_few_and_many_times():
    for y in (Y, Y.assign(time=np.ceil(Y.time))):
        times, free = nonparametric.kaplan_meier_estimator(y.event == 1, y.time)
        found = risk(SurvivalScoringList(5, max_stages=0).fit(X[["noise"]], y), X)[0]
        assert found == pytest.approx(1 - free[times <= 5][-1], abs=0.002)


def test_risks_never_fall_with_time_and_the_first_horizon_stands_alone():
    risks = PSL.predict_risks(X)
    assert risks.columns.tolist() == ["risk by 1", "risk by 5", "risk by 8"]
    assert np.diff(risks, axis=1).min() >= 0
    assert risks["risk by 5"].to_numpy() == pytest.approx(risk(PSL, X))
    assert risk(SurvivalScoringList(5).fit(X, Y), X) == pytest.approx(risk(PSL, X), abs=0.01)


def test_two_early_deaths_get_no_band_of_their_own():
    table, y, _ = study(200, seed=3)
    table = table.assign(weight=np.append([130, 131], np.random.default_rng(0).uniform(50, 120, 198).round()))
    y.loc[:1] = [[0.01, 1], [0.02, 1]]
    card = SurvivalScoringList(5).fit(table, y).card_
    for question, answers in zip(card.questions, card.answers(table, -1), strict=True):
        assert question.column != "weight" or np.bincount(answers)[-1] >= 5


def test_intervals_widen_as_people_are_lost():
    widths = []
    for rate in (0.001, 0.5):
        table, y, _ = study(loss=lambda X, rate=rate: rate)
        widths.append(np.ptp(SurvivalScoringList(5).fit(table, y).predict_interval(table, stage=0)[0]))
    assert widths[1] > 1.8 * widths[0]


def test_any_form_of_y_gives_one_card():
    expected = risk(SurvivalScoringList(5).fit(X, Y), X)
    words = pd.DataFrame({"state": Y.event.map({0: "Censored", 1: "died"}), "days": Y.time})
    for y in (structured(Y), words, Y[["event", "time"]].to_numpy()):
        assert np.array_equal(risk(SurvivalScoringList(5).fit(X, y), X), expected)
    assert np.array_equal(risk(SurvivalScoringList(5, positive=2).fit(X, Y.assign(event=Y.event + 1)), X), expected)


def test_weights_count_as_rows():
    weights = np.resize([1, 2, 3], len(X))
    rows = np.repeat(X.index, weights)
    weighted, repeated = SurvivalScoringList(5).fit(X, Y, weights), SurvivalScoringList(5).fit(X.loc[rows], Y.loc[rows])
    assert risk(weighted, X) == pytest.approx(risk(repeated, X), abs=0.01)


@pytest.mark.parametrize(
    ("y", "horizon", "message"),
    [
        (Y.assign(time=Y.time.mask(Y.index == 3, -1)), 5, "negative in 1 row.*row 3"),
        (Y.assign(time=Y.time.mask(Y.index == 3)), 5, "time is missing"),
        (Y, 1000, "beyond the longest follow-up"),
        (Y, 1e-9, "No event has happened"),
        (Y, None, "--horizon"),
        (Y.assign(event=Y.event + 1), 5, "coded 1 and 2"),
        (Y.assign(event=Y.event * (1 + Y.index % 2)), 5, "Which label of 'event' is the event"),
        (Y.event, 5, "two columns"),
    ],
)
def test_a_faulty_outcome_is_named(y, horizon, message):
    with pytest.raises(PslpipeError, match=message):
        SurvivalScoringList(horizon).fit(X, y)


def test_the_figures_are_scikit_survivals():
    new, y, _ = study(seed=1)
    found, risks, y_ = evaluate(PSL, new, y)["performance"].iloc[0], risk(PSL, new), structured(y)
    concordance = metrics.concordance_index_censored(y.event == 1, y.time, risks)[0]
    assert found["concordance"] == pytest.approx(concordance) == PSL.score(new, y_)
    assert found["auc"] == pytest.approx(metrics.cumulative_dynamic_auc(y_, y_, risks, [5])[0][0], abs=1e-6)
    assert found["brier"] == pytest.approx(metrics.brier_score(y_, y_, 1 - risks, [5])[1][0], abs=1e-6)
    draws = np.random.default_rng(0).integers(0, len(y), (100, len(y)))
    spread = np.std([PSL.score(new.iloc[rows], y.iloc[rows]) for rows in draws])
    assert found["concordance upper"] - concordance == pytest.approx(1.96 * spread, rel=0.2)


@pytest.mark.parametrize("sign", [1, -1], ids=["the sick are lost", "the well are lost"])
def test_the_auc_holds_where_the_loss_depends_on_the_risk(sign):
    """With one set of weights for all, it is off by 0.02 and by 0.06."""
    errors = []
    for rng in map(np.random.default_rng, range(6)):
        table = pd.DataFrame(rng.normal(size=(12_000, 2)), columns=["a", "b"])
        times = rng.exponential(8 * np.exp(-table.a - 0.6 * table.b))
        loss = rng.exponential(7 * np.exp(-sign * table.a))
        y = pd.DataFrame({"time": np.minimum(times, loss), "event": times < loss})
        psl = SurvivalScoringList(5).fit(table[:2000], y[:2000])
        found = evaluate(psl, table[2000:], y[2000:])["performance"]["auc"].item()
        errors.append(found - roc_auc_score(times[2000:] <= 5, risk(psl, table[2000:])))
    assert abs(np.mean(errors)) < 0.014


@given(arrays(int, (3, 60), elements=st.integers(0, 5)))
def test_weights_by_risk_keep_the_size_and_give_the_lost_none(values):
    times, ends, risks = np.append(values[0], 9.0), np.append(values[1] % 3, 0), np.append(values[2], 0) / 6
    known = known_weights_by_risk(times, ends, np.ones(61), 4, risks)
    assert known.sum() == pytest.approx(61)
    assert np.array_equal(known == 0, (ends == 0) & (times < 4))


def test_cox_and_aalen_johansen_are_scikit_survivals():
    values, weights = np.column_stack([X.age > 60, X.noise]) * 1.0, np.ones(len(X))
    grid = Grid.of(Y.time.to_numpy(), Y.event.to_numpy(), [5])
    expected = linear_model.CoxPHSurvivalAnalysis(alpha=1).fit(values, structured(Y)).coef_
    assert cox_effects(values, grid, 1, weights, ridge=1) == pytest.approx(expected, abs=0.02)
    _, y, _ = study(competing=lambda X: 0.1)
    times, incidences = nonparametric.cumulative_incidence_competing_risks(y.event.to_numpy(), y.time.to_numpy())
    assert cumulative_incidence(y.time.to_numpy(), y.event.to_numpy(), weights, times) == pytest.approx(incidences[1])


@given(arrays(int, (4, 12), elements=st.integers(0, 4)))
def test_the_concordance_is_that_of_all_pairs(values):
    times, is_event, risks, weights = values[0] * 1.0, values[1] > 1, values[2] * 1.0, values[3] + 1.0
    is_earlier = (times[:, None] < times) | ((times[:, None] == times) & ~is_event)
    pairs = np.outer(weights * is_event, weights) * is_earlier
    if pairs.any():
        expected = np.sum(pairs * (np.sign(risks[:, None] - risks) + 1) / 2) / pairs.sum()
        assert np.average(concordance_parts(times, is_event, risks, weights), weights=weights) == pytest.approx(
            expected
        )


@given(arrays(float, (2, 6), elements=st.sampled_from([0, 0.05, 0.7])), st.sampled_from([0.0, 0.5, 2.0]))
def test_the_incidence_is_that_of_many_small_steps(hazards, start):
    fine = np.repeat(hazards * [[2.0], [0.5]], 2000, axis=1)[:, int(start * 2000) : 10_000] / 2000
    expected = fine[0] @ np.exp(fine.sum(axis=0) / 2 - fine.sum(axis=0).cumsum())
    assert incidence(hazards, np.zeros(6, int), np.array([[[2.0]], [[0.5]]]), np.array([start]), 5)[0] == pytest.approx(
        expected, abs=1e-6
    )


def test_validation_sets_cox_beside_it_and_draws_the_groups():
    psl = SurvivalScoringList(5, risk_groups=[0.3, 0.6]).fit(X, Y)
    result = validate(psl, X, Y, bootstrap=2, by="smoker")
    assert result.headline.startswith("Concordance 0.6")
    assert result["baselines"].index.tolist() == ["this card", "Cox model"]
    assert result["baselines"]["concordance"].between(0.6, 0.7).all()
    assert result["performance"]["O/E"].item() == pytest.approx(1, abs=0.03)
    assert result["incidence"].query("time == '0'")["at risk"].sum() == len(X)
    assert "Kaplan–Meier curves by risk group" in result.report()
    search = GridSearchCV(SurvivalScoringList(5), {"max_stages": [0, 2]}, cv=3).fit(X, structured(Y))
    assert search.best_params_ == {"max_stages": 2}


def test_edits_and_recalibration_keep_the_horizons():
    for card in (edit(PSL, X, Y, cuts={"age": [65]}), recalibrate(PSL, X, Y)):
        assert card.predict_risks(X).mean().to_numpy() == pytest.approx(PSL.predict_risks(X).mean(), abs=0.01)
    assert "optimistic" in validate(edit(PSL, X, Y, drop="marker"), X, Y, bootstrap=0).headline


def test_the_title_and_the_methods_name_the_horizon_in_its_unit():
    with warnings.catch_warnings(action="error"):
        psl = SurvivalScoringList(5, labels={"time": {"unit": "years"}, "event": "death"}).fit(X, Y)
    for card in (psl, edit(psl, X, Y, cuts={"age": [65]})):
        assert card.describe().startswith("Risk of death within 5 years")
    assert "The outcome was the event by a time of 5 years." in evaluate(psl, X, Y).report()


def test_the_command_line(cli):
    X.assign(years=Y.time, died=Y.event).to_csv("t.csv", index=False)
    printed = cli("run", "t.csv", "--target", "died", "--time", "years", "--horizon", "5,1,8", "--out", "c.json").stdout
    assert printed.startswith("Risk of died by years = 5")
    assert "Cross-validated: concordance" in printed
    card, scored = load("c.json"), pd.read_csv(io.StringIO(cli("predict", "c.json", "t.csv").stdout))
    assert risk(card, X) == pytest.approx(risk(PSL, X))
    X.to_sql("data", database := sqlite3.connect(":memory:"))
    exec(card.export("python"), defined := {})
    for found in (
        scored,
        pd.read_sql(card.export("sql"), database),
        pd.DataFrame(map(defined["score"], X.to_dict("records"))),
    ):
        assert found.filter(like="probability_by").to_numpy() == pytest.approx(PSL.predict_risks(X).to_numpy())
    assert "risk by 8" in cli("ask", "c.json", stdin="70\n2\n" + "unknown\n" * 5).stdout
    assert "concordance" in cli("evaluate", "c.json", "t.csv").stdout
    assert "concordance" in cli("edit", "c.json", "t.csv", "--cut", "age=65").stdout
    assert "--time 'years'" in cli("run", "t.csv", "--target", "died", exits=2).stderr


@pytest.mark.parametrize("n", [20_000, 80_000])
def test_the_risks_hold_where_the_hazards_cross(n):
    rng = np.random.default_rng(1)
    operated, dies_early = rng.random(n) < 0.5, rng.random(n) < 0.3
    times = np.where(
        operated, np.where(dies_early, rng.uniform(0, 0.2, n), rng.exponential(200, n)), 1 + rng.exponential(4.4, n)
    )
    loss, table = rng.uniform(0, 7, n), pd.DataFrame({"operated": operated})
    psl = SurvivalScoringList([5, 1]).fit(table, pd.DataFrame({"time": np.minimum(times, loss), "event": times < loss}))
    assert risk(psl, {"operated": [False, True]}) == pytest.approx(
        pd.Series(times < 5).groupby(operated).mean(), abs=0.02
    )
    assert "do not suit the row “risk by 1”" in psl.describe()
    assert "do not suit" not in PSL.describe()


def test_no_label_becomes_a_competing_event_by_mistake():
    states = np.select([Y.event == 1, Y.index % 3 == 0, Y.index % 3 == 1], ["relapse", "alive", "moved"], "died")
    y = Y.assign(event=states)
    for censored, message in [(None, "Which labels of 'event' mean censored"), ("alvie", "Did you mean 'alive'")]:
        with pytest.raises(PslpipeError, match=message):
            SurvivalScoringList(5, positive="relapse", censored=censored).fit(X, y)
    psl = SurvivalScoringList(5, positive="relapse", censored=["alive", "moved"]).fit(X, y)
    with pytest.raises(PslpipeError, match="no label of 'event' called 'censored'"):
        evaluate(psl, X, y.replace({"alive": "censored"}))


def test_a_published_score_gets_risks_by_the_horizon_and_is_compared(cli):
    X.assign(years=Y.time, died=Y.event).to_csv("t.csv", index=False)
    pd.DataFrame([("age", ">", 60, 1)], columns=["column", "operator", "value", "points"]).to_csv(
        "score.csv", index=False
    )
    outcome = ["t.csv", "--target", "died", "--time", "years", "--horizon", 5]
    cli("cascadize", "score.csv", *outcome, "--out", "score.json")
    times, free = nonparametric.kaplan_meier_estimator(Y.event[X.age > 60] == 1, Y.time[X.age > 60])
    assert risk(load("score.json"), {"age": 70})[0] == pytest.approx(1 - free[times <= 5][-1], abs=0.02)
    assert "against the other" in cli("run", *outcome, "--compare", "score.json", "--bootstrap", 0).stdout
