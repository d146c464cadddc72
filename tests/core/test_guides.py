"""The search follows a guide's risks, and the card still shows the real rows."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from pslpipe import PluginError, SettingError, SoftLabels
from tables import PAPER, clinic, fit, risk, three_classes, true_risk

GUIDES = ["additive", "classifier", DecisionTreeClassifier(max_depth=3)]


def study(n, seed):
    """Many modest effects, as in most clinical tables."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 10))
    truth = expit(X[:, :6] @ [1.0, -0.8, 0.6, 0.5, 0.4, -0.4] - 1.5)
    return X, rng.random(n) < truth, truth


def test_small_studies_get_better_and_bolder_risks_with_a_guide():
    new, _, truth = study(4000, 99)
    errors, slopes = {"auto": [], None: []}, []
    for seed in range(12):
        X, y, _ = study(150, seed)
        risks = {guide: risk(fit(X, y, guide=guide), new) for guide in errors}
        for guide, by_card in risks.items():
            errors[guide].append(np.mean((by_card - truth) ** 2))
        slopes.append(np.polyfit(logit(risks["auto"]), logit(truth), 1)[0])
    assert np.mean(errors["auto"]) < 0.8 * np.mean(errors[None])
    assert 0.8 < np.median(slopes) < 1.25


@pytest.mark.parametrize("guide", GUIDES, ids=str)
def test_counts_are_those_of_the_real_labels(guide):
    X, y = clinic(gaps=0.1)
    psl = fit(X, y, guide=guide)
    for stage, (table,) in enumerate(psl.card_.stages):
        totals = psl.total_points(X, stage)
        assert list(table.events) == [y[totals == total].sum() for total in table.totals]
    assert {"age", "marker"} <= {question.column for question in psl.questions_[: psl.best_stage_]}


@pytest.mark.parametrize("guide", [*GUIDES[:2], make_pipeline(StandardScaler(), LogisticRegression())], ids=str)
def test_a_guide_follows_the_weights(guide):
    X, y = clinic(3000)
    psl = fit(X, y, np.where(y, 3, 1), guide=guide)
    odds = 3 * true_risk(X) / (1 - true_risk(X))
    assert np.abs(risk(psl, X) - odds / (1 + odds)).mean() < 0.1
    assert np.average(risk(psl, X), weights=np.where(y, 3, 1)) == pytest.approx(
        3 * y.sum() / (len(y) + 2 * y.sum()), abs=0.02
    )


def test_a_guide_with_class_weights_does_not_inflate_the_risks():
    X, y, _ = study(1000, 0)
    assert risk(fit(X, y, guide=LogisticRegression(class_weight="balanced")), X).mean() == pytest.approx(
        y.mean(), abs=0.005
    )


def test_the_classifier_guide_takes_several_classes_and_leaves_noise_alone():
    assert {"age", "marker"} <= {question.column for question in fit(*three_classes(), guide="classifier").questions_}
    rng = np.random.default_rng(0)
    assert fit(rng.normal(size=(300, 10)), rng.random(300) < 0.3, guide="classifier").best_stage_ == 0


def test_a_classifier_that_cannot_guide_is_refused():
    X, y = clinic()
    with pytest.raises(SettingError, match="takes none"):
        fit(X, y, np.arange(len(y)) % 3, guide=KNeighborsClassifier())


def test_a_function_is_a_guide():
    X, y = clinic(300)
    smokes = (X.smoker == "yes").to_numpy()
    psl = fit(X, y, guide=lambda rows, required: SoftLabels(np.where(smokes[:, None], [0.2, 0.8], [0.7, 0.3])))
    assert [str(rule) for rule in psl.rules_] == ["smoker is yes"]
    with pytest.raises(PluginError, match="SoftLabels"):
        fit(X, y, guide=lambda rows, required: smokes)


def test_the_paper_and_large_tables_have_no_guide():
    assert fit(*clinic()).card_.pipeline["settings"]["guide"]
    assert not fit(*clinic(), **PAPER).card_.pipeline["settings"]["guide"]
    assert not fit(*clinic(60_000)).card_.pipeline["settings"]["guide"]


@pytest.mark.parametrize("guide", ["auto", None])
@pytest.mark.parametrize("calibrator", ["beta", "isotonic"])
def test_the_default_stage_leaves_out_the_noise(guide, calibrator):
    X, y = clinic(600)
    X = X.join(pd.DataFrame(np.random.default_rng(1).normal(size=(600, 10))).add_prefix("x"))
    new, outcome = clinic(5000, seed=1)
    new = new.join(pd.DataFrame(np.random.default_rng(2).normal(size=(5000, 10))).add_prefix("x"))
    psl = fit(X, y, search="lookahead", calibrator=calibrator, guide=guide)
    errors = [np.mean((risk(psl, new, stage=stage) - outcome) ** 2) for stage in range(len(psl.questions_) + 1)]
    assert errors[psl.best_stage_] < 1.03 * min(errors)
    assert all(question.column not in psl.describe().split() for question in psl.questions_[psl.best_stage_ :])


def test_idle_columns_seldom_join_one_that_matters():
    rng, extra = np.random.default_rng(0), []
    for _ in range(20):
        X = rng.normal(size=(400, 6))
        extra.append(fit(X, rng.random(400) < expit(2 * X[:, 0])).best_stage_ - 1)
    assert np.mean(extra) < 1.3


def test_a_tiny_table_of_noise_mostly_gives_an_empty_card():
    rng = np.random.default_rng(0)
    assert sum(fit(rng.normal(size=(40, 6)), np.arange(40) < 16).best_stage_ == 0 for _ in range(100)) >= 85
