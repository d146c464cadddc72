"""The bands of special values, which the search saw as the categories of a column of their own."""

from collections.abc import Sequence

import attrs
import numpy as np

from pslpipe.binning.bins import Bins
from pslpipe.card.questions import Question
from pslpipe.card.rules import NO, YES
from pslpipe.counts.answers import Answered
from pslpipe.counts.backends import Counts
from pslpipe.counts.logistic import fit_logistic
from pslpipe.counts.rules import CodedRule
from pslpipe.counts.tables import CountTables

ROUNDS, LONGEST_MOVE = 5, 1.5  # in log odds
# What holds a rare value's points near where they began, in units of the likelihood's curvature.
RIDGE = 0.5
LEAST_PER_POINT = 0.02  # in log odds


def by_question(groups: Sequence[list[CodedRule]], bins: Bins) -> list[tuple[int, list[CodedRule], list[CodedRule]]]:
    """For each column that is asked: its position, its own rules, and those on its special values."""
    found: dict[int, tuple[int, list[CodedRule], list[CodedRule]]] = {}
    for group in groups:
        c = bins.position_of[bins.columns[group[0].column].cells_name]
        _, own, special = found.setdefault(c, (c, [], []))
        (own if c == group[0].column else special).extend(group)
    return list(found.values())


def with_special_bands(question: Question, rules: Sequence[CodedRule]) -> Question:
    """The question with a band for each special value: the points for "not known", plus what the search gave that value."""
    n_special = len(question.source.special_values)
    points = np.tile(question.class_missing, (n_special, 1))
    for rule in rules:
        is_met = (np.frombuffer(rule.answers, np.uint8) == YES).astype(int)
        points += np.outer(is_met[1 : 1 + n_special] - is_met[0], rule.points)
    return attrs.evolve(question, class_special=tuple(map(tuple, points.tolist())))


def answered(questions: Sequence[Question], rules: Sequence[CodedRule], data: Counts) -> Answered:
    """`rules` are all the questions', in order."""
    tests = []
    for question in questions:
        for place in range(len(question.source.special_values)):
            c = data.bins.position_of[question.source.special_column.name]
            answers = bytes(YES if code == place + 1 else NO for code in range(data.bins.sizes[c]))
            tests.append(CodedRule(c, answers, (), (), 0.0, 0.0))
        if question.class_special and not question.rules:
            c = data.bins.position_of[question.column]
            tests.append(CodedRule(c, bytes([NO] * (data.bins.sizes[c] - 1) + [YES]), (), (), 0.0, 0.0))
    return Answered.of_patterns(questions, data.patterns([*rules, *tests]))


def with_fitted_points(questions: Sequence[Question], cases: Answered) -> list[Question]:
    """The questions with their special and missing points refitted, one at a time, by Newton steps with a ridge penalty."""
    points = [question.points_by_answer.copy() for question in questions]
    begun = [by_answer.copy() for by_answer in points]
    free = [(i, a) for i, q in enumerate(questions) if q.class_special for a in range(q.n_ordinary, q.not_known + 1)]
    for k, (events, non_events) in enumerate(zip(cases.events, cases.non_events, strict=True)):
        for i, answer in free * ROUNDS:
            totals = np.sum(
                [by_answer[k, given] for by_answer, given in zip(points, cases.answers, strict=True)], axis=0
            )
            table = CountTables(
                np.arange(np.ptp(totals) + 1),
                *(np.bincount(totals - totals.min(), w)[None].astype(float) for w in (events, non_events)),
            )
            fit, own = fit_logistic(table), cases.answers[i] == answer
            risk, per_point = fit.risk[0, totals[own] - totals.min()], max(fit.slopes.item(), LEAST_PER_POINT)
            rows, moved = events[own] + non_events[own], per_point * (points[i][k, answer] - begun[i][k, answer])
            move = (np.sum(events[own] - rows * risk) - RIDGE * moved) / (rows @ (risk * (1 - risk)) + RIDGE)
            points[i][k, answer] += round(float(np.clip(move, -LONGEST_MOVE, LONGEST_MOVE)) / per_point)
    return [
        attrs.evolve(
            q, class_special=tuple(map(tuple, p.T[q.n_ordinary : -1].tolist())), class_missing=tuple(p[:, -1].tolist())
        )
        for q, p in zip(questions, points, strict=True)
    ]
