"""A card's words and rows of cells, for any exporter to lay out."""

from collections.abc import Mapping
from typing import Any

from pslpipe import Card
from pslpipe.card import CardData, format_number
from pslpipe.table import YES_NO_SPELLINGS, cell_key
from pslpipe_plugins.layout import verdicts
from pslpipe_plugins.layout.joining import joined_totals
from pslpipe_plugins.layout.words import Rows, column_widths, isolated, percent, shown

Renaming = Mapping[str, str] | None
INSTRUCTIONS = "Ask the questions in order, add up the points, and look up the total."
PAGE_WIDTH = 100
STOP_HEADING = "stop if the total is"
MULTICLASS_INSTRUCTIONS = " Keep one total for each class, and divide each risk by their sum."


def title(card: CardData) -> str:
    outcome, words = card.outcome, _words(card)
    if card.multiclass or card.grades:
        return f"Probability of each {'grade of ' * bool(card.grades)}{isolated(outcome.title)}"
    event = outcome.shown(words.get("event", outcome.event))
    is_implied = (outcome.caption.label or words) and YES_NO_SPELLINGS.get(cell_key(event)) == 1
    return f"Risk of {isolated(outcome.title)}{'' if is_implied else f' = {isolated(event)}'}{words.get('ending', '')}"


def _words(card: CardData) -> dict[str, Any]:
    """What a plugin has to say on its cards: the `event` and an `ending` for the title, `counts`, and `notes`."""
    return dict(card.extensions.get("layout", {}))


def cohort(card: Card) -> str:
    table = card.stages[0][0]
    rows, events = table.events[0] + table.non_events[0], table.events[0]
    if card.effective_rows:
        rows, events = sum(card.effective_rows), card.effective_rows[1]
    text = f"{rows:,.0f} {'effective rows' if card.effective_rows else 'rows'}"
    if counts := _words(card).get("counts"):
        return ", ".join([text, *(f"{count:,.0f} {name}" for name, count in counts.items())])
    return text if card.multiclass else f"{text}, {events:,.0f} {'labelled positives' if card.prior else 'events'}"


def preamble(card: Card, stage: int) -> list[str]:
    """The paragraphs between the title and the questions."""
    found = []
    if card.prior:
        found.append(
            f"Learned from positive and unlabelled rows. The risks are those of the true class, whose share of all rows (the "
            f"prior) was {'estimated at' if card.prior.estimated else 'given as'} {card.prior.share:.1%}. They assume that the "
            "labelled positives are a random sample of all positives. Risks and intervals are conditional on the prior."
        )
    if stage:
        found.append(INSTRUCTIONS + MULTICLASS_INSTRUCTIONS * card.multiclass + " Higher is safer." * (card.step < 0))
    elif not card.default_stage and card.pipeline.get("settings", {}).get("max_stages") != 0:
        found.append("No column predicts the outcome better than chance, so there is nothing to ask.")
    return found


def question_rows(card: Card, stage: int, names: Renaming = None) -> Rows:
    """A header, and for each question a row for each band. The first also has what holds for the whole question."""
    labels = list(map(card.outcome.shown, card.outcome.classes)) if card.multiclass else ["points"]
    extras = _extra_columns(card, stage)
    rows = [["", "question", "answer", *labels, *extras]]
    for number, question in enumerate(card.questions[:stage], 1):
        answers = [[isolated(str(band)), *map(str, band.class_points)] for band in question.bands]
        if card.multiclass:
            answers.append(["not known", *map(str, question.class_missing)])
        name = isolated((names or {}).get(question.column, question.title))
        rows.append([str(number), name, *answers[0], *(cells[number - 1] for cells in extras.values())])
        rows += [["", "", *answer, *[""] * len(extras)] for answer in answers[1:]]
    return rows


def _extra_columns(card: Card, stage: int) -> dict[str, list[str]]:
    """By heading, a cell for each question."""
    extras = {}
    if not card.multiclass:
        extras["not known"] = [str(question.missing_points) for question in card.questions[:stage]]
    if any(column.cost != 1 for column in card.columns):
        extras["cost so far"] = [f"{cost:g}" for cost in card.stage_costs[1 : stage + 1]]
    if any(stops := verdicts.stops(card, stage)):
        extras[STOP_HEADING] = stops
    return extras


