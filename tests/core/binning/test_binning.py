from decimal import ROUND_CEILING, Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from pslpipe.binning.bins import _encode
from pslpipe.binning.cuts import CutFinder
from pslpipe.binning.planning import Planner
from pslpipe.binning.rounding import shortest_decimal
from tables import fit


def digits(number):
    return len(Decimal(repr(number)).normalize().as_tuple().digits) if number else 0


def fewest_digits(low, high):
    if low <= 0 < high:
        return 0
    exact = Decimal(repr(low))
    for n in range(1, 18):
        if (
            float(
                exact.quantize(
                    Decimal(1).scaleb(max(exact, Decimal(repr(high)), key=abs).adjusted() - n + 1), ROUND_CEILING
                )
            )
            < high
        ):
            return n
    return 18


@given(st.integers(-(10**6), 10**6), st.integers(1, 10**4), st.integers(-12, 9))
def test_a_cut_is_a_shortest_decimal_in_its_gap(start, width, power):
    low, high = float(f"{start}e{power}"), float(f"{start + width}e{power}")
    cut = shortest_decimal(low, high)
    assert low <= cut < high
    assert digits(cut) <= fewest_digits(low, high)


@given(st.floats(allow_nan=False, allow_infinity=False), st.floats(allow_nan=False, allow_infinity=False))
def test_a_cut_splits_any_two_numbers(low, high):
    assume(low < high)
    assert low <= shortest_decimal(low, high) < high


def test_no_limit_on_bins_cuts_between_all_neighbours():
    values = np.array([5, np.nan, 1, 2.5, 2.5, np.inf, 9])
    cuts, on_grid, *_ = CutFinder(None, len(values), len(values), [])(values)
    assert np.searchsorted([1, 2.5, 5, 9], cuts, side="right").tolist() == [1, 2, 3]
    assert on_grid.all()


@pytest.mark.parametrize("max_bins", [2, 16, "auto", None])
@pytest.mark.parametrize("dtype", [np.float32, float])
def test_codes_match_a_plain_search(max_bins, dtype):
    X = np.random.default_rng(0).normal(size=(9000, 70)).round(2).astype(dtype)
    X[::7, 1] = np.nan
    planner = Planner(max_bins=max_bins)
    bins = planner.plan(planner.read(X, np.arange(len(X)) % 2))
    for values, cuts, codes in zip(X.T, bins.cuts, bins.encode(list(X.T)), strict=True):
        assert np.array_equal(
            codes, np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts.astype(dtype), values))
        )


@pytest.mark.parametrize("n", [1500, 400_000])
def test_a_rare_decisive_finding_gets_a_cut(n):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"lactate": np.zeros(n), "noise": rng.normal(size=n)}), rng.random(n) < 0.02
    X.loc[:9, "lactate"], y[:10] = np.linspace(4, 9, 10), True
    assert fit(X, y).total_points(X, stage=1)[:11].tolist() == [6] * 10 + [0]


def test_a_sharp_edge_is_found_between_the_cuts_of_the_grid():
    x = np.random.default_rng(0).random((4000, 1))
    for edge in (0.4321, 0.9713):
        assert np.array_equal(fit(x, x[:, 0] > edge).predict(x, stage=1), x[:, 0] > edge)


@pytest.mark.parametrize(("n", "events"), [(2000, 10), (20_000, 18), (200_000, 100)])
def test_a_rare_event_beyond_an_edge_is_the_first_rule(n, events):
    x = np.random.default_rng(0).normal(size=(n, 3))
    y = x[:, 0] >= np.sort(x[:, 0])[-events]
    totals = fit(x, y, max_stages=1).total_points(x)
    assert np.mean((totals == totals.max()) != y) < 0.2 * y.mean()


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=40), st.lists(st.floats(), max_size=100))
def test_codes_match_a_plain_search_however_the_cuts_crowd(cuts, others):
    cuts = np.sort(np.array(cuts, float))
    values = np.tile([*cuts, *others, np.nan], 9)
    codes = np.empty((1, len(values)), np.uint8)
    _encode(values[None], cuts, np.array([0, len(cuts)]), codes, 0)
    assert np.array_equal(codes[0], np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values)))
