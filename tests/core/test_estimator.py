import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from pslpipe import DataError, ProbabilisticScoringList, SettingError
from tables import clinic, fit, printed, risk, true_risk


@parametrize_with_checks([ProbabilisticScoringList()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_it_finds_the_planted_rules_and_their_risks():
    X, y = clinic(6000)
    psl = fit(X, y)
    assert [str(rule) for rule in psl.rules_[: psl.best_stage_]][::2] == ["age > 60", "ward is None or north"]
    assert psl.best_stage_ == 3
    assert np.abs(risk(psl, X) - true_risk(X)).mean() < 0.025


def test_repeated_points_add_up():
    X, y = clinic()
    psl = fit(X, y, score_set=[3], max_stages=2)
    (table,) = psl.card_.stages[2]
    assert set(psl.total_points(X, stage=2)) == {0, 3, 6}
    assert [total for total, events in zip(table.totals, table.events, strict=True) if events] == [0, 3, 6]


@pytest.mark.parametrize("search", ["greedy", "stepwise"])
@pytest.mark.parametrize("scores", [(-3, -2, -1, 1, 2, 3), range(-5, 6)])
def test_a_protective_first_column_gets_the_most_negative_score(search, scores):
    X, y = clinic()
    assert fit(X, 1 - y, score_set=scores, search=search, guide=None).rules_[0].points == min(scores)


def test_a_one_sided_score_set_uses_mirrored_conditions():
    X, y = clinic(gaps=0.1)
    psl = fit(X, 1 - y, score_set=[1, 2, 3])
    assert str(psl.rules_[0]) == "age <= 60"
    assert all(rule.points > 0 for rule in psl.rules_)
    assert all(question.missing_points >= 0 for question in psl.questions_)


@pytest.mark.parametrize(("n_numeric", "n_levels"), [(1, 0), (30, 0), (0, 25), (5, 120)])
def test_noise_gives_the_base_rate(n_numeric, n_levels):
    rng, stayed = np.random.default_rng(0), 0
    for _ in range(100):
        X = pd.DataFrame(rng.normal(size=(400, n_numeric))).add_prefix("x")
        X = X.assign(clinic=[f"c{level}" for level in rng.integers(0, n_levels, 400)]) if n_levels else X
        stayed += fit(X, rng.random(400) < 0.3).best_stage_ == 0
    assert stayed >= 85


def test_no_risk_is_certain_even_at_totals_that_training_never_saw():
    X, _ = clinic(gaps=0)
    psl = fit(X, X.age > 60)
    tables = [stage[0] for stage in psl.card_.stages]
    assert all(0 < value < 1 for table in tables for value in table.risks)
    assert any(e + n == 0 for e, n in zip(tables[1].events, tables[1].non_events, strict=True))
    low, gap, high = risk(psl, X[:3].assign(age=[30, np.nan, 80]))
    assert low < gap < high


def test_no_condition_is_asked_twice():
    for seed in range(5):
        conditions = [str(rule) for rule in fit(*clinic(3000, seed), score_set=[-1, 1], search="greedy").rules_]
        assert len(set(conditions)) == len(conditions)


@pytest.mark.parametrize("n", [500, 20_000])
def test_whole_weights_equal_repeated_rows(n):
    X, y = clinic(n, gaps=0.1)
    weights = np.random.default_rng(0).integers(0, 5, n)
    rows = np.repeat(np.arange(n), weights)
    weighted, repeated = fit(X, y, weights), fit(X.iloc[rows], y.iloc[rows])
    assert weighted.questions_ == repeated.questions_
    assert weighted.predict_interval(X) == pytest.approx(repeated.predict_interval(X), rel=1e-9)
    assert risk(weighted, X) == pytest.approx(risk(repeated, X), rel=1e-9)
    assert fit(X, y, weights, guide=None).card_ == fit(X.iloc[rows], y.iloc[rows], guide=None).card_


def test_the_scale_of_fractional_weights_does_not_matter():
    X, y = clinic()
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    small, large = fit(X, y, weights / 1000), fit(X, y, weights * 1000)
    assert printed(small) == printed(large)
    assert np.allclose(small.predict_interval(X), large.predict_interval(X))


def test_arrays_and_frames_of_any_library_give_the_same_card():
    X, y = clinic(gaps=0.1)
    expected = risk(fit(X, y), X)
    for table in (
        pl.from_pandas(X),
        X.to_numpy(),
        X.convert_dtypes(),
        X.astype({"ward": "category"}),
        X.to_numpy().tolist(),
    ):
        assert np.array_equal(risk(fit(table, y.tolist()), table), expected)


def test_frames_are_matched_by_name():
    X, y = clinic()
    psl = fit(X, y)
    assert np.array_equal(risk(psl, X), risk(psl, X.iloc[:, ::-1].assign(extra=1).rename(columns=str.upper)))
    with pytest.raises(DataError, match="no column 'age'"):
        psl.predict(X.drop(columns="age"))


def test_labels_come_back_and_the_event_can_be_either():
    X, y = clinic()
    labels = np.where(y, "died", "survived")
    psl = fit(X, labels, positive="died")
    assert psl.classes_.tolist() == ["died", "survived"]
    assert np.array_equal(psl.predict_proba(X)[:, 0], risk(fit(X, y), X))
    assert psl.score(X, labels) == np.mean(psl.predict(X) == labels) > 0.7


def test_it_works_in_pipelines_searches_clones_and_pickles():
    X, y = clinic(gaps=0.1)
    X = X[["age", "marker"]]
    grid = {"psl__search": ["lookahead"], "psl__search__depth": [1, 2], "psl__max_stages": [0, 2]}
    pipeline = make_pipeline(SimpleImputer())
    pipeline.steps.append(("psl", ProbabilisticScoringList()))
    best = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, y).best_estimator_
    assert best["psl"].max_stages == 2
    assert best.get_params()["psl__search__depth"] == best["psl"].search.depth
    for copy in (pickle.loads(pickle.dumps(best)), clone(best).fit(X, y)):
        assert np.array_equal(risk(copy, X), risk(best, X))


def test_threads_change_nothing():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120_000, 19)).astype(np.float32)
    y, weights = X[:, :4].sum(axis=1) + rng.logistic(size=len(X)) > 0, rng.random(len(X))
    assert fit(X, y, weights, n_jobs=1).card_ == fit(X, y, weights, n_jobs=3).card_


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"score_set": [0]}, "other than 0"),
        ({"score_set": [1.5]}, "whole number"),
        ({"max_stages": -1}, "max_stages"),
        ({"max_bins": 1}, "max_bins"),
        ({"search": "lookahed"}, "Did you mean 'lookahead'.*greedy"),
        ({"stage_loss": "nope"}, "log-loss.*auc"),
        ({"cascade_loss": "mean"}, "sum, last"),
        ({"positive": 2}, "no outcome label 2"),
    ],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(SettingError, match=message):
        fit(*clinic(100), **settings)


@pytest.mark.parametrize("settings", [{"prefix": [{"cut": 1}]}, {"directions": {"age": [1]}}, {"random_state": -1}])
def test_a_malformed_setting_is_named(settings):
    with pytest.raises(SettingError, match=r"must name its column|no direction|random_state"):
        fit(*clinic(100), **settings)


def test_settings_by_column_may_come_as_a_series_or_by_position():
    table, y = clinic()
    by_series = fit(table, y, missing_values=pd.Series({"marker": 0})).card_
    assert [column.name for column in by_series.columns if column.missing_values] == ["marker"]
    assert fit(table, y, costs=dict(enumerate([2, 1, 1, 1, 1]))).card_.column_named["age"].cost == 2
