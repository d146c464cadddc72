import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from pslpipe import DataError, PUClassifier, Sample, SettingError, load, predictions_by_stage, registry
from tables import clinic, fit, risk, true_risk

every_sampler = pytest.mark.parametrize("sampler", registry().family("pu_samplers").usable())


def hidden(y, frequency=0.4):
    return y * (np.random.default_rng(1).random(len(y)) < frequency)


def clear_cut(n, seed=0):
    X, _ = clinic(n, seed, gaps=0.05)
    return X, (np.random.default_rng(seed).random(n) < expit((X.age - 62) / 2)).astype(int)


@every_sampler
def test_it_gives_probabilities_of_the_true_class(sampler):
    (X, y), (new, truth) = clear_cut(1500), clear_cut(1500, seed=2)
    model = PUClassifier(sampler=sampler).fit(X, hidden(y))
    probabilities = pickle.loads(pickle.dumps(model)).predict_proba(new)
    assert probabilities.min() >= 0
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert model.prior_ == pytest.approx(y.mean(), abs=0.06)
    assert probabilities[:, 1].mean() == pytest.approx(truth.mean(), abs=0.06)
    assert np.mean((probabilities[:, 1] - truth) ** 2) < 0.08
    assert set(model.unlabelled_proba_.index) == set(y.index[hidden(y) == 0])
    assert y[model.unlabelled_proba_.index[:100]].mean() > 0.9


def test_with_a_given_prior_overlapping_classes_get_calibrated_risks():
    X, y = clinic(8000)
    for model in (fit(X, hidden(y), pu="two-step", prior=y.mean()), PUClassifier(prior=y.mean()).fit(X, hidden(y))):
        new, _ = clinic(2000, seed=3)
        fifths = np.array_split(np.argsort(risk(model, new)), 5)
        assert max(abs((risk(model, new) - true_risk(new))[rows].mean()) for rows in fifths) < 0.08
        assert model.prior_ == y.mean()


def test_the_prior_of_overlapping_classes_is_estimated_fairly():
    tables = [clinic(4000, seed) for seed in range(3)]
    errors = [PUClassifier(sampler="elkan-noto").fit(X, hidden(y)).prior_ - y.mean() for X, y in tables]
    assert abs(np.mean(errors)) < 0.05


def test_rules_count_toward_the_default_stage_though_the_share_of_labels_levels_off():
    rng = np.random.default_rng(0)
    X = rng.random((3000, 6)) < 0.4
    y = (rng.random(3000) < expit(X.sum(axis=1) * 6 - 3)).astype(int)
    assert fit(X, hidden(y, 0.25), pu="elkan-noto", prior=y.mean(), max_stages=6).best_stage_ == 6


@every_sampler
def test_scores_of_training_rows_are_out_of_sample(sampler):
    rng = np.random.default_rng(0)
    X, labelled = rng.normal(size=(600, 5)), rng.random(600) < 0.2
    scored, seen_before = set(), set()

    class Remembering(DecisionTreeClassifier):
        def fit(self, X, y):
            self.seen_ = set(X[:, 0])
            return super().fit(X, y)

        def predict_proba(self, X):
            scored.update(X[:, 0])
            seen_before.update(self.seen_.intersection(X[:, 0]))
            return super().predict_proba(X)

    PUClassifier(Remembering(), sampler).fit(X, labelled)
    assert (len(scored), len(seen_before)) == (600, 0)


@every_sampler
def test_five_positives_in_a_hundred_rows_are_enough(sampler):
    for seed in range(4):
        X = np.random.default_rng(seed).normal(size=(100, 3)) + 4 * (np.arange(100) < 25)[:, None]
        model = PUClassifier(LogisticRegression(), sampler, random_state=seed).fit(X, np.arange(100) < 5)
        assert roc_auc_score(np.arange(100) < 25, risk(model, X)) > 0.95


@every_sampler
@pytest.mark.parametrize(
    "base", [KNeighborsClassifier(15), LinearSVC(), DecisionTreeClassifier(random_state=0)], ids=type
)
def test_any_classifier_serves_and_threads_change_nothing(sampler, base):
    X, y = clear_cut(400)
    one, two = (PUClassifier(base, sampler, n_jobs=n_jobs).fit(X, hidden(y)) for n_jobs in (1, 2))
    assert np.array_equal(risk(one, X), risk(two, X))
    assert one.prior_ < 0.8
    assert roc_auc_score(y, risk(one, X)) > (0.7 if isinstance(base, DecisionTreeClassifier) else 0.9)


