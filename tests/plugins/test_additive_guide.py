"""The additive guide: its kernels beside dense linear algebra, and its soft labels on tables with a known truth."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import isotonic_regression
from scipy.special import expit, logit, logsumexp, softmax
from scipy.stats import rankdata

from pslpipe import SettingError
from pslpipe_plugins.guides.additive import Additive
from pslpipe_plugins.guides.design import mid_ranks
from pslpipe_plugins.guides.directions import isotonic_cost
from pslpipe_plugins.guides.posterior import column_effect
from pslpipe_plugins.guides.priors import prior_for
from pslpipe_plugins.guides.shapes import category_effect, curve_effect, orthogonalised, step_effect

N_BINS = 12
GAP = N_BINS


def coded(codes, labels, weights=None, categories=()):
    """All that the guide reads of coded rows, for columns of `N_BINS` bins and one for gaps."""
    bins = SimpleNamespace(
        sizes=np.full(len(codes), N_BINS + 1),
        is_category=np.isin(np.arange(len(codes)), categories),
        outcome=SimpleNamespace(classes=tuple(range(int(labels.max()) + 1))),
    )
    codes = np.ascontiguousarray(codes, dtype=np.uint8)
    return SimpleNamespace(codes=codes, labels=labels.astype(np.uint8), weights=weights, bins=bins)


def random_codes(n_columns, n_rows, seed=0):
    return np.random.default_rng(seed).integers(0, N_BINS, (n_columns, n_rows))


def drawn(risk, seed=1):
    return np.random.default_rng(seed).random(len(risk)) < risk


def sloped(n_rows=600, n_columns=5):
    """The risk rises with column 0 and falls with column 1."""
    codes = random_codes(n_columns, n_rows)
    risk = expit(0.3 * codes[0] - 0.2 * codes[1] - 1)
    return codes, drawn(risk), risk


def log_odds_by_bin(soft, codes):
    return np.bincount(codes, logit(soft.shares[:, 1])) / np.bincount(codes)


def quadratic(seed, n_bins=9):
    """Scores that sum to 0, and curvatures."""
    rng = np.random.default_rng(seed)
    score = rng.normal(0, 2, n_bins)
    return score - score.mean(), rng.uniform(0.2, 6, n_bins)


def naive_posterior(score, curvature, covariance):
    """The evidence and the centred mean for an effect with a normal prior, beside a free intercept."""
    precision = np.diag(curvature) - np.outer(curvature, curvature) / curvature.sum()
    inflation = np.eye(len(score)) + covariance @ precision
    mean = np.linalg.solve(inflation, covariance @ score)
    evidence = (score @ mean - np.linalg.slogdet(inflation)[1]) / 2
    return evidence, mean - np.average(mean, weights=curvature)


@pytest.mark.parametrize("seed", range(3))
class TestKernels:
    def test_curves_match_the_dense_posterior(self, seed):
        score, curvature = quadratic(seed)
        curves = np.random.default_rng(seed).normal(size=(len(score), 3))
        variances = np.array([0.5, 0.0, 0.1])
        root = np.sqrt(curvature)[:, None]
        q, r = np.linalg.qr(root * np.column_stack([np.ones(len(score)), curves]))
        basis = (q * np.diag(r) / root)[:, 1:]
        evidence, mean = naive_posterior(score, curvature, basis * variances @ basis.T)

        effect = np.zeros(len(score))
        assert curve_effect(*orthogonalised(curves, score, curvature), variances, effect) == pytest.approx(evidence)
        assert effect == pytest.approx(mean)

    def test_a_step_is_the_average_over_its_cuts(self, seed):
        score, curvature = quadratic(seed)
        steps = 1 - np.tri(len(score) - 1, len(score))
        evidence, means = zip(*(naive_posterior(score, curvature, 3 * np.outer(s, s)) for s in steps), strict=True)

        effect = np.zeros(len(score))
        assert step_effect(score, curvature, 3.0, effect) == pytest.approx(logsumexp(evidence) - np.log(len(steps)))
        assert effect == pytest.approx(softmax(evidence) @ np.array(means))

    def test_categories_match_the_dense_posterior(self, seed):
        score, curvature = quadratic(seed)
        evidence, mean = naive_posterior(score, curvature, 0.4 * np.eye(len(score)))

        effect = np.zeros(len(score))
        assert category_effect(score, curvature, 0.4, effect) == pytest.approx(evidence)
        assert effect == pytest.approx(mean)

    def test_a_column_with_gaps_leaves_the_intercept_no_score(self, seed):
        score, curvature = quadratic(seed)
        curves = np.random.default_rng(seed).normal(size=(len(score), 6))
        _, effect = column_effect(score + 1, curvature, curves, False, prior_for(10))
        assert curvature @ effect == pytest.approx(len(score))

    @pytest.mark.parametrize("sign", [1.0, -1.0])
    def test_the_isotonic_cost_matches_scipy(self, seed, sign):
        values, weights = quadratic(seed)
        fitted = isotonic_regression(values, weights=weights, increasing=sign > 0).x
        assert isotonic_cost(values, weights, sign) == pytest.approx(weights @ (values - fitted) ** 2 / 2)

    def test_mid_ranks_match_scipy_and_skip_gaps(self, seed):
        codes = random_codes(1, 200, seed).astype(np.uint8)
        codes[0, :20] = GAP
        known = codes[0, 20:]
        ranks = mid_ranks(codes, np.ones(200), np.array([0]), np.array([0, N_BINS + 1]))
        assert ranks[known] == pytest.approx(rankdata(known) / (len(known) + 1))


def test_shares_are_near_the_true_risks_and_keep_the_event_rate():
    codes, labels, risk = sloped(3000)
    shares = Additive()(coded(codes, labels)).shares
    assert shares.sum(axis=1) == pytest.approx(1)
    assert np.abs(shares[:, 1] - risk).mean() < 0.03
    assert shares[:, 1].mean() == pytest.approx(labels.mean(), abs=1e-3)


def test_the_columns_with_the_largest_effects_are_named_with_their_directions():
    codes, labels, _ = sloped()
    soft = Additive(max_columns=2)(coded(codes, labels))
    assert soft.columns.tolist() == [0, 1]
    assert soft.directions[:2].tolist() == [1, -1]


def test_a_clear_u_shape_has_no_direction():
    codes = random_codes(2, 2000)
    soft = Additive()(coded(codes, drawn(expit(0.08 * (codes[0] - 5.5) ** 2 - 2))))
    effect = log_odds_by_bin(soft, codes[0])
    assert soft.directions[0] == 0
    assert min(effect[0], effect[-1]) > effect[5] + 1.5


def test_a_sharp_edge_stays_sharp():
    codes = random_codes(3, 2000)
    soft = Additive()(coded(codes, drawn(expit(2.4 * (codes[0] > 7) - 2))))
    rises = np.diff(log_odds_by_bin(soft, codes[0]))
    assert rises[7] == pytest.approx(2.4, abs=0.3)
    assert np.abs(np.delete(rises, 7)).max() < 0.1


def test_a_rare_decisive_finding_keeps_its_risk():
    codes = random_codes(8, 1500)
    codes[0] %= N_BINS - 1
    codes[0, :40] = N_BINS - 1
    soft = Additive()(coded(codes, drawn(np.where(codes[0] == N_BINS - 1, 0.95, 0.08))))
    assert soft.shares[:40, 1].mean() > 0.85
    assert soft.shares[40:, 1].max() < 0.3


def test_categories_have_effects_in_any_order_and_no_direction():
    codes = random_codes(2, 3000)
    truth = 1.5 * (np.arange(N_BINS) % 2) - 1
    soft = Additive()(coded(codes, drawn(expit(truth[codes[0]])), categories=[0]))
    assert log_odds_by_bin(soft, codes[0]) == pytest.approx(truth, abs=0.4)
    assert soft.directions[0] == 0


def test_gaps_have_an_effect_of_their_own():
    codes = random_codes(2, 1000)
    codes[1, :200] = GAP
    soft = Additive(max_columns=1)(coded(codes, drawn(np.where(codes[1] == GAP, 0.7, 0.2))))
    assert soft.columns.tolist() == [1]
    assert soft.shares[:200, 1].mean() == pytest.approx(0.7, abs=0.07)


@pytest.mark.parametrize("code", [0, GAP])
def test_a_constant_column_changes_nothing(code):
    codes, labels, _ = sloped()
    wider = np.vstack([codes, np.full(len(labels), code)])
    assert Additive()(coded(wider, labels)).shares == pytest.approx(Additive()(coded(codes, labels)).shares, abs=1e-3)


def test_separated_classes_get_finite_shares():
    codes = random_codes(3, 5000)
    labels = codes[0] > 5
    risk = Additive()(coded(codes, labels)).shares[:, 1]
    assert np.abs(risk - labels).max() < 0.02


def test_most_noise_tables_have_no_columns():
    tables = (coded(random_codes(10, 300, seed), drawn(np.full(300, 0.3), 100 + seed)) for seed in range(100))
    assert sum(len(Additive()(rows).columns) == 0 for rows in tables) >= 85


def test_without_signal_each_row_has_the_event_rate_and_only_required_columns_are_named():
    codes = np.tile(random_codes(4, 100), 2)
    rows = coded(codes, np.repeat([0, 1], 100))
    soft = Additive()(rows)
    assert soft.columns.tolist() == []
    assert soft.shares == pytest.approx(0.5)
    assert Additive()(rows, required=[2]).columns.tolist() == [2]


def test_a_required_column_is_named_beyond_the_limits():
    codes, labels, _ = sloped()
    assert Additive(max_columns=1, max_fitted=2)(coded(codes, labels), required=[4]).columns.tolist() == [0, 4]


def test_frequency_weights_give_the_result_of_repeated_rows():
    codes, labels, _ = sloped(300)
    counts = np.random.default_rng(2).integers(1, 4, len(labels))
    weighted = Additive()(coded(codes, labels, counts.astype(float)))
    repeated = Additive()(coded(codes.repeat(counts, axis=1), labels.repeat(counts)))
    assert weighted.shares.repeat(counts, axis=0) == pytest.approx(repeated.shares, abs=1e-10)
    assert weighted.columns.tolist() == repeated.columns.tolist()
    assert weighted.directions.tolist() == repeated.directions.tolist()


def test_a_row_divided_between_the_classes_gets_the_same_shares_twice():
    codes, _, risk = sloped()
    rows = coded(np.tile(codes, 2), np.repeat([0, 1], len(risk)), np.append(1 - risk, risk))
    as_non_event, as_event = np.split(Additive()(rows).shares[:, 1], 2)
    assert as_non_event.tolist() == as_event.tolist()
    assert np.abs(as_event - risk).mean() < 0.04


def test_several_classes_each_follow_their_own_column():
    codes = random_codes(6, 3000)
    truth = softmax(np.column_stack([np.zeros(3000), 0.4 * codes[0] - 2, 3.0 * (codes[1] > 8) - 1]), axis=1)
    labels = (np.random.default_rng(1).random((3000, 1)) > truth.cumsum(axis=1)).sum(axis=1)
    soft = Additive(max_columns=2)(coded(codes, labels))
    assert soft.shares.sum(axis=1) == pytest.approx(1)
    assert np.abs(soft.shares - truth).mean() < 0.04
    assert soft.columns.tolist() == [0, 1]
    assert not soft.directions.any()


def test_the_order_of_the_columns_changes_nothing():
    codes, labels, _ = sloped()
    assert Additive()(coded(codes[::-1], labels)).shares == pytest.approx(Additive()(coded(codes, labels)).shares)


def test_one_strong_column_is_found_among_thousands():
    codes = random_codes(5000, 100)
    soft = Additive(max_columns=1)(coded(codes, drawn(expit(1.2 * (codes[3210] - 5.5)))))
    assert soft.columns.tolist() == [3210]


def test_options_are_checked():
    with pytest.raises(SettingError, match="max_columns"):
        Additive(max_columns=0)
