import io
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import clone
from statsmodels.miscmodels.ordinal_model import OrderedModel

from pslpipe import OrdinalScoringList, PslpipeWarning, SettingError, edit, evaluate, load, validate
from pslpipe_plugins.outcomes.regressions import proportional_odds
from tables import clinic, fit

NAMES, CUTS = ["none", "mild", "moderate", "severe"], np.array([0.5, 2, 4])


def graded(n=2000, seed=0):
    """The columns, the grades, and the true chances of each but the lowest, or above."""
    X = clinic(n, seed)[0]
    log_odds = (2.4 * (X.age > 60) + 1.5 * (X.marker > 1.5)).to_numpy()
    grades = np.searchsorted(CUTS, log_odds + np.random.default_rng(seed + 9).logistic(size=n))
    return X, pd.Series(grades, name="grade"), expit(log_odds[:, None] - CUTS)


X, Y, TRUTH = graded()
WORDS = Y.map(dict(enumerate(NAMES)))
PSL = OrdinalScoringList(NAMES).fit(X, WORDS)


@pytest.mark.parametrize("n", [3000, 60_000])
def test_one_total_gives_true_chances_that_never_cross(n):
    table, y, truth = graded(n)
    psl = OrdinalScoringList().fit(table, y)
    assert np.abs(psl.predict_risks(table) - truth).mean(axis=None) < 0.02
    for stage in range(len(psl.questions_) + 1):
        chances = psl.predict_proba(table, stage)
        assert chances.min() >= 0
        assert np.allclose(chances.sum(axis=1), 1)


def test_the_order_never_comes_from_the_alphabet():
    assert PSL.classes_.tolist() == NAMES
    for y in (Y * 10 - 5, WORDS.astype(pd.CategoricalDtype(NAMES, ordered=True))):
        assert np.array_equal(clone(OrdinalScoringList()).fit(X, y).predict_proba(X), PSL.predict_proba(X))
    with pytest.raises(SettingError, match="In which order"):
        OrdinalScoringList().fit(X, WORDS)


@pytest.mark.parametrize("y", [Y, WORDS])
def test_an_unordered_fit_points_to_the_option(y):
    with pytest.warns(PslpipeWarning, match="--ordinal"):
        fit(X, y, max_stages=1)


def test_a_threshold_is_for_the_chosen_grade_or_above():
    psl = OrdinalScoringList(NAMES, positive="severe", threshold=0.2).fit(X, WORDS)
    expected = np.where(psl.predict_proba(X)[:, -1] > 0.2, "severe or above", "below severe")
    assert psl.decide(X).decision.tolist() == expected.tolist()
    assert "Verdicts and groups go by the row “severe”" in psl.describe()


def test_the_figures_match_a_hand_calculation_and_statsmodels():
    new, y, _ = graded(seed=1)
    found, totals = evaluate(PSL, new, y.map(dict(enumerate(NAMES))))["performance"].iloc[0], PSL.total_points(new)
    errors = PSL.predict_proba(new).cumsum(axis=1) - (y.to_numpy()[:, None] <= np.arange(4))
    assert found["RPS"] == pytest.approx(np.mean(errors[:, :-1] ** 2))
    is_higher = y.to_numpy()[:, None] > y.to_numpy()
    assert found["concordance"] == pytest.approx(np.mean(np.sign(totals[:, None] - totals)[is_higher] + 1) / 2)
    values = np.column_stack([X.age / 20 - 3, X.noise])
    expected = 1 - OrderedModel(Y, values, distr="logit").fit(method="bfgs", disp=False).predict(values).cumsum(axis=1)
    assert proportional_odds(values, Y.to_numpy(), 4, np.ones(len(Y)), values) == pytest.approx(
        expected[:, :-1], abs=0.003
    )


def test_a_grade_that_a_fold_lacks_does_no_harm():
    y = Y.mask(Y.index == 0, 9)
    result = validate(OrdinalScoringList().fit(X, y), X, y, bootstrap=3)
    assert result["baselines"].index.tolist() == ["this card", "proportional odds"]
    assert result["baselines"]["RPS"].is_monotonic_increasing
    assert "ranked probability score" in result.report()


def test_an_edit_keeps_the_grades():
    assert edit(PSL, X, WORDS, cuts={"age": [61]}).predict_proba(X).mean(axis=0) == pytest.approx(
        np.bincount(Y) / len(Y), abs=0.005
    )


def test_the_command_line(cli):
    X.assign(grade=WORDS).to_csv("t.csv", index=False)
    printed = cli(
        "run", "t.csv", "--target", "grade", "--ordinal", "--ordered", f"grade={','.join(NAMES)}", "--out", "c.json"
    ).stdout
    assert "moderate or above" in printed
    card, scored = load("c.json"), pd.read_csv(io.StringIO(cli("predict", "c.json", "t.csv").stdout))
    X.to_sql("data", database := sqlite3.connect(":memory:"))
    exec(card.export("python"), defined := {})
    for found in (
        scored,
        pd.read_sql(card.export("sql"), database),
        pd.DataFrame(map(defined["score"], X.to_dict("records"))),
    ):
        assert found[[f"probability_{name}" for name in NAMES]].to_numpy() == pytest.approx(PSL.predict_proba(X))
        assert found["prediction"].tolist() == PSL.predict(X).tolist()
    assert "RPS" in cli("evaluate", "c.json", "t.csv").stdout
    X.assign(grade=Y).to_csv("t.csv", index=False)
    Path("labels.csv").write_text("column,label,values\ngrade,Pain,0=none|1=mild|2=moderate|3=severe\n")
    printed = cli("run", "t.csv", "--target", "grade", "--ordinal", "--labels", "labels.csv").stdout
    assert printed.startswith("Probability of each grade of Pain")
    assert "moderate or above" in printed
