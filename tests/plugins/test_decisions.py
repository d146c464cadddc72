"""Thresholds and risk groups, and the figures that they get."""

import io
import json
import sqlite3

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix

from pslpipe import PslpipeWarning, SettingError, evaluate, load, validate
from pslpipe_plugins.validation.cohort import rows_needed
from tables import clinic, fit, risk

X, Y = clinic(1500, gaps=0.1)
NEW, TRUTH = clinic(2000, seed=1, gaps=0.1)
PSL = fit(X, Y, threshold=0.3, risk_groups=[0.1, 0.5])


def test_groups_agree_in_predictions_and_exports(cli):
    X.assign(outcome=Y).to_csv("t.csv", index=False)
    printed = cli(
        "run", "t.csv", "--target", "outcome", "--risk-groups", "A=0.1,it's B=0.5,C", "--out", "c.json"
    ).stdout
    card = load("c.json")
    expected = pd.cut(risk(card, X), [0, 0.1, 0.5, 1], labels=["A", "it's B", "C"]).tolist()
    assert card.predict_group(X).tolist() == expected
    assert pd.read_csv(io.StringIO(cli("predict", "c.json", "t.csv").stdout))["group"].tolist() == expected
    X.to_sql("data", database := sqlite3.connect(":memory:"))
    assert pd.read_sql(card.export("sql"), database)["group"].tolist() == expected
    exec(card.export("python"), defined := {})
    assert [defined["score"](row)["group"] for row in X.to_dict("records")] == expected
    assert "Risk groups: A, up to 10%; it's B, 10% to 50%; C, over 50%." in printed


@pytest.mark.parametrize("groups", [[0.5, 0.1], [5, 20], [], {"a": 0.1, "b": 0.5}, "0.1,0.2"])
def test_faulty_groups_are_refused(groups):
    with pytest.raises(SettingError, match="group"):
        fit(X, Y, risk_groups=groups)


@pytest.mark.parametrize("wanted", [0.5, 0.8, 0.9, 0.95])
def test_the_rule_out_total_is_the_highest_that_keeps_the_sensitivity(wanted):
    psl = fit(X, Y, min_sensitivity=wanted)
    risks = risk(psl, X)
    acted = risks > psl.card_.threshold
    assert acted[Y == 1].mean() >= wanted > (risks > risks[acted].min())[Y == 1].mean()


def test_a_sensitivity_that_rules_nobody_out_says_so():
    with pytest.warns(PslpipeWarning, match="No total can be ruled out"):
        fit(X, Y, min_sensitivity=1)
    with pytest.raises(SettingError, match="only one"):
        fit(X, Y, min_sensitivity=0.9, threshold=0.2)


def test_the_cut_off_is_chosen_inside_the_folds():
    promised, found = [], []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        values = rng.normal(size=(120, 12))
        y = values[:, :4].sum(axis=1) / 2 + rng.logistic(size=120) > 1
        psl = fit(values, y, min_sensitivity=0.95)
        promised.append((risk(psl, values) > psl.card_.threshold)[y].mean())
        found.append(validate(psl, values, y, bootstrap=0, repeats=1)["decisions"]["sensitivity"].item())
    assert min(promised) >= 0.95 > 0.92 > np.mean(found)


def test_the_figures_match_a_hand_calculation():
    result, risks = evaluate(PSL, NEW, TRUTH), risk(PSL, NEW)
    row = result["decisions"].loc["over 30%"]
    tn, fp, fn, tp = confusion_matrix(TRUTH, risks > 0.3).ravel().tolist()
    for name, (hits, misses) in {
        "sensitivity": (tp, fn),
        "specificity": (tn, fp),
        "ppv": (tp, fp),
        "npv": (tn, fn),
    }.items():
        expected = [hits / (hits + misses), *binomtest(hits, hits + misses).proportion_ci(method="wilson")]
        assert row[[name, f"{name} lower", f"{name} upper"]].tolist() == pytest.approx(expected, abs=1e-4)
    ratio, error = tp / (tp + fn) / (fp / (fp + tn)), np.sqrt(1 / tp - 1 / (tp + fn) + 1 / fp - 1 / (fp + tn))
    assert row[["LR+", "LR+ upper"]].tolist() == pytest.approx([ratio, ratio * np.exp(1.96 * error)], rel=0.005)
    assert row["net benefit"] == pytest.approx((tp - fp * 0.3 / 0.7) / len(NEW))
    first_acted = PSL.total_points(NEW)[risks > 0.3].min()
    assert result["totals"].loc[first_acted, "net benefit"] == pytest.approx(row["net benefit"])
    high = result["groups"].loc["high"]
    assert high[["rows", "observed", "predicted"]].tolist() == pytest.approx(
        [(risks > 0.5).sum(), TRUTH[risks > 0.5].mean(), risks[risks > 0.5].mean()]
    )
    assert result["performance"]["O/E"].item() == pytest.approx(TRUTH.sum() / risks.sum())
    assert (
        result["characteristics"]
        .loc["marker: not known", "with the event"]
        .startswith(f"{NEW.marker[TRUTH == 1].isna().sum()} (")
    )


def test_copies_of_a_patient_do_not_narrow_the_intervals():
    rows = np.repeat(np.arange(400), 5)
    once = evaluate(PSL, NEW[:400], TRUTH[:400])["decisions"]
    copied = evaluate(PSL, NEW.iloc[rows], TRUTH.iloc[rows], groups=rows)["decisions"]
    assert copied.to_numpy() == pytest.approx(once.to_numpy())


def test_a_small_study_is_repeated_and_called_small():
    table, y = X[:100], Y[:100]
    result = validate(fit(table, y), table, y, bootstrap=0)
    assert result.method["repeats"] == 10
    assert result.notes[0].startswith("The study is small")
    assert validate(PSL, X, Y, bootstrap=0).notes[0].startswith("The study is large enough")


def test_the_size_that_is_needed_follows_rileys_formula():
    rate, r2 = 0.174, 0.288
    null_loss = -rate * np.log(rate) - (1 - rate) * np.log(1 - rate)
    assert rows_needed(24, rate, null_loss + np.log(1 - r2) / 2) == 662


def test_blank_outcomes_are_dropped_and_counted(cli):
    X.assign(outcome=Y.astype(object).mask(X.index < 7, "NA").mask(X.index == 9)).to_csv("t.csv", index=False)
    assert "--drop-blank-outcomes" in cli("run", "t.csv", "--target", "outcome", exits=2).stderr
    done = cli("run", "t.csv", "--target", "outcome", "--drop-blank-outcomes", "--out", "c.json")
    assert "Left out 8 of 1,500 rows" in done.stderr
    assert "1,492 rows" in done.stdout
    assert (
        json.loads(cli("evaluate", "c.json", "t.csv", "--drop-blank-outcomes", "--json").stdout)["cohort"]["dropped"]
        == 8
    )


def test_true_labels_claim_no_correction():
    psl = fit(X, Y * (X.index % 2), pu="spies", prior=Y.mean())
    assert "corrected" in str(evaluate(psl, NEW, TRUTH * (NEW.index % 2)))
    result = evaluate(psl, NEW, TRUTH, true_labels=True)
    assert "corrected" not in str(result) + result.report()
