import io

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from pslpipe import CardError, DataError, PslpipeWarning, Required, SettingError, load, registry
from tables import fit, three_classes

X, Y = three_classes(4000)


@pytest.mark.parametrize("search", registry().family("searches").usable())
def test_it_recovers_the_class_probabilities(search):
    psl = fit(X, Y, search=search, max_stages=3)
    truth = softmax(np.column_stack([3 * (X.age > 60), 3 * (X.marker > 1.5), np.ones(len(X))]), axis=1)
    assert {question.column for question in psl.questions_[: psl.best_stage_]} == {"age", "marker"}
    assert np.abs(psl.predict_proba(X) - truth).mean() < 0.035
    for stage in range(len(psl.questions_) + 1):
        assert psl.predict_proba(X, stage).sum(axis=1) == pytest.approx(1)


def test_each_class_has_its_points():
    psl = fit(X, Y)
    heart, liver, well = next(rule.points for rule in psl.rules_ if rule.column == "age")
    assert heart > 0 > max(liver, well)
    assert psl.total_points(X).shape == (len(X), 3)
    assert "risk of liver" in psl.describe()
    assert psl.inspect()["class"].tolist()[:3] == ["heart", "liver", "well"]


def test_noise_gives_the_base_rates():
    rng = np.random.default_rng(0)
    assert sum(fit(X[:400], rng.integers(0, 4, 400), max_stages=3).best_stage_ == 0 for _ in range(60)) >= 51


def test_one_class_against_the_rest():
    psl = fit(X, Y, positive="liver")
    assert psl.classes_.tolist() == [False, True]
    assert np.array_equal(psl.predict_proba(X), fit(X, Y == "liver").predict_proba(X))
    assert psl.score(X, Y) == np.mean(psl.predict(X) == (Y == "liver"))


def test_the_command_line_fits_saves_and_predicts(cli, tmp_path):
    X.assign(outcome=Y).to_csv(tmp_path / "data.csv", index=False)
    assert "Cross-validated" in cli("run", "data.csv", "--target", "outcome", "--out", "card.json").stdout
    scored = pd.read_csv(io.StringIO(cli("predict", "card.json", "data.csv").stdout))
    assert np.allclose(scored.filter(like="probability_"), fit(X, Y).predict_proba(X))
    assert scored["prediction"].tolist() == load("card.json").predict(X).tolist()


def test_what_does_not_apply_is_refused():
    with pytest.raises(CardError, match="two-class"):
        fit(X, Y).predict_interval(X)
    with pytest.raises(SettingError, match="multiclass"):
        fit(X, Y, directions={"age": 1})


@pytest.mark.parametrize("outcome", [X.noise, X.age, X.age[:40] + np.arange(40) * 100])
def test_a_continuous_outcome_is_refused(outcome):
    with pytest.raises(DataError, match="continuous"):
        fit(X[: len(outcome)], outcome)


@pytest.mark.parametrize("search", registry().family("searches").usable())
@pytest.mark.parametrize("required", ["noise", "smoker", Required("noise", cut=0.1)], ids=str)
def test_a_required_column_gets_points_however_little_it_says(search, required):
    first = fit(X, Y, search=search, prefix=[required], max_stages=2).rules_[0]
    assert first.column in ("noise", "smoker")
    assert any(first.points)


def test_a_slip_in_the_outcome_is_pointed_out():
    with pytest.warns(PslpipeWarning, match="'hearth' has only 3 row"):
        fit(X, Y.mask(Y.index < 3, "hearth"), max_stages=1)
