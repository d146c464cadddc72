from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import attrs
import numpy as np

from pslpipe import Card, Condition, DataError, Learner, Question, Rule, SettingError
from pslpipe.card import whole_steps
from pslpipe.pipeline import card_from_questions, prepare_fit, with_weights_noted
from pslpipe.table import Caption, Cohort, Column, Table
from pslpipe_plugins.cascadize.items import Item, read_items
from pslpipe_plugins.cascadize.ranges import without_ranges


def cascadize(
    score: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    positive: Any = None,
    higher_is_safer: bool = False,
    outcome: Any = None,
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
    are one question, and their points add up. Those on different columns with the same name in a fifth column, `item`, are
    one question that either of them meets. A value that is not known gets no points, unless an item gives it some.
    The settings are those of `ProbabilisticScoringList`.
    `components` may name a `calibrator`, a `stage_loss` and a `cascade_loss`.
    """
    items, table = read_items(score), Table(X)
    names = [table.names[table.find(item.column)] for item in items]
    settings = Learner(
        guide=None,
        outcome=outcome,
        positive=positive,
        categorical=[name for name, item in zip(names, items, strict=True) if item.operator == "in"],
        missing_values=missing_values,
        survey_weights=survey_weights,
        labels=labels,
        include=names,
        ignore=set(table.names) - set(names),
    ).settings()
    cohort = settings.planner().read(X, y, sample_weight)
    if cohort.outcome.event is None:
        raise SettingError(
            "A score has one column of points. Name the class that it predicts with --positive (positive=)."
        )
    items = [item._replace(column=name) for name, item in zip(names, items, strict=True)]
    step = whole_steps([item.points for item in items]) * (-1 if higher_is_safer else 1)
    questions = [_question(together, cohort, step) for together in _by_question(items)]
    target = None if outcome is None else prepare_fit(settings, settings.planner(), cohort)[1]
    card = card_from_questions(questions, cohort, target, reorder=True, **components)
    _refuse_if_reversed(card)
    card = attrs.evolve(
        card, pipeline=card.pipeline | {"settings": card.pipeline["settings"] | {"survey_weights": survey_weights}}
    )
    return with_weights_noted(card, sample_weight).with_choices(threshold, min_sensitivity, risk_groups)


def _by_question(items: Sequence[Item]) -> Iterable[list[Item]]:
    found: dict[tuple[str, str], list[Item]] = {}
    for item in items:
        is_shared = item.name and any(other.name == item.name and other.column != item.column for other in items)
        found.setdefault((item.name, "") if is_shared else ("", item.column), []).append(item)
    return found.values()


def _question(items: Sequence[Item], cohort: Cohort, step: float) -> Question:
    names = list(dict.fromkeys(item.column for item in items))
    if len(names) == 1:
        return _on_column(items, cohort.columns[names[0]], step)
    if len({item.points for item in items}) > 1 or any(item.operator == "missing" for item in items):
        raise DataError(
            f"The rows of the item {items[0].name!r} must have the same points, and none may test for a gap."
        )
    parts = [[item._replace(points=1) for item in items if item.column == name] for name in names]
    source = Column(" or ".join(names), "yes/no", ("no", "yes"), caption=Caption(items[0].name))
    rule = Rule(Condition(source.name, "in", categories=("yes",)), (round(items[0].points / step),))
    either = tuple(_on_column(part, cohort.columns[part[0].column], 1.0) for part in parts)
    return Question(source, (rule,), (0,), step=step, either=either)


def _on_column(items: Sequence[Item], column: Column, step: float) -> Question:
    points: Counter[Condition] = Counter()
    for item in without_ranges(items):
        points[item.condition(column)] += round(item.points / step)
    rules = tuple(Rule(condition, (value,)) for condition, value in points.items())
    return Question(column, rules, (points[Condition(column.name, "missing")],), step=step)


def _refuse_if_reversed(card: Card) -> None:
    """A card's risk never falls as its total rises, so a score that runs the other way would come out flat."""
    (table,) = card.stages[-1]
    rows = np.add(table.events, table.non_events)
    centred, rate = np.array(table.totals) - np.average(table.totals, weights=rows), sum(table.events) / rows.sum()
    if centred @ table.events < -2 * np.sqrt(rate * (1 - rate) * rows @ centred**2):
        raise SettingError(
            f"In this score a higher total means a {'lower' if card.step > 0 else 'higher'} risk of {card.outcome.event!r}. "
            f"{'Add' if card.step > 0 else 'Leave out'} --higher-is-safer (higher_is_safer=), or name the other label "
            "with --positive (positive=)."
        )
