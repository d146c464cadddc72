"""A card for people to read: its words and rows of cells for any exporter, and the text and frame made of them."""

from collections.abc import Mapping

from pslpipe import Card
from pslpipe.card import CardData, Stopping, format_number
from pslpipe_plugins.layout.words import Rows, percent, signed

Renaming = Mapping[str, str] | None
INSTRUCTIONS = (
    'Start at 0. Add a rule\'s points if its condition holds, or its "missing" points if the value is not known. '
    "Stop after any rule, and look up the total in that stage's column."
)
MULTICLASS_INSTRUCTIONS = " Keep one total for each class, and divide each risk by their sum."


def title(card: CardData) -> str:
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


def rule_rows(card: Card, max_stage: int | None = None, feature_names: Renaming = None) -> Rows:
    """The rules as a header and one row each."""
    labels = [f" {label}" for label in card.outcome.classes] if card.multiclass else [""]
    rows = [["stage", "condition", *(word for label in labels for word in (label.strip() or "points", "missing"))]]
    costs = [f"{card.stage_costs[stage]:g}" for stage in range(len(card.stages))] if has_costs(card) else []
    if costs:
        rows[0].append("cost so far")
    for stage, condition in enumerate(_conditions(card, max_stage, feature_names), 1):
        rule, missing = card.rules[stage - 1], card.questions[stage - 1].class_missing
        points = [signed(value) for pair in zip(rule.class_points, missing, strict=True) for value in pair]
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


def _last(card: Card, max_stage: int | None) -> int:
    return len(card.rules) if max_stage is None else card.stage_number(min(max_stage, len(card.rules)))


def _conditions(card: Card, max_stage: int | None, names: Renaming) -> list[str]:
    return [rule.condition.text((names or {}).get(rule.column)) for rule in card.rules[: _last(card, max_stage)]]
