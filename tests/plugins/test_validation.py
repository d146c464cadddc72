import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from pslpipe import ProbabilisticScoringList, evaluate, load, recalibrate, validate
from pslpipe_plugins.validation.resampling import folds_of
from pslpipe_plugins.validation.sample import Sample
from tables import clinic, fit, risk, three_classes

X, Y = clinic(gaps=0.1)
NEW, TRUTH = clinic(2000, seed=1, gaps=0.1)
PSL = fit(X, Y, max_stages=4)


def test_cross_validation_repeats_the_whole_pipeline():
    result = validate(PSL, X, Y, bootstrap=0, repeats=2, scorers=["average-precision"])
    folds = [fold for seed in (0, 1) for fold in folds_of(Sample(X, Y), Y.to_numpy(), 5, seed)]
    assert all(abs(Y[test].mean() - Y.mean()) < 0.005 for _, test in folds)
    for name, scoring in {
        "auc": "roc_auc",
        "log-loss": "neg_log_loss",
        "average-precision": "average_precision",
    }.items():
        expected = cross_val_score(ProbabilisticScoringList(max_stages=4), X, Y, cv=folds, scoring=scoring).mean()
        assert result["stages"].loc["default", name] == pytest.approx(abs(expected))
    assert result["baselines"].index.tolist() == ["this card", "logistic regression", "gradient boosting"]
    assert result["baselines"]["auc"].between(0.75, 0.85).all()
    assert result["stability"].loc["age", "chosen"] == 1


def test_on_noise_only_the_training_figure_looks_good():
    rng = np.random.default_rng(0)
    noise, y = rng.normal(size=(500, 40)), rng.integers(0, 2, 500)
    psl = fit(noise, y, max_stages=5, max_bins=None, max_rules_per_column=1)
    result, apparent = validate(psl, noise, y, bootstrap=30), metrics.roc_auc_score(y, risk(psl, noise, stage=5))
    assert apparent > 0.63
    assert (result["stages"]["auc"] - 0.5).abs().max() < 0.06
    assert result["bootstrap"].loc[5, "auc"] < apparent - 0.08


def test_a_patients_rows_stay_in_one_fold():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(40), 10)
    table, y = rng.normal(size=(40, 30))[patient], rng.integers(0, 2, 40)[patient]
    leaky, grouped = (
        validate(fit(table, y), table, y, groups=groups, bootstrap=2)["stages"].loc["default"]
        for groups in (None, patient)
    )
    assert leaky["auc"] > 0.95 > 0.75 > grouped["auc"]
    assert grouped["auc upper"] - grouped["auc"] > 0.08


def test_outside_figures_match_scikit_learn():
    weights = np.random.default_rng(0).integers(1, 4, len(NEW))
    result, p = evaluate(PSL, NEW, TRUTH, weights, by="smoker"), risk(PSL, NEW)
    found, log_odds = result["stages"].loc[PSL.best_stage_], np.log(p / (1 - p))
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(TRUTH, p, sample_weight=weights))
    assert found["brier"] == pytest.approx(metrics.brier_score_loss(TRUTH, p, sample_weight=weights))
    slope = LogisticRegression(alpha=1e-9, tol=1e-9).fit(log_odds[:, None], TRUTH, weights).coef_.item()
    assert found["calibration-slope"] == pytest.approx(slope, abs=1e-4)
    assert weights @ (1 / (1 + np.exp(-log_odds - found["calibration-intercept"]))) == pytest.approx(weights @ TRUTH)
    smokers = NEW.smoker == "yes"
    assert result["subgroups"].loc["yes", "log-loss"] == pytest.approx(
        metrics.log_loss(TRUTH[smokers], p[smokers], sample_weight=weights[smokers])
    )


def test_an_interval_has_the_width_of_the_standard_error():
    found, errors = evaluate(PSL, NEW, TRUTH)["stages"].loc[PSL.best_stage_], (risk(PSL, NEW) - TRUTH) ** 2
    assert found["brier upper"] - found["brier"] == pytest.approx(1.96 * errors.sem(), rel=0.15)


