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
    return card_from_rules(rules, cohort, reorder=True, **components)