def test_the_final_model_may_differ_and_a_pipeline_may_take_the_raw_table():
    X, y = clear_cut(600)
    pipeline = make_pipeline(make_column_transformer(("passthrough", ["age"])), LogisticRegression())
    assert roc_auc_score(y, risk(PUClassifier(pipeline, encode=False).fit(X, hidden(y)), X)) > 0.95
    stump = PUClassifier(sampler="spies").set_params(
        sampler__final_estimator=DecisionTreeClassifier(max_depth=1), sampler__folds=2
    )
    assert len(np.unique(risk(stump.fit(X, hidden(y)), X))) <= 3


@pytest.mark.parametrize("labels", [(-1, 1), (False, True), (np.nan, 1), (None, "fraud"), ("", "fraud")], ids=str)
def test_labels_may_be_written_in_many_ways(labels):
    X, y = clear_cut(300)
    written = [labels[label] for label in hidden(y)]
    for make in (
        lambda y: PUClassifier(LogisticRegression(max_iter=2000)).fit(X, y),
        lambda y: fit(X, y, pu="spies"),
    ):
        assert np.array_equal(risk(make(written), X), risk(make(hidden(y)), X))


def test_the_card_rests_on_the_labelled_counts_and_says_so(tmp_path):
    X, y = clear_cut(1500)
    fit(X, hidden(y), pu="spies").save(tmp_path / "card.json")
    card = load(tmp_path / "card.json")
    assert sum(card.stages[1][0].events) == hidden(y).sum()
    assert card.stages[0][0].risks[0] == pytest.approx(card.prior.share)
    assert np.ptp(card.predict_interval(X, stage=0)[0]) > 1.5 * np.ptp(fit(X, y).predict_interval(X, stage=0)[0])
    text = " ".join(card.describe().split())
    assert f"estimated at {card.prior.share:.1%}" in text
    assert "random sample of all positives" in text
    assert "conditional on the prior" in text


def test_soft_labels_make_no_rule_out_of_noise():
    rng = np.random.default_rng(0)
    assert (
        sum(fit(rng.normal(size=(300, 5)), rng.random(300) < 0.2, pu="spies").best_stage_ == 0 for _ in range(10)) >= 8
    )


def test_corrected_figures_estimate_those_of_the_true_classes():
    X, y = clinic(3000)
    card, (new, truth) = fit(X, hidden(y), pu="spies", prior=0.41).card_, clinic(100_000, seed=5)
    true, corrected, naive = (
        predictions_by_stage(card, sample)[2]
        for sample in (Sample(new, truth), Sample(new, hidden(truth), unlabelled=True), Sample(new, hidden(truth)))
    )
    for name in ("auc", "brier"):
        assert corrected.score(name) == pytest.approx(true.score(name), abs=0.015)
    assert naive.score("auc") < true.score("auc") - 0.03


def test_the_command_line_ranks_the_unlabelled_rows(cli, tmp_path):
    X, y = clear_cut(600)
    X.assign(id=X.index + 1000, diagnosed=np.where(hidden(y), "yes", "")).to_csv(tmp_path / "data.csv", index=False)
    command = ["run", "data.csv", "--target", "diagnosed", "--pu", "spies"]
    assert "corrected for the prior" in cli(*command, "--ranked", "ranked.csv").stdout
    ranked = pd.read_csv("ranked.csv")
    assert ranked["probability"].is_monotonic_decreasing
    assert sorted(ranked["id"] - 1000) == sorted(ranked["row"] - 2) == y.index[hidden(y) == 0].tolist()
    assert json.loads(cli(*command, "--prior", 0.4, "--json").stdout)["card"]["prior"] == {
        "share": 0.4,
        "estimated": False,
    }


@pytest.mark.parametrize(
    ("n_labelled", "settings", "message"),
    [
        (3, {}, "at least 4 labelled"),
        (95, {}, "10 unlabelled"),
        (30, {"prior": 0.1}, "below the share"),
        (30, {"pu": None, "prior": 0.5}, "--pu"),
    ],
)
def test_it_says_what_it_needs(n_labelled, settings, message):
    with pytest.raises((DataError, SettingError), match=message):
        fit(clinic(100)[0], np.arange(100) < n_labelled, **{"pu": "spies"} | settings)


def test_bagging_does_not_take_the_positives_fewer_votes_for_purity():
    X, y = clinic(3000)
    assert PUClassifier(DecisionTreeClassifier(), "bagging").fit(X, hidden(y)).prior_ > y.mean() - 0.03


@every_sampler
def test_four_clear_positives_do_not_make_all_rows_positive(sampler):
    labelled = np.arange(300) < 4
    X = np.random.default_rng(0).normal(size=(300, 2)) + 5 * labelled[:, None]
    assert PUClassifier(sampler=sampler).fit(X, labelled).prior_ < 0.1