def test_figures_at_each_total_match_a_hand_calculation():
    for total, row in evaluate(PSL, NEW, TRUTH)["totals"][1:].iterrows():
        tn, fp, fn, tp = metrics.confusion_matrix(TRUTH, PSL.total_points(NEW) >= total).ravel()
        benefit = (tp - fp * row["risk"] / (1 - row["risk"])) / len(NEW)
        expected = [tp / (tp + fn), tn / (tn + fp), tp / (tp + fp), tn / (tn + fn), benefit]
        assert row[["sensitivity", "specificity", "ppv", "npv", "net benefit"]].tolist() == pytest.approx(expected)


def test_the_stability_index_finds_the_rule_that_shifted():
    assert evaluate(PSL, X)["psi"]["psi"].abs().max() < 1e-12
    index = evaluate(PSL, NEW.assign(age=NEW.age + 20))["psi"]["psi"]
    old, new = (np.array([share, 1 - share]) for share in ((X.age > 60).mean(), (NEW.age > 40).mean()))
    assert index["age"] == pytest.approx(((new - old) * np.log(new / old)).sum(), rel=0.01)
    assert index["total"] > 0.1 > index.drop(["total", "age"]).max()


def test_recalibration_keeps_the_rules_and_meets_the_new_rate():
    rarer = TRUTH * (NEW.index % 2)
    card = recalibrate(PSL, NEW, rarer)
    assert (card.rules, card.default_stage) == (PSL.card_.rules, PSL.best_stage_)
    assert risk(card, NEW).mean() == pytest.approx(rarer.mean(), abs=0.005)


def test_reasons_are_the_largest_moves_from_the_average():
    steps = np.diff([PSL.total_points(X, stage) for stage in range(PSL.best_stage_ + 1)], axis=0)
    moves = steps - steps.mean(axis=1, keepdims=True)
    for distances, text in zip(moves.T[:50], PSL.reasons(X[:50], top=1)["reason_1"], strict=True):
        rule = np.abs(distances).argmax()
        assert text.startswith(f"{PSL.questions_[rule].column}: ")
        assert text.endswith(f"({distances[rule]:+.1f})")


def test_multiclass_and_pu_cards_get_what_applies_and_say_what_does_not():
    table, y = three_classes()
    psl = fit(table, y, max_stages=2)
    assert evaluate(psl, table, y)["stages"].loc[2, "log-loss"] == pytest.approx(
        metrics.log_loss(y, psl.predict_proba(table))
    )
    labelled = Y * (X.index % 2)
    for result in (
        validate(psl, table, y, bootstrap=3, by="ward"),
        validate(fit(X, labelled, pu="spies", prior=Y.mean()), X, labelled, folds=2, by="smoker"),
    ):
        assert "do not apply" in str(result).replace("\n", " ")
        assert "do not apply" in result.report()
        assert "calibration-slope" not in result["stages"]


