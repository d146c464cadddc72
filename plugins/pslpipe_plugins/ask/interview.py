import click
import numpy as np

from pslpipe import (
    MISSING_SPELLINGS,
    UNKNOWN,
    Column,
    DataError,
    Stopping,
    card_text,
    cell_key,
    no_such,
    with_decimal_point,
)

NOT_KNOWN = MISSING_SPELLINGS - {""} | {"unknown", "not known"}
MOST_LISTED = 12


def interview(stopping: Stopping, level: float, stop_at_interval: bool) -> None:
    card, stage, read = stopping.card, 0, set[str]()
    answers = np.full((stopping.last, 1), UNKNOWN, np.uint8)

    def risk() -> str:
        lower, upper = map(card_text.percent, card.interval_of(answers[:stage], level)[0])
        probability = card.probabilities_of(answers[:stage])[0, card.outcome.event_position]
        return f"{card_text.percent(probability)} ({100 * level:g}% interval {lower} to {upper})"

    def answered(i: int) -> str:
        rule, answer = card.rules[i], answers[i, 0]
        return f"{rule}: {('no', 'yes', 'not known')[answer]}, {card_text.signed(rule.by_answer[0, answer])}"

    _say(f"{card_text.title(card)}. Before any question: {risk()}.")
    _say('Answer "unknown" if you do not know.\n')
    while not (verdict := stopping.verdicts(answers, stage, level if stop_at_interval else None)[0]):
        column = card.column_named[card.rules[stage].column]
        if column.name not in read:
            read.add(column.name)
            value = np.array([_value_of(column)])
            for own, rule in zip(answers, card.rules, strict=False):
                if rule.column == column.name:
                    own[:] = rule.condition.answers(value, column)
        stage += 1
        _say(f"  {answered(stage - 1)}. Total {card.totals_of(answers[:stage])[0, 0]}, risk {risk()}.")
    why = "The interval lies"
    if stopping.verdicts(answers, stage)[0]:
        why = "Whatever the other answers, the risk would end"
        for i in stopping.outlooks[stage].known:
            _say(f"  Known already, for rule {i + 1}: {answered(i)}.")
    decision, side = ("high", "above") if verdict > 0 else ("low", "below")
    threshold = card_text.percent(stopping.threshold)
    _say(f"\nDecision after {len(read)} question(s): {decision} risk. {why} {side} the threshold of {threshold}.")


def _say(text: str) -> None:
    click.echo("\n".join(map(card_text.printable, text.split("\n"))))


def _value_of(column: Column) -> float:
    choices = f" ({', '.join(column.categories)})" if 0 < len(column.categories) <= MOST_LISTED else ""
    while True:
        typed = click.prompt(card_text.printable(f"{column.name}{choices}"), type=str)
        if not np.isnan(position := column.position_of(typed)):
            return position
        text = cell_key(typed)
        if text in NOT_KNOWN:
            return np.nan
        if column.kind != "number":
            _say(no_such("answer", text, [*column.categories, "unknown"]))
            continue
        try:
            if text in column.missing_text or text.strip("+-.,")[:1].isdigit():
                return float(column.read(np.array([with_decimal_point(text)], object))[0])
        except DataError:
            pass
        _say('Type a plain number, such as 1500 or 1.5, or "unknown".')
