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

from pslpipe import DataError, PriorError, PUClassifier, SettingError, load, rank_unlabelled, registry, validate
from pslpipe_plugins.validation.predictions import predictions_by_stage
from pslpipe_plugins.validation.sample import Sample
from tables import clinic, fit, risk, true_risk

every_sampler = pytest.mark.parametrize("sampler", registry().family("pu_samplers").usable())


def hidden(y, frequency=0.4):
    return y * (np.random.default_rng(1).random(len(y)) < frequency)


def clear_cut(n, seed=0):
    X, _ = clinic(n, seed, gaps=0.05)
    return X, (np.random.default_rng(seed).random(n) < expit((X.age - 62) / 2)).astype(int)


def rare_overlapping(n=5000):
    """About 4% are events, and hardly any row is surely one."""
    rng = np.random.default_rng(3)
    X = pd.DataFrame(rng.normal(size=(n, 4)), np.arange(n) + 100, list("abcd"))
    return X, (rng.logistic(size=n) < 1.2 * X.a + 0.8 * X.b - 4).astype(int)


def rare_apart(n=5000):
    rng = np.random.default_rng(3)
    y = (rng.random(n) < 0.04).astype(int)
    return rng.normal(size=(n, 4)) + y[:, None] * [3, 3, 2, 0], y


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

    PUClassifier(Remembering(), sampler, prior=0.4).fit(X, labelled)
    assert (len(scored), len(seen_before)) == (600, 0)


@every_sampler
def test_five_positives_in_a_hundred_rows_are_enough(sampler):
    for seed in range(4):
        X = np.random.default_rng(seed).normal(size=(100, 3)) + 4 * (np.arange(100) < 25)[:, None]
        model = PUClassifier(LogisticRegression(), sampler, prior=0.25, random_state=seed).fit(X, np.arange(100) < 5)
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
    fits = [fit(rng.normal(size=(300, 5)), rng.random(300) < 0.2, pu="spies", prior=0.6) for _ in range(10)]
    assert sum(psl.best_stage_ == 0 for psl in fits) >= 8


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


@every_sampler
def test_the_prior_of_a_rare_overlapping_event_is_refused_with_a_range_that_holds_it(sampler):
    X, y = rare_overlapping()
    for attempt in (lambda: fit(X, hidden(y), pu=sampler), lambda: PUClassifier(sampler=sampler).fit(X, hidden(y))):
        with pytest.raises(PriorError, match=r"from 0\.0\d+ to 0\.\d+\. .*--prior \(prior=\)") as caught:
            attempt()
        lowest, highest = pickle.loads(pickle.dumps(caught.value)).bounds
        assert lowest == hidden(y).mean() < y.mean() < highest < 0.4


@every_sampler
def test_the_prior_of_a_rare_event_that_stands_apart_is_estimated(sampler):
    X, y = rare_apart()
    assert PUClassifier(sampler=sampler).fit(X, hidden(y)).prior_ == pytest.approx(y.mean(), rel=0.15)


def test_noise_determines_no_prior():
    rng = np.random.default_rng(0)
    for n_rows in (60, 100, 200, 400, 800):
        with pytest.raises(PriorError):
            PUClassifier(sampler="elkan-noto").fit(rng.normal(size=(n_rows, 5)), np.arange(n_rows) % 8 == 0)


def test_a_coarse_classifier_does_not_pass_for_a_plateau():
    X, y = rare_overlapping()
    with pytest.raises(PriorError):
        PUClassifier(DecisionTreeClassifier(max_depth=1), "elkan-noto").fit(X, hidden(y))


def test_a_narrow_range_determines_the_prior_though_few_events_can_be_told_from_the_rest():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 2))
    y = (X[:, 0] > 1.9) | (rng.random(1000) < 0.1)
    assert PUClassifier(sampler="elkan-noto").fit(X, y).prior_ == pytest.approx(y.mean(), rel=0.3)


@pytest.mark.parametrize("table", [rare_overlapping, lambda: clear_cut(800)], ids=["undetermined", "determined"])
def test_the_ranking_needs_no_prior(table):
    X, y = table()
    ranks = rank_unlabelled(X, hidden(y))
    unlabelled = y[hidden(y) == 0]
    assert sorted(ranks.index) == unlabelled.index.tolist()
    assert ranks.tolist() == list(range(1, len(unlabelled) + 1))
    assert roc_auc_score(y[ranks.index], -ranks) > 0.8


@every_sampler
def test_the_ranking_follows_the_card_and_breaks_its_ties_for_the_better(sampler):
    X, y = rare_overlapping()
    psl = fit(X, hidden(y), pu=sampler, prior=y.mean(), max_stages=3)
    ranking = psl.unlabelled_proba_
    by_card, truth = risk(psl, X.loc[ranking.index]), y[ranking.index]
    assert np.all(np.diff(by_card) <= 0)
    assert ranking.head(200).is_unique
    frequency = hidden(y).mean() / y.mean()
    if_unlabelled = by_card * (1 - frequency) / (1 - by_card * frequency)
    assert ranking.groupby(by_card).transform("mean").to_numpy() == pytest.approx(if_unlabelled, rel=0.02)
    found_by_card = truth.groupby(by_card).transform("mean").head(200).sum()  # with its ties in random order
    assert truth.head(200).sum() >= found_by_card - 1
    assert roc_auc_score(truth, ranking) > roc_auc_score(truth, by_card)


@every_sampler
def test_the_classifiers_ranking_has_no_ties_at_the_top_and_sums_to_the_hidden_positives(sampler):
    X, y = rare_apart(2000)
    ranking = PUClassifier(sampler=sampler, prior=y.mean()).fit(X, hidden(y)).unlabelled_proba_
    assert ranking.head(100).is_unique
    assert ranking.sum() == pytest.approx(y.sum() - hidden(y).sum(), rel=0.01)


def test_refits_take_the_prior_of_the_whole_table():
    X, y = clinic(1200)
    labelled = hidden(y, 0.6)
    psl = fit(X, labelled, pu="elkan-noto", max_stages=2)
    with pytest.raises(PriorError):
        fit(X[:600], labelled[:600], pu="elkan-noto")
    assert validate(psl, X, labelled, folds=2)["stages"].loc[2, "auc"] > 0.7


def test_a_fold_may_hold_more_labels_than_the_prior_allows():
    X, y = clear_cut(301)
    psl = fit(X, y, pu="spies", prior=y.mean(), max_stages=1)
    assert validate(psl, X, y, folds=2)["stages"].loc[1, "auc"] > 0.9


@pytest.mark.parametrize(
    ("asked", "code"), [((), 0), (("--out", "card.json"), 2), (("--validate",), 2), (("--json",), 2)]
)
def test_the_command_line_ranks_the_rows_though_there_is_no_card(cli, tmp_path, asked, code):
    X, y = rare_overlapping(3000)
    X.assign(id=X.index, diagnosed=hidden(y)).to_csv(tmp_path / "data.csv", index=False)
    command = ["run", "data.csv", "--target", "diagnosed", "--ignore", "id", "--pu", "spies"]
    result = cli(*command, "--ranked", "ranked.csv", *asked, exits=code)
    assert "--prior (prior=)" in result.stderr
    assert not (tmp_path / "card.json").exists()
    ranked = pd.read_csv("ranked.csv")
    assert list(ranked) == ["row", "rank", *"abcd", "id"]
    assert sorted(ranked["id"]) == y.index[hidden(y) == 0].tolist()
    assert (ranked["row"] - 2 == ranked["id"] - 100).all()
    assert roc_auc_score(y[ranked["id"]], -ranked["rank"]) > 0.75