def test_the_command_line(cli, tmp_path):
    X.assign(outcome=Y, patient=X.index // 2).to_csv(tmp_path / "data.csv", index=False)
    NEW.assign(outcome=TRUTH).to_csv(tmp_path / "new.csv", index=False)
    run = "run data.csv --target outcome --max-stages 4 --group patient --bootstrap 5 --by age --out card.json --json"
    found = json.loads(cli(*run.split()).stdout)["validation"]
    assert found["method"] == {"folds": 5, "repeats": 1, "bootstrap": 5, "grouped": True, "weighted": False}
    assert len(found["subgroups"]) == 4
    found = json.loads(
        cli("evaluate", "card.json", "new.csv", "--json", "--recalibrate", "new.json", "--report", "r.html").stdout
    )
    assert pd.DataFrame(found["stages"])["auc"].tolist() == evaluate(PSL, NEW, TRUTH)["stages"]["auc"].tolist()
    assert load("new.json") == recalibrate(load("card.json"), NEW, TRUTH)
    assert "Population stability" in cli("evaluate", "card.json", "new.csv", "--no-outcome").stdout
    assert "reason_2" in cli("predict", "card.json", "new.csv", "--reasons", 2).stdout


def test_frequency_weights_are_resampled_as_cases():
    counted = X.assign(age=X.age > 60, y=Y).value_counts(["age", "smoker", "y"]).reset_index()
    rows = counted.loc[counted.index.repeat(counted["count"])]
    short, long = (
        validate(
            fit(table[["age", "smoker"]], table.y, weights), table[["age", "smoker"]], table.y, weights, bootstrap=3
        )
        for table, weights in ((counted, counted["count"]), (rows, None))
    )
    assert short["bootstrap"]["auc"].tolist() == pytest.approx(long["bootstrap"]["auc"].tolist())


def test_survey_weights_stay_so_on_new_data():
    psl, heavy = fit(X, Y, survey_weights=True), np.full(len(NEW), 1000)
    assert recalibrate(psl, NEW, TRUTH, heavy).predict_interval(X) == pytest.approx(
        recalibrate(psl, NEW, TRUTH).predict_interval(X)
    )


def test_a_column_of_codes_stays_one_as_a_subgroup(cli, tmp_path):
    table = pd.DataFrame({"site": np.where(X.age > 60, "01", "02"), "outcome": Y})
    table.to_csv(tmp_path / "data.csv", index=False)
    fit(table[["site"]], Y).save("card.json")
    plain, split = (
        json.loads(cli("evaluate", "card.json", "data.csv", "--json", *by).stdout) for by in ([], ["--by", "site"])
    )
    assert plain["stages"] == split["stages"]
    assert [row["site"] for row in split["subgroups"]] == ["01", "02"]


@pytest.mark.parametrize("events", [10, 30])
def test_intervals_hold_the_truth_with_few_events(events):
    covered = []
    for seed in range(20):
        noise, y = np.random.default_rng(seed).normal(size=(200, 3)), np.arange(200) < events
        found = evaluate(fit(noise[::-1] + 0.1, np.roll(y, 50), max_stages=3), noise, y)["stages"].iloc[-1]
        covered.append(found["auc lower"] <= 0.5 <= found["auc upper"])
    assert sum(covered) >= 18


def test_cross_validated_intervals_allow_for_two_events_in_a_fold():
    covered = []
    for seed in range(20):
        noise, y = np.random.default_rng(seed).normal(size=(200, 3)), np.arange(200) < 10
        found = validate(fit(noise, y, max_stages=3), noise, y, repeats=2, bootstrap=0)["stages"].iloc[-2]
        covered.append(found["auc lower"] <= 0.5 <= found["auc upper"])
    assert sum(covered) >= 17


def test_too_few_events_or_a_perfect_split_claim_no_certainty():
    few = evaluate(PSL, NEW[:12], TRUTH[:12])["stages"].loc[PSL.best_stage_]
    assert few[["auc lower", "brier upper", "calibration-slope"]].isna().all()
    perfect = evaluate(PSL, NEW[:40], risk(PSL, NEW[:40]) > 0.5)["stages"].loc[PSL.best_stage_]
    assert perfect["auc lower"] < 0.95 < perfect["auc"] == 1
    assert np.isnan(perfect["calibration-slope"])


def test_sites_may_be_both_groups_and_subgroups_and_outcomes_may_be_respelt(cli, tmp_path):
    X.assign(outcome=Y.map({1: "yes", 0: "no"}), site=X.index % 6).to_csv(tmp_path / "data.csv", index=False)
    run = "run data.csv --target outcome --max-stages 3 --group site --by site --bootstrap 0 --out card.json --json"
    found = json.loads(cli(*run.split()).stdout)
    assert (len(found["validation"]["subgroups"]), list(found["left_out"])) == (6, ["site"])
    assert all(site["brier upper"] > site["brier"] + 0.01 for site in found["validation"]["subgroups"])
    expected = cli("evaluate", "card.json", "data.csv").stdout
    for labels, options in ((["FALSE", "TRUE"], []), ([0, 1], []), (["well", "ill"], ["--positive", "ill"])):
        X.assign(outcome=np.take(labels, Y)).to_csv(tmp_path / "new.csv", index=False)
        assert cli("evaluate", "card.json", "new.csv", *options).stdout == expected


def test_the_labels_that_are_pooled_as_no_event_are_listed():
    table, y = three_classes()
    assert "'Haert'" in str(evaluate(fit(table, y, positive="heart"), table, y.mask(y.index == 0, "Haert")))


def test_the_regression_beside_the_card_is_not_left_to_overfit():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(250, 80))).add_prefix("x")
    y = (rng.logistic(size=250) < 0.25 * table.iloc[:, :30].sum(axis=1)) * 1
    found = validate(fit(table, y), table, y, bootstrap=0, repeats=1)["baselines"]
    assert found.loc["logistic regression", "log-loss"] < np.log(2)
