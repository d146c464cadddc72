import json

import numpy as np
import pytest
from sklearn.metrics import brier_score_loss

from pslpipe import DataError, cascadize, evaluate
from tables import clinic, fit, risk

X, Y = clinic()
NEW, TRUTH = clinic(600, seed=1)
PSL = fit(X, Y, threshold=0.3)
SCORE = cascadize([("age", ">=", 65, 2), ("smoker", "=", "yes", 1)], X, Y)


def delong(y, first, second):
    """The difference of two AUCs and its standard error, from all pairs (DeLong et al., 1988)."""
    wins = [(np.sign(risks[y == 1][:, None] - risks[y == 0]) + 1) / 2 for risks in (first, second)]
    covariance = sum(np.cov([w.mean(axis=axis) for w in wins]) / wins[0].shape[1 - axis] for axis in (0, 1))
    return wins[0].mean() - wins[1].mean(), np.sqrt([1, -1] @ covariance @ [1, -1])


def test_the_paired_differences_match_delong_and_a_hand_calculation():
    result, own, theirs = evaluate(PSL, NEW, TRUTH, compare=SCORE), risk(PSL, NEW), risk(SCORE, NEW)
    found = result["comparison"].iloc[0]
    difference, error = delong(TRUTH.to_numpy(), own, theirs)
    assert found["auc_difference"] == pytest.approx(difference)
    assert found["auc_difference_upper"] - difference == pytest.approx(1.96 * error, rel=0.005)
    assert found["brier_difference"] == pytest.approx(brier_score_loss(TRUTH, own) - brier_score_loss(TRUTH, theirs))
    assert found["net_benefit"] == pytest.approx(result["decisions"]["net benefit"].item())
    moved_up = (theirs <= 0.3) & (own > 0.3)
    assert result["reclassification"].loc["low → high", ["rows", "events"]].tolist() == [
        moved_up.sum(),
        TRUTH[moved_up].sum(),
    ]


def test_a_card_does_not_differ_from_itself_and_needs_the_same_event():
    found = evaluate(PSL, NEW, TRUTH, compare=PSL)["comparison"].filter(like="difference")
    assert np.allclose(found, 0)
    with pytest.raises(DataError, match="different events"):
        evaluate(PSL, NEW, TRUTH, compare=fit(X, Y, positive=0))


def test_run_compares_out_of_sample_and_says_whom_the_rows_flatter(cli):
    X.assign(outcome=Y).to_csv("t.csv", index=False)
    SCORE.save("score.json")
    run = ["run", "t.csv", "--target", "outcome", "--compare", "score.json", "--bootstrap", 0]
    validation = json.loads(cli(*run, "--json").stdout)["validation"]
    (found,) = validation["comparison"]
    assert found["auc"] == pytest.approx(validation["performance"][0]["auc"], abs=1e-4)
    assert (
        0.02 < found["auc_difference_lower"] < evaluate(PSL, X, Y, compare=SCORE)["comparison"]["auc_difference"].item()
    )
    assert "which flatters it" in cli(*run, "--report", "r.html").stdout.replace("\n", " ")
    assert "overwrite" in cli(*run, "--out", "score.json", exits=2).stderr
