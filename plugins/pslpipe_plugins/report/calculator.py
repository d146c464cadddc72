"""What the calculator's script needs of a card. Figures arrive as text too, so that it rounds nothing itself."""

from typing import Any

import attrs

from pslpipe import Card, Question
from pslpipe.card import Lookup, Stopping, format_number, stepped
from pslpipe.table import DECIMAL_COMMA, NUMBER, Column, cell_key
from pslpipe_plugins.layout import verdicts
from pslpipe_plugins.layout.card_text import main_curve
from pslpipe_plugins.layout.usual import MAYBE_THOUSANDS, plausible_range, usual_range
from pslpipe_plugins.layout.words import exact_percent, isolated, percent, signed


def calculator_data(card: Card, stage: int) -> dict[str, Any]:
    stopping, columns = Stopping(card, last=stage), card.columns_by_stage[stage]
    names = [column.name for column in columns]
    return {
        "fields": [_field(column) | {"number": _first_asked(card, column)} for column in columns],
        "questions": [_question(question, names) for question in card.questions[:stage]],
        "stages": [_stage(card, number, stopping) for number in range(stage + 1)],
        "event": main_curve(card) if card.curves else "",
        "number": NUMBER.pattern,
        "maybeThousands": MAYBE_THOUSANDS.pattern,
        "decimalComma": DECIMAL_COMMA.pattern,
    } | ({} if card.threshold is None else _verdicts(card, stopping))


def _first_asked(card: Card, column: Column) -> int:
    return next(number for number, question in enumerate(card.questions, 1) if column in question.sources)


def _verdicts(card: Card, stopping: Stopping) -> dict[str, Any]:
    threshold, ends = exact_percent(stopping.threshold), {"low": "below", "high": "above"}
    return {
        "threshold": threshold,
        "foregone": verdicts.foregone(stopping),
        "decisions": dict(zip(ends, verdicts.decisions(card), strict=True)),
        "reasons": {side: f"Whatever the other answers, it would end {end} {threshold}." for side, end in ends.items()},
    }


def _field(column: Column) -> dict[str, Any]:
    """`codes` are what may be typed in place of a measurement."""
    plausible = plausible_range(column) if column.range else None
    return {
        "title": isolated(column.title),
        "choices": column.categories and [*column.categories, *(special.value for special in column.special_values)],
        "names": [*column.shown_categories, *(special.label for special in column.special_values)],
        "specials": [attrs.asdict(special) for special in column.special_values],
        "usual": usual_range(column),
        "plausible": plausible,
        "needs_sign": not column.range or column.range[0] < 0 or bool(column.special_values),
        "codes": [
            *map(format_number, column.missing_values),
            *column.missing_text,
            *(cell_key(s.value) for s in column.special_values),
        ],
    }


def _question(question: Question, fields: list[str]) -> dict[str, Any]:
    lookup = Lookup.of(question)
    return lookup._asdict() | {
        "title": isolated(question.title),
        "field": fields.index(question.sources[-1].name),
        "either": [_question(part, fields) for part in question.either],
        "words": list(lookup.words.items()),
        "numbers": list(lookup.numbers.items()),
        "points": question.points_by_answer[0].tolist(),
        "shown": [signed(points) for (points,) in lookup.points],
    }


def _stage(card: Card, number: int, stopping: Stopping) -> dict[str, Any]:
    (table,), (lower, upper) = card.stages[number], card.bounds(number)
    figures = {"risks": list(table.risks), "lower": lower.tolist(), "upper": upper.tolist()}
    shown = {name: list(map(percent, values)) for name, values in figures.items()}
    return figures | {
        "totals": table.totals,
        "low": stopping.low[number],
        "high": stopping.high[number],
        "groups": card.risk_groups and card.risk_groups.names_of(table.risks).tolist(),
        "curves": [[f"{curve.name}: {percent(risk)}" for risk in curve.tables[number].risks] for curve in card.curves],
        "shown": shown | {"totals": stepped(table.totals, card.step)},
    }
