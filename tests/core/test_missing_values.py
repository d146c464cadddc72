import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from tables import clinic, fit, risk


def test_missing_points_are_neutral_where_training_had_no_gaps():
    X, y = clinic()
    question = fit(X, y).questions_[0]
    assert question.missing_points == round(question.bands[1].points * (X.age > 60).mean())


@pytest.mark.parametrize("old", [True, False])
def test_missing_points_are_learned_where_it_had(old):
    X, y = clinic(3000)
    X["age"] = X.age.mask(((X.age > 60) == old) & (X.index % 3 == 0))
    question = fit(X, y, max_stages=1).questions_[0]
    assert question.column == "age"
    assert question.missing_points == pytest.approx(question.bands[old].points, abs=1)


def test_a_gap_or_a_new_category_is_flagged_and_its_interval_covers_both_answers():
    psl = fit(*clinic())
    cases = pd.DataFrame(
        {"age": 50, "marker": 1.0, "ward": ["None", "east", None, "nroth"], "smoker": "no", "noise": 0.0}
    )
    met, unmet, gap, new = psl.predict_interval(cases)
    assert gap.tolist() == new.tolist() == [unmet[0], met[1]]
    assert psl.card_.unknown(cases)["ward"].tolist() == [False, False, True, True]
    assert risk(psl, cases)[0] > risk(psl, cases)[2] == risk(psl, cases)[3] > risk(psl, cases)[1]


def test_a_column_that_may_be_missing_gives_way_to_a_sturdier_one():
    def table(seed):
        X, y = clinic(4000, seed)
        return X[["age"]].assign(guess=X.age + np.random.default_rng(seed).normal(0, 5, 4000)), y

    plain, sturdy = fit(*table(0)), fit(*table(0), possibly_missing={"age": 0.5})
    new, y = table(1)
    new["age"] = new.age.mask(new.index % 2 == 0)
    assert (plain.rules_[0].column, sturdy.rules_[0].column) == ("age", "guess")
    assert log_loss(y, risk(sturdy, new)) < log_loss(y, risk(plain, new)) - 0.01


def test_survey_weights_give_no_false_certainty():
    X, y = clinic()
    plain = fit(X, y).predict_interval(X)
    assert fit(X, y, np.full(len(y), 1000.5)).predict_interval(X) == pytest.approx(plain)
    assert fit(X, y, np.full(len(y), 1000), survey_weights=True).predict_interval(X) == pytest.approx(plain)
