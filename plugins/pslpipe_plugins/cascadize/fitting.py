from typing import Any

import numpy as np

from pslpipe import (
    NO,
    YES,
    Card,
    Planner,
    Rule,
    SettingError,
    Table,
    as_labels,
    card_from_rules,
)
from pslpipe_plugins.cascadize.items import read_items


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
    planner = Planner(
        positive=positive,
        kinds={name: "category" for name, item in zip(names, items, strict=True) if item.operator == "in"},
        missing_values=missing_values,
        survey_weights=survey_weights,
        include=names,
        ignore=set(table.names) - set(names),
    )
    cohort = planner.read(X, as_labels(y), sample_weight)
    if cohort.outcome.event is None:
        raise SettingError(
            "A score has one column of points. Name the class that it predicts with --positive (positive=)."
        )
    rules = []
    for name, item in zip(names, items, strict=True):
        condition = item.condition(cohort.columns[name])
        by_answer = np.bincount(condition.answers(cohort.values[name], cohort.columns[name]), cohort.weights, 3)
        share = 1 if condition.operator == "missing" else by_answer[YES] / max(by_answer[NO] + by_answer[YES], 1e-300)
        rules.append(Rule(condition, (item.points,), (round(item.points * share),)))
    card = card_from_rules(rules, cohort, reorder=True, **components)
    _refuse_if_reversed(card)
    return card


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
