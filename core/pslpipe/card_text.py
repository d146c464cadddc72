"""A card for people to read: its words and rows of cells for any exporter, and the text and frame made of them."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from pslpipe.card.rules import format_number
from pslpipe.card.stopping import Stopping
from pslpipe.errors import SettingError

if TYPE_CHECKING:
    from pslpipe.card.model import Card

Names = Sequence[str] | Mapping[str, str] | None
Rows = list[list[str]]
CONDITION_WIDTH = 56
PAGE_WIDTH = 88
INSTRUCTIONS = (
    'Start at 0. Add a rule\'s points if its condition holds, or its "missing" points if the value is not known. '
    "Stop after any rule, and look up the total in that stage's column."
)
MULTICLASS_INSTRUCTIONS = " Keep one total for each class, and divide each risk by their sum."


def percent(risk: float) -> str:
    """A risk in whole percent, with a decimal near the ends, where rounding would claim certainty."""
    if 0 < risk < 0.001:
        return "<0.1%"
    if 0.999 < risk < 1:
        return ">99.9%"
    return f"{risk:.1%}" if 0 < min(risk, 1 - risk) < 0.01 else f"{risk:.0%}"


def signed(points: int) -> str:
    return f"{points:+d}" if points else "0"


def printable(text: str) -> str:
    """Users' text without the characters that would act on a terminal or break a line."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def aligned(rows: Rows, left: Sequence[int] = (0,)) -> str:
    """Rows of cells as a table of plain text. The columns in `left` align left, and the others right."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(cell.ljust(widths[i]) if i in left else cell.rjust(widths[i]) for i, cell in enumerate(row)).rstrip()
        for row in rows
    )


def title(card: Card) -> str:
    return (
        f"Probability of each {card.outcome.name}"
        if card.multiclass
        else f"Risk of {card.outcome.name} = {card.outcome.event}"
    )


def preamble(card: Card) -> list[str]:
    """The paragraphs between the title and the rules."""
    table = card.stages[0][0]
    rows, events = table.events[0] + table.non_events[0], table.events[0]
    if card.effective_rows:
        rows, events = sum(card.effective_rows), card.effective_rows[1]
    cohort = f"{rows:,.0f} {'effective rows' if card.effective_rows else 'rows'}"
    if not card.multiclass:
        cohort += f", {events:,.0f} {'labelled positives' if card.prior else 'events'}"
    found = [cohort]
    if card.prior:
        found.append(
            f"Learned from positive and unlabelled rows. The risks are those of the true class, whose share of all rows (the "
            f"prior) was {'estimated at' if card.prior.estimated else 'given as'} {card.prior.share:.1%}. They assume that the "
            "labelled positives are a random sample of all positives. Risks and intervals are conditional on the prior."
        )
    if card.rules:
        found.append(INSTRUCTIONS + (MULTICLASS_INSTRUCTIONS if card.multiclass else ""))
    return found


def notes(card: Card, max_stage: int | None = None) -> list[str]:
    """The paragraphs below the tables."""
    found = []
    if card.default_stage <= _last(card, max_stage):
        reason = f": {'later' if card.default_stage else 'the'} rules gained too little to be told from chance"
        found.append("* default stage" + (reason if card.default_stage < len(card.rules) else ""))
    for column in card.columns:
        if markers := [*map(format_number, column.missing_values), *column.missing_text]:
            found.append(f"In {column.name}, {' and '.join(markers)} counts as missing.")
    return found


def has_costs(card: Card) -> bool:
    return any(column.cost != 1 for column in card.columns)


def stage_label(card: Card, stage: int) -> str:
    return f"{stage}*" if stage == card.default_stage else str(stage)


def rule_rows(card: Card, max_stage: int | None = None, feature_names: Names = None) -> Rows:
    """The rules as a header and one row each."""
    labels = [f" {label}" for label in card.outcome.classes] if card.multiclass else [""]
    rows = [["stage", "condition", *(word for label in labels for word in (label.strip() or "points", "missing"))]]
    costs = [f"{card.stage_costs[stage]:g}" for stage in range(len(card.stages))] if has_costs(card) else []
    if costs:
        rows[0].append("cost so far")
    for stage, condition in enumerate(_conditions(card, max_stage, feature_names), 1):
        rule = card.rules[stage - 1]
        points = [signed(value) for pair in zip(rule.class_points, rule.class_missing, strict=True) for value in pair]
        rows.append([stage_label(card, stage), condition, *points, *costs[stage : stage + 1]])
    return rows


def stop_lines(card: Card, max_stage: int | None = None, threshold: float = 0.5) -> list[str]:
    """A heading, and a line for each stage at which some totals settle the decision."""
    if card.multiclass or not card.default_stage:
        return []
    stopping = Stopping(card, threshold)
    lines = [f"You can stop once no further answer could change the decision at a risk of {percent(threshold)}:"]
    if stopping.low[0] is not None or stopping.high[0] is not None:
        return [
            f"Every case is {'low' if stopping.high[0] is None else 'high'} risk at a threshold of {percent(threshold)}."
        ]
    for stage in range(1, min(card.default_stage, _last(card, max_stage)) + 1):
        sides = (("<=", stopping.low[stage], "low"), (">=", stopping.high[stage], "high"))
        if verdicts := [f"total {sign} {total}: {side} risk" for sign, total, side in sides if total is not None]:
            lines.append(f"after rule {stage}, {'; '.join(verdicts)}")
    return lines


def risk_rows(card: Card, k: int = 0, max_stage: int | None = None) -> Rows:
    """Column `k` of the points: a header of stages, and a row of risks for each total."""
    stages = [
        dict(zip(stage[k].totals, stage[k].risks, strict=True)) for stage in card.stages[: _last(card, max_stage) + 1]
    ]
    return [["total", *(stage_label(card, stage) for stage in range(len(stages)))]] + [
        [str(total), *(percent(risks[total]) if total in risks else "" for risks in stages)]
        for total in sorted(set().union(*stages))
    ]


def risk_headings(card: Card) -> list[str]:
    """A heading for each column of points."""
    labels = [f" of {label}" for label in card.outcome.classes] if card.multiclass else [""]
    return [f"Risk{label} by total points, after stage" for label in labels]


def describe(card: Card, max_stage: int | None, feature_names: Names, threshold: float) -> str:
    rules: Rows = []
    for stage, condition, *points in rule_rows(card, max_stage, feature_names):
        first, *rest = textwrap.wrap(
            printable(condition), CONDITION_WIDTH, break_long_words=False, break_on_hyphens=False
        )
        rules += [[stage, first, *points], *(["", f"  {line}", *[""] * len(points)] for line in rest)]
    cohort, *paragraphs = preamble(card)
    parts = [
        printable(f"{title(card)}      {cohort}"),
        *(textwrap.fill(printable(text), PAGE_WIDTH) for text in paragraphs),
    ]
    if len(rules) > 1:
        parts.append(aligned(rules, left=(0, 1)))
    for k, heading in enumerate(risk_headings(card)):
        parts.append(f"{printable(heading)}\n{aligned(risk_rows(card, k, max_stage), left=())}")
    if stops := stop_lines(card, max_stage, threshold):
        parts.append("\n  ".join(stops))
    footer = "\n".join(
        textwrap.fill(printable(note), PAGE_WIDTH, subsequent_indent="  ") for note in notes(card, max_stage)
    )
    return "\n\n".join([*parts, footer]).rstrip()


def inspect(card: Card, max_stage: int | None, feature_names: Names) -> pd.DataFrame:
    rows: list[dict[Any, Any]] = []
    for stage, condition in enumerate(["", *_conditions(card, max_stage, feature_names)]):
        for k, table in enumerate(card.stages[stage]):
            _, points, missing = card.rules[stage - 1].by_answer[k].tolist() if stage else (0, 0, 0)
            label = {"class": card.outcome.classes[k]} if card.multiclass else {}
            rule = {
                "condition": condition,
                "points": points,
                "missing": missing,
                "default": stage == card.default_stage,
            }
            rows.append({"stage": stage, **label, **rule, **dict(zip(table.totals, table.risks, strict=True))})
    frame = pd.DataFrame(rows)
    totals = sorted(column for column in list[Any](frame.columns) if isinstance(column, int))
    return frame[[*(column for column in frame if isinstance(column, str)), *totals]]


def _last(card: Card, max_stage: int | None) -> int:
    return len(card.rules) if max_stage is None else card.stage_number(min(max_stage, len(card.rules)))


def _conditions(card: Card, max_stage: int | None, names: Names) -> list[str]:
    if names is not None and not isinstance(names, Mapping):
        if len(names) != len(card.inputs):
            raise SettingError(f"feature_names has {len(names)} names for {len(card.inputs)} columns.")
        names = dict(zip(card.inputs, names, strict=True))
    return [rule.condition.text((names or {}).get(rule.column)) for rule in card.rules[: _last(card, max_stage)]]
