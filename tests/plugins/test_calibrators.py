import numpy as np
import pytest
from hypothesis import given
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.isotonic import IsotonicRegression

from pslpipe import CountTables
from pslpipe_plugins.calibrators.beta import Beta
from pslpipe_plugins.calibrators.isotonic import Isotonic
from pslpipe_plugins.calibrators.sigmoid import Sigmoid
from pslpipe_plugins.calibrators.smooth import Smooth
from tables import as_rows, count_tables


def best_nats(table, features):
    """The lowest negative log-likelihood with no negative slope, by scipy."""
    found = minimize(
        lambda beta: table.nats(expit(beta[0] + features @ beta[1:])[None])[0],
        np.zeros(features.shape[1] + 1),
        method="SLSQP",
        bounds=[(None, None)] + [(0, None)] * features.shape[1],
        tol=1e-12,
    )
    return found.fun


@given(count_tables())
def test_isotonic_matches_scikit_learn(table):
    y, totals = as_rows(table, table.totals)
    expected = IsotonicRegression(out_of_bounds="clip").fit(totals.astype(float), y).predict(table.totals)
    assert Isotonic().fit(table)[0] == pytest.approx(expected)


@given(count_tables(least=1))
def test_sigmoid_matches_scipy(table):
    assert table.nats(Sigmoid(ridge=1e-9).fit(table))[0] == pytest.approx(
        best_nats(table, table.totals[:, None]), abs=1e-4
    )


@pytest.mark.parametrize("rows", [1e3, 1e5, 1e7, 1e9])
@pytest.mark.parametrize(("common", "rare"), [(0.02, 0.9), (0.001, 0.5), (0.5, 0.99)])
def test_a_few_rows_among_very_many_get_their_own_rate(rows, common, rare):
    sizes, rates = np.array([[rows, 20]]), np.array([[common, rare]])
    table = CountTables(np.arange(2), sizes * rates, sizes * (1 - rates))
    assert Sigmoid().fit(table) == pytest.approx(rates, rel=0.03)


@given(count_tables(least=1))
def test_beta_matches_scipy(table):
    s = np.arange(1, len(table.totals) + 1) / (len(table.totals) + 1)
    expected = best_nats(table, np.column_stack([np.log(s), -np.log(1 - s)]))
    assert table.nats(Beta(ridge=1e-9).fit(table))[0] == pytest.approx(expected, abs=1e-4)


@given(count_tables())
def test_smooth_is_never_certain_and_never_falls(table):
    risk = Smooth().finalize(table, np.array([3]))
    assert 0 < risk.min() <= risk.max() < 1
    assert (np.diff(risk) >= 0).all()


def test_smooth_follows_large_counts_and_shrinks_small_ones():
    rates = np.array([[0.1, 0.12, 0.6, 0.65]])

    def published(rows):
        return Smooth().finalize(CountTables(np.arange(4), rows * rates, rows * (1 - rates)), np.array([2]))

    assert published(1e5) == pytest.approx(rates, abs=0.001)
    assert np.ptp(published(10)) < 0.6 * np.ptp(rates)
    assert published(10).mean() == pytest.approx(rates.mean())


def test_a_table_does_not_inherit_the_certainty_of_the_one_before():
    tables = CountTables(np.array([6, 7]), np.array([[0, 20.0], [1, 0]]), np.array([[5.0, 0], [1e7, 20]]))
    assert Sigmoid().fit(tables)[1] == pytest.approx([1e-7, 1e-7], rel=0.01)
