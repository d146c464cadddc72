import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from pslpipe import ColumnCuts, SupervisedBinarizer, registry
from tables import clinic, fit


def binarizer(name):
    return registry().family("binarizers").create(name)


@pytest.mark.parametrize("name", ["bisect", "nelder-mead"])
@given(st.integers(2, 400), st.floats(0, 1))
def test_it_finds_the_bottom_of_one_valley_with_few_judgements(name, n_cuts, place):
    best, judged = round(place * (n_cuts - 1)), set()

    def objective(cuts):
        judged.update(cuts)
        return np.abs(np.array(cuts) - best) ** 0.5

    assert binarizer(name)(ColumnCuts(objective, *np.ones((3, n_cuts + 1)))) == [best]
    assert len(judged) <= 8 * np.log2(n_cuts)


@given(st.integers(2, 40), st.integers(0, 1000))
def test_linprog_finds_the_largest_sum_of_residuals(n_cuts, seed):
    rng = np.random.default_rng(seed)
    rows, residuals = rng.integers(1, 9, n_cuts + 1).astype(float), rng.normal(size=n_cuts + 1)
    sums = np.abs(np.cumsum(residuals - rows * residuals.sum() / rows.sum())[:-1])
    assert binarizer("linprog")(ColumnCuts(lambda cuts: -sums[cuts], rows / 2, rows / 2, residuals)) == [sums.argmax()]


@pytest.mark.parametrize("name", ["bisect", "nelder-mead", "linprog"])
def test_the_cut_is_chosen_given_the_rules_so_far(name):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 12, (4000, 1))
    y = 3.0 * (x[:, 0] > 3) + 2.0 * (x[:, 0] > 8) - 2.5 + rng.logistic(size=4000) > 0
    assert [str(rule) for rule in fit(x, y, binarizer=name, search="greedy", max_rules=2).rules_] == [
        "x0 > 3",
        "x0 > 8",
    ]


def test_a_binarizer_is_called_once_a_column_and_stage():
    calls = []
    X, y = clinic()
    fit(
        X[["age", "marker"]],
        y,
        binarizer=lambda column: calls.append(column) or [column.n_cuts // 2],
        search="greedy",
        max_rules=2,
        guide=None,
    )
    assert len(calls) == 4
    assert calls[0].events.sum() == y.sum()


def test_the_transformer_cuts_where_a_stump_does():
    X, y = clinic()
    X = X[["age", "marker", "noise"]]
    binary = SupervisedBinarizer(calibrator="isotonic", stage_loss="entropy", max_bins=None).fit_transform(X, y)
    for name, flags in zip(X, binary.T, strict=True):
        stump = DecisionTreeClassifier(criterion="entropy", max_depth=1).fit(X[[name]], y)
        assert np.array_equal(flags, stump.apply(X[[name]]) - 1)


def test_the_transformer_names_its_columns_and_keeps_gaps():
    X, y = clinic(gaps=0.1)
    binary = SupervisedBinarizer("linprog").set_output(transform="pandas").fit_transform(X, y)
    assert list(binary)[::2][:2] == ["age > 60", "ward is None or north"]
    assert binary.iloc[:, 2].isna().equals(X.ward.isna())


@parametrize_with_checks([SupervisedBinarizer()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
