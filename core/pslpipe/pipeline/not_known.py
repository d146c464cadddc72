"""Each question's one value for "not known"."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from pslpipe.card.questions import Question
from pslpipe.counts.logistic import fit_logistic
from pslpipe.counts.patterns import Patterns
from pslpipe.pipeline.building import answer_counts, rule_points


def with_missing_points(
    questions: Sequence[Question], patterns: Patterns, choices: Mapping[str, str], least_gain: float
) -> list[Question]:
    """`patterns` are the real labels' for the questions' rules, and `choices` hold a `missing_points` setting for each column.

    Under "auto" the points that the search learned stand, if training had gaps. They go beyond the range of the bands
    only if that gains `least_gain` nats on the real labels.
    """
    settled = list(questions)
    for i, counts in enumerate(answer_counts(questions, patterns)):
        question, choice = settled[i], choices[settled[i].column]
        bands = question.points_by_answer[:, :-1]
        if choice == "auto" and counts[-1]:
            within = _with_points(question, np.clip(question.class_missing, bands.min(axis=1), bands.max(axis=1)))
            others = [*settled[:i], within, *settled[i + 1 :]]
            if within is not question and _nats(others, patterns) - _nats(settled, patterns) < least_gain:
                settled[i] = within
        elif choice == "zero":
            settled[i] = _with_points(question, 0 * bands[:, 0])
        elif choice == "worst":
            settled[i] = _with_points(question, bands.max(axis=1))
        else:
            settled[i] = _with_points(question, np.rint(bands @ counts[:-1] / max(sum(counts[:-1]), 1e-300)))
    return settled


def _with_points(question: Question, points: Any) -> Question:
    missing = tuple(map(int, points))
    return question if missing == question.class_missing else attrs.evolve(question, class_missing=missing)


def _nats(questions: Sequence[Question], patterns: Patterns) -> float:
    points = rule_points(questions, len(patterns.events))
    tables = [patterns.tables(column[None], k) for k, column in enumerate(points)]
    return float(sum(table.nats(fit_logistic(table).risk)[0] for table in tables))