def risk_tables(card: Card, stage: int, k: int = 0) -> list[Rows]:
    """For column `k` of the points, a row of totals and one of their risks, with near-equal totals joined."""
    groups = card.risk_groups
    limits = [*([] if card.threshold is None else [card.threshold]), *(groups.limits if groups else ())]
    table, curves = card.stages[stage][k], [curve.tables[stage] for curve in card.curves]
    runs = joined_totals(table, limits, curves)
    runs = runs if card.step > 0 else runs[::-1]
    totals = [_span(*sorted({run.first * card.step + 0.0, run.last * card.step + 0.0})) for run in runs]
    lines = {isolated(curve.name): curve.tables[stage] for curve in card.curves} or {_risk_label(card, k): table}
    rows = [["total", *totals], *([name, *(percent(run.mean(line)) for run in runs)] for name, line in lines.items())]
    if groups:
        rows.append(["group", *groups.names_of([run.mean(table) for run in runs])])
    return _folded(rows)


def main_curve(card: Card) -> str:
    """The name of the curve that is the card's own event."""
    return next(curve.name for curve in card.curves if curve.tables[-1] == card.stages[-1][0])


def _span(first: float, last: float | None = None) -> str:
    return f"{first:g}" if last is None else f"{first:g}{'-' if first >= 0 else ' to '}{last:g}"


def _risk_label(card: Card, k: int) -> str:
    return f"risk of {isolated(card.outcome.shown(card.outcome.classes[k]))}" if card.multiclass else "risk"


def _folded(rows: Rows) -> list[Rows]:
    """A table that is wider than the page as several of about equal width, each with the first column."""
    label_width, *widths = (width + 2 for width in column_widths(rows))
    n_parts = -(-(max(widths) * len(widths)) // max(PAGE_WIDTH - label_width - max(widths), 1))
    size = len(widths) if label_width + sum(widths) <= PAGE_WIDTH else -(-len(widths) // n_parts)
    return [[[row[0], *row[start : start + size]] for row in rows] for start in range(1, len(widths) + 1, size)]


def grid_rows(card: Card, stage: int, k: int = 0) -> Rows:
    """For column `k` of the points, a header of stages, and for each total a row of its risks."""
    stages = [dict(zip(tables[k].totals, tables[k].risks, strict=True)) for tables in card.stages[: stage + 1]]
    return [["total", *(stage_label(card, number) for number in range(stage + 1))]] + [
        [shown(card, total), *(percent(risks[total]) if total in risks else "" for risks in stages)]
        for total in sorted(set().union(*stages), reverse=card.step < 0)
    ]


def grid_heading(card: Card, k: int) -> str:
    label = f"The row “{main_curve(card)}”" if card.curves else f"R{_risk_label(card, k)[1:]}"
    return f"{label} by total points, after each question"


def stage_label(card: Card, stage: int) -> str:
    return f"{stage}*" if stage == card.default_stage else str(stage)


def notes(card: Card, stage: int) -> list[str]:
    """The paragraphs below the tables."""
    found = list(map(str, _words(card).get("notes", ())))
    if card.curves and (card.risk_groups or card.threshold is not None):
        found.append(f"Verdicts and groups go by the row “{isolated(main_curve(card))}”.")
    if card.risk_groups:
        ranges = zip(card.risk_groups.names, verdicts.group_ranges(card), strict=True)
        found.append(f"Risk groups: {'; '.join(f'{isolated(name)}, {risks}' for name, risks in ranges)}.")
    if stage and card.threshold is not None:
        found.append(verdicts.threshold_note(card, stage))
    if edits := card.pipeline.get("edits"):
        found.append(f"Edited by hand: {'; '.join(map(str, edits))}.")
    if stage > card.default_stage:
        found.append(f"Predictions stop after question {card.default_stage}: later ones gained too little.")
    for column in card.columns_by_stage[stage]:
        if markers := [*map(format_number, column.missing_values), *column.missing_text]:
            found.append(f"{isolated(column.title)}: {' and '.join(markers)} counts as missing.")
        codes = [(special.value, special.label) for special in column.special_values if special.value != special.label]
        if codes := codes + list(column.caption.values if column.kind == "number" else ()):
            named = "; ".join(f"{code} is {isolated(name)}" for code, name in codes)
            found.append(f"{isolated(column.title)}: {named}.")
    return found
