"""Each question's one value for "not known"."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from pslpipe.card.questions import Question
from pslpipe.counts.answers import Answered
from pslpipe.counts.logistic import fit_logistic
from pslpipe.counts.tables import CountTables


def with_missing_points(
    questions: Sequence[Question], answered: Answered, choices: Mapping[str, str], least_gain: float
) -> list[Question]:
    """`answered` holds the real labels, and `choices` hold a `missing_points` setting for each column.

    Under "auto" the points that the search learned stand, if training had gaps. They go beyond the range of the bands
    only if that gains `least_gain` nats on the real labels.
    """
    settled = list(questions)
    for i, counts in enumerate(answered.answer_counts(questions)):
        question, choice = settled[i], choices[settled[i].column]
        bands = question.points_by_answer[:, :-1]
        if choice == "auto" and counts[-1]:
            within = _with_points(question, np.clip(question.class_missing, bands.min(axis=1), bands.max(axis=1)))
            others = [*settled[:i], within, *settled[i + 1 :]]
            if within is not question and _nats(others, answered) - _nats(settled, answered) < least_gain:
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


def _nats(questions: Sequence[Question], answered: Answered) -> float:
    last = [
        CountTables(each.totals, each.events[-1:], each.non_events[-1:]) for each in answered.stage_tables(questions)
    ]
    return float(sum(table.nats(fit_logistic(table).risk)[0] for table in last))
