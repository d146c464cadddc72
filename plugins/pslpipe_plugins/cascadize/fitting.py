from typing import Any

import numpy as np

from pslpipe import Card, Question, Rule, SettingError
from pslpipe.card import NO, YES, answers_to
from pslpipe.pipeline import card_from_questions
from pslpipe.table import Cohort, CohortReader, Table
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
    **components: Any,
) -> Card:
    """A card with the score's own conditions and points, in their best order, calibrated on `X` and `y`.

    `score` is a frame with the columns column, operator, value and points, or a list of such rows. A value that is not
    known gets neutral points. `components` may name a `calibrator`, a `stage_loss` and a `cascade_loss`.
    """
    items, table = read_items(score), Table(X)
    names = [table.names[table.find(item.column)] for item in items]
    planner = CohortReader(
        positive=positive,
        kinds={name: "category" for name, item in zip(names, items, strict=True) if item.operator == "in"},
        missing_values=missing_values,
        survey_weights=survey_weights,
        include=names,
        ignore=set(table.names) - set(names),
    )
    cohort = planner.read(X, y, sample_weight)
    if cohort.outcome.event is None:
        raise SettingError(
            "A score has one column of points. Name the class that it predicts with --positive (positive=)."
        )
    questions = [_question(item, cohort, name) for name, item in zip(names, items, strict=True)]
    card = card_from_questions(questions, cohort, reorder=True, **components)
    _refuse_if_reversed(card)
    return card


def _question(item: Item, cohort: Cohort, name: str) -> Question:
    column = cohort.columns[name]
    condition = item.condition(column)
    by_answer = np.bincount(answers_to(condition, column, cohort.values[name]), cohort.weights, 3)
    share = 1 if condition.operator == "missing" else by_answer[YES] / max(by_answer[NO] + by_answer[YES], 1e-300)
    return Question(column, (Rule(condition, (item.points,)),), (round(item.points * share),))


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
