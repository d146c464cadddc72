"""Each kernel against a version that goes row by row."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from pslpipe import CodedRule, CountTables, SearchPolicy
from pslpipe.binning.planning import Planner
from pslpipe.counts.backends import InMemory
from pslpipe.counts.logistic import fit_logistic
from pslpipe.counts.rules import points_array, total_range
from pslpipe.search import choosing, problem
from pslpipe.search.candidates import Candidates
from tables import clinic, fit, printed

SEEDS = st.integers(0, 10**6)


def random_case(seed):
    rng = np.random.default_rng(seed)
    X, y = clinic(120, seed, gaps=0.2)
    data = InMemory().prepare(X, y, rng.integers(1, 4, len(y)), Planner())
    rules = []
    for column in rng.integers(0, 5, rng.integers(0, 4)).tolist():
        answers = bytes([*rng.integers(0, 2, data.bins.sizes[column] - 1), 2])
        rules.append(CodedRule(column, answers, (int(rng.integers(-5, 6)),), (int(rng.integers(-5, 6)),), 0.5, 0.0))
    return data, rules


def naive_totals(data, rules):
    return np.array([sum(r.by_answer[0][r.answers[codes[r.column]]] for r in rules) for codes in data.codes.T])


def assert_counts_rows(data, tables, index, totals):
    for counted, label in ((tables.non_events, 0), (tables.events, 1)):
        assert counted[index].tolist() == [
            data.weights[(totals == t) & (data.labels == label)].sum() for t in tables.totals
        ]
    assert tables.weight[index] == data.weights.sum()


@given(SEEDS)
def test_counts_whatever_was_counted_before(seed):
    data, rules = random_case(seed)
    columns = np.array([0, 2, 3])
    data.counts(rules[1:] + rules[-1:], columns)
    totals = total_range(rules, 0)
    expected = [np.zeros((data.bins.sizes[c], len(totals), 2)) for c in columns]
    for row, total in enumerate(naive_totals(data, rules)):
        for counts, c in zip(expected, columns, strict=True):
            counts[data.codes[c, row], total - totals[0], data.labels[row]] += data.weights[row]
    assert np.array_equal(data.counts(rules, columns)[0], np.concatenate(expected))


@given(SEEDS)
def test_candidates_tables(seed):
    data, rules = random_case(seed)
    span = data.bins.span(np.array([1, 2, 3]))
    candidates = Candidates(span, data.counts(rules, span.columns), [total_range(rules, 0)], SearchPolicy())
    positions = np.flatnonzero(np.random.default_rng(seed).random(len(span.column)) < 0.3)
    points, missing = np.tile([3, -2], (len(positions), 1)), np.tile([1, 4], (len(positions), 1))
    tables = candidates.tables(candidates.sides(positions, 0), points, missing, 0)
    for i, position in enumerate(positions):
        for j in range(2):
            rule = CodedRule(
                span.column[position], candidates.answers(position), (points[i, j],), (missing[i, j],), 0, 0
            )
            assert_counts_rows(data, tables, 2 * i + j, naive_totals(data, [*rules, rule]))


@given(SEEDS)
def test_patterns_give_every_stage(seed):
    data, rules = random_case(seed)
    (tables,) = data.patterns(rules).stage_tables(points_array(rules, 1))
    for stage in range(len(rules) + 1):
        assert_counts_rows(data, tables, stage, naive_totals(data, rules[:stage]))


def test_the_screen_is_the_score_test():
    X, y = clinic(2000)
    data = InMemory().prepare(X, y, None, Planner())
    rules = [CodedRule(3, bytes([0, 1, 2]), (2,), (1,), 0.5, 0.0)]
    span = data.bins.span(np.array([1]))
    candidates = Candidates(span, data.counts(rules, span.columns), [total_range(rules, 0)], SearchPolicy())
    totals, met = naive_totals(data, rules), data.codes[1] > 20
    p = fit_logistic(candidates.stage[0]).risk[0, totals]
    design = np.column_stack([np.ones(len(y)), totals, met])
    variance = np.linalg.inv(design.T @ (design * (p * (1 - p))[:, None]))[2, 2]
    assert candidates.screen.gain[20] == pytest.approx((met @ (y - p)) ** 2 * variance / 2)


def test_logistic_fits_match_scikit_learn():
    rng = np.random.default_rng(0)
    features, (events, non_events) = rng.normal(size=(6, 40, 3)), rng.integers(0, 9, (2, 6, 40)).astype(float)
    found = fit_logistic(CountTables(np.arange(40), events, non_events), features, ridge=1e-9, rising=False)
    for i, design in enumerate(features):
        reference = LogisticRegression(alpha=1e-9, tol=1e-10).fit(
            np.vstack([design, design]), np.repeat([0, 1], 40), np.append(non_events[i], events[i])
        )
        assert found.slopes[i] == pytest.approx(reference.coef_[0], abs=1e-5)
        assert found.risk[i] == pytest.approx(reference.predict_proba(design)[:, 1], abs=1e-5)


def test_small_blocks_and_batches_give_the_same_card(monkeypatch):
    X, y = clinic(gaps=0.1)
    expected = printed(fit(X, y, stage_loss="entropy", max_stages=4))
    monkeypatch.setattr(problem, "BLOCK_CELLS", 100)
    monkeypatch.setattr(choosing, "BATCH_CELLS", 1000)
    assert printed(fit(X, y, stage_loss="entropy", max_stages=4)) == expected


@pytest.mark.parametrize("settings", [{}, {"score_set": [1, 2, 4]}, {"search": "lookahead", "calibrator": "beta"}])
def test_the_cards_counts_are_those_of_its_printed_rules(settings):
    X, y = clinic(gaps=0.15)
    psl = fit(X.astype({"marker": np.float32}), y, **settings)
    for stage, (table,) in enumerate(psl.card_.stages):
        totals = psl.total_points(X, stage)
        assert list(table.events) == [y[totals == total].sum() for total in table.totals]
        assert sum(table.events) + sum(table.non_events) == len(y)


def test_a_large_table_is_counted_and_scored_as_its_parts_are(monkeypatch):
    monkeypatch.setattr("pslpipe.threads.THREADED_CELLS", 500_000)
    X, y = clinic(250_000, gaps=0.1)
    planner = Planner()
    plain, weighted = (InMemory().prepare(X, y, weights, planner) for weights in (None, np.ones(len(y))))
    assert np.array_equal(plain.counts([], np.arange(5)), weighted.counts([], np.arange(5)))
    psl = fit(X, y)
    parts = [psl.predict_proba(X[start : start + 50_000], -1) for start in range(0, len(X), 50_000)]
    assert np.array_equal(psl.predict_proba(X, -1), np.vstack(parts))
