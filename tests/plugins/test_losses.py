import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy
from sklearn import metrics

from pslpipe import CountTables, SettingError, registry
from pslpipe.search.losses import stage_loss
from pslpipe_plugins.losses.log_loss import LogLoss
from tables import as_rows, clinic, count_tables, fit, printed, risk


def cost(y, p):
    return np.mean(np.where(p > 1 / 6, 1 - y, 5 * y))


def precision_lost(y, p):
    precision, recall, _ = metrics.precision_recall_curve(y, p)
    return 1 - precision[recall >= 0.9].max()


LOSSES = {
    "log-loss": metrics.log_loss,
    "brier": metrics.brier_score_loss,
    "entropy": lambda y, p: entropy([p, 1 - p], base=2).mean(),
    "rank": lambda y, p: 1 - metrics.roc_auc_score(y, p),
    "cost": cost,
    "precision-at-recall": precision_lost,
    "average-precision": lambda y, p: -metrics.average_precision_score(y, p),
}
SCORERS = {
    "auc": metrics.roc_auc_score,
    "average-precision": metrics.average_precision_score,
    "brier": metrics.brier_score_loss,
    "log-loss": metrics.log_loss,
}


@pytest.mark.parametrize("name", LOSSES)
@given(count_tables(), st.integers(0, 1000))
def test_a_loss_on_a_table_matches_its_reference_on_rows(name, table, seed):
    risks = np.sort(np.random.default_rng(seed).integers(1, 8, table.events.shape)) / 8
    assert stage_loss(name)(table, risks)[0] == pytest.approx(LOSSES[name](*as_rows(table, risks)))


@pytest.mark.parametrize("name", SCORERS)
def test_a_scorer_matches_scikit_learn(name):
    rng = np.random.default_rng(0)
    y, p, weights = rng.integers(0, 2, 200), rng.integers(1, 20, 200) / 20, rng.random(200)
    scorer = registry().family("scorers").create(name)
    assert scorer(y, p, sample_weight=weights) == pytest.approx(SCORERS[name](y, p, sample_weight=weights))


def test_entropy_ignores_the_labels():
    counts, risks = np.array([[9.0, 1.0]]), np.array([[0.2, 0.7]])
    first, second = (CountTables(np.arange(2), *pair) for pair in ((counts, 10 - counts), (10 - counts, counts)))
    assert stage_loss("entropy")(first, risks) == stage_loss("entropy")(second, risks)


def test_a_plain_function_gives_the_card_of_the_same_built_in_loss():
    X, y = clinic()
    weights = np.random.default_rng(0).integers(1, 4, len(y))

    def squared(truth, p, w):
        return np.average((truth - p) ** 2, weights=w)

    custom, built_in = (fit(X, y, weights, stage_loss=loss, max_stages=3) for loss in (squared, "brier"))
    assert printed(custom) == printed(built_in)
    assert custom.stage_losses_ == pytest.approx(built_in.stage_losses_)


def test_a_scorer_is_optimised_in_its_own_direction():
    X, y = clinic()
    psl = fit(X, y, stage_loss="auc", max_stages=3)
    assert -psl.stage_losses_[3] == pytest.approx(metrics.roc_auc_score(y, risk(psl, X, stage=3)), abs=0.002)
    assert psl.stage_losses_[3] < -0.8


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (metrics.roc_auc_score, "greater_is_better"),
        (lambda y, p, sample_weight=None: np.abs(y - p).mean(), "ignores sample_weight"),
        (lambda y_true, y_prob: np.abs(y_true - y_prob).mean(), "must take"),
        (metrics.accuracy_score, "does not work as a stage loss"),
    ],
)
def test_a_function_that_would_mislead_the_search_is_refused(function, message):
    with pytest.raises(SettingError, match=message):
        fit(*clinic(100), stage_loss=function)


def test_on_a_plateau_of_the_loss_the_likelihood_decides():
    X, y = clinic()
    psl = fit(X, y, stage_loss=type(stage_loss("cost"))(miss_cost=1000), max_stages=1)
    assert psl.stage_losses_[0] == psl.stage_losses_[1]
    assert str(psl.rules_[0]) == "age > 60"


def test_a_short_guided_search_adds_the_rank_loss_in_units_of_entropy():
    rng = np.random.default_rng(0)
    p = rng.choice([0.1, 0.2, 0.5, 0.7], 500)
    y = rng.random(500) < p
    base = metrics.log_loss(y, np.full(500, y.mean()))
    wanted = metrics.log_loss(y, p) + 3 * 0.75 * base * (1 - metrics.roc_auc_score(y, p))
    assert LogLoss().under_guide(5)(*CountTables.from_rows(y, p)) == pytest.approx(wanted)
    assert LogLoss().under_guide(20) == LogLoss()


def test_a_short_card_reports_its_plain_log_loss():
    X, y = clinic()
    model = fit(X, y, max_rules=4)
    assert model.stage_losses_[-1] == pytest.approx(metrics.log_loss(y, model.predict_proba(X)), rel=0.01)
    assert fit(X, y, max_rules=4, stage_loss=LogLoss(rank_weight=0)).stage_losses_[0] == model.stage_losses_[0]
