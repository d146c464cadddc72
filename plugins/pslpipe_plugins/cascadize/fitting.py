from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from pslpipe import Card, Question, Rule, SettingError
from pslpipe.pipeline import card_from_questions
from pslpipe.table import Cohort, CohortReader, Table, as_mapping
from pslpipe_plugins.cascadize.items import Item, read_items


def cascadize(
    score: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    positive: Any = None,
    missing_values: Any = (),
    survey_weights: bool | None = None,
    threshold: float | None = None,
    min_sensitivity: float | None = None,
    risk_groups: Any = None,
    labels: Any = None,
    **components: Any,
) -> Card:
    """A card with the score's own conditions and points, in their best order, calibrated on `X` and `y`.

    `score` is a frame with the columns column, operator, value and points, or a list of such rows. Items on one column
    are one question, and a value that is not known gets neutral points.
    The settings are those of `ProbabilisticScoringList`.
    `components` may name a `calibrator`, a `stage_loss` and a `cascade_loss`.
    """
    items, table = read_items(score), Table(X)
    names = [table.names[table.find(item.column)] for item in items]
    planner = CohortReader(
        positive=positive,
        kinds={name: "category" for name, item in zip(names, items, strict=True) if item.operator == "in"},
        missing_values=missing_values,
        survey_weights=survey_weights,
        captions=as_mapping(labels),
        include=names,
        ignore=set(table.names) - set(names),
    )
    cohort = planner.read(X, y, sample_weight)
    if cohort.outcome.event is None:
        raise SettingError(
            "A score has one column of points. Name the class that it predicts with --positive (positive=)."
        )
    items_on: dict[str, list[Item]] = {}
    for name, item in zip(names, items, strict=True):
        items_on.setdefault(name, []).append(item)
    questions = [_question(on_column, cohort, name) for name, on_column in items_on.items()]
    card = card_from_questions(questions, cohort, reorder=True, **components)
    _refuse_if_reversed(card)
    return card.with_choices(threshold, min_sensitivity, risk_groups)


def _question(items: Sequence[Item], cohort: Cohort, name: str) -> Question:
    """A value that is not known gets the points of an item that tests for a gap, or else the mean of the others."""
    rules = tuple(Rule(item.condition(cohort.columns[name]), (item.points,)) for item in items)
    question = Question(cohort.columns[name], rules, (0,))
    if_missing = [rule.points for rule in rules if rule.condition.operator == "missing"]
    if not if_missing:
        counts = np.bincount(question.answers(cohort.values[name]), cohort.weights, question.not_known + 1)[:-1]
        if_missing = [round(float(question.points_by_answer[0, :-1] @ counts) / max(counts.sum(), 1e-300))]
    return attrs.evolve(question, class_missing=(sum(if_missing),))


def _refuse_if_reversed(card: Card) -> None:
    """A card's risk never falls as its total rises, so a score that runs the other way would come out flat."""
    (table,) = card.stages[-1]
    rows = np.add(table.events, table.non_events)
    centred, rate = np.array(table.totals) - np.average(table.totals, weights=rows), sum(table.events) / rows.sum()
    if centred @ table.events < -2 * np.sqrt(rate * (1 - rate) * rows @ centred**2):
        raise SettingError(
            f"In this score a higher total means a lower risk of {card.outcome.event!r}. Reverse the signs of its "
            "points, or name the other label with --positive (positive=)."
        )
