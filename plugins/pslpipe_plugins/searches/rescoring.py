"""New points for fixed conditions: a logistic regression on the rules, rounded at several scales."""

from collections.abc import Sequence

import numpy as np

from pslpipe import CodedRule, CountTables, FloatArray, IntArray, Problem
from pslpipe.counts import Patterns, fit_logistic, points_array

RIDGE = 1.0
# The strongest rule gets this much of the largest score before rounding; beyond 1 it is capped, and the rest spread out.
SCALES = np.linspace(0.7, 1.4, 8)[:, None]
# A regression or a new order costs patterns × rules² or more: for dozens of rules on many rows, more than the search.
MOST_WORK = 4_000_000


def is_affordable(problem: Problem, rules: Sequence[CodedRule]) -> bool:
    return min(2.0 ** min(len(rules), 60), problem.weight) * len(rules) ** 2 <= MOST_WORK


def rescored(problem: Problem, rules: Sequence[CodedRule]) -> list[CodedRule]:
    """The same conditions with the points that have the lowest stage loss: a rounding's, or the present ones."""
    if len(rules) < 2 or not is_affordable(problem, rules):
        return list(rules)
    patterns, present = problem.patterns(rules), points_array(rules, problem.width)
    scores = np.array(problem.scores)
    least, most = min(scores[0], 0), max(scores[-1], 0)
    is_free = np.array([not problem.has_fixed_points(rule) for rule in rules])
    best = []
    for k, by_answer in enumerate(present):
        # The answers' points for each point of the rule. Signs stay as they are, so that directions hold.
        units = by_answer / np.maximum(np.abs(by_answer[:, 1:2]), 1)
        points = np.where(is_free & (by_answer[:, 1] != 0), _roundings(patterns, k, units, scores), by_answer[:, 1])
        schemes = np.rint(np.abs(points)[:, :, None] * units).astype(np.int64)
        schemes[:, :, 2] = schemes[:, :, 2].clip(least, most)
        choice = problem.best_table(patterns.tables(np.vstack([by_answer[None], schemes]), k))
        best.append(points[choice - 1] if choice else by_answer[:, 1])
    return [
        rule.with_points(points, least, most) for rule, points in zip(rules, np.transpose(best).tolist(), strict=True)
    ]


def _roundings(patterns: Patterns, k: int, units: FloatArray, scores: IntArray) -> IntArray:
    """The nearest scores of the right sign, at `[scale, rule]`."""
    features = units[np.arange(len(units)), patterns.answers.T]
    table = CountTables(np.arange(len(features)), patterns.events[k : k + 1], patterns.non_events[k : k + 1])
    effects = fit_logistic(table, features[None], ridge=RIDGE).slopes[0]
    wanted = SCALES * np.abs(scores).max() * effects / max(effects.max(), 1e-12)
    distance = np.where(scores * units[:, 1:2] > 0, np.abs(wanted[:, :, None] - np.abs(scores)), np.inf)
    return np.asarray(scores[distance.argmin(axis=2)])
