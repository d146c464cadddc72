import re

import click
import numpy as np

from pslpipe import MISSING_SPELLINGS, Column, DataError, Stopping, card_text, cell_key, no_such

NOT_KNOWN = MISSING_SPELLINGS - {""} | {"unknown", "not known"}
MOST_LISTED = 12
# 1,500 and 1,125 may be thousands, so they are asked again.
DECIMAL_COMMA = re.compile(r"[-+]?(0,\d+|\d+,(\d{1,2}|\d{4,}))")


def interview(stopping: Stopping, level: float, stop_at_interval: bool) -> None:
    card, values = stopping.card, dict[str, float]()
    answers = np.empty((0, 1), np.uint8)

    def risk() -> str:
        lower, upper = map(card_text.percent, card.interval_of(answers, level)[0])
        probability = card.probabilities_of(answers)[0, card.outcome.event_position]
        return f"{card_text.percent(probability)} ({100 * level:g}% interval {lower} to {upper})"

    _say(f"{card_text.title(card)}. Before any question: {risk()}.")
    _say('Answer "unknown" if you do not know.\n')
    while not (verdict := stopping.verdicts(answers, level if stop_at_interval else None)[0]):
        rule = card.rules[len(answers)]
        column = card.column_named[rule.column]
        if column.name not in values:
            values[column.name] = _value_of(column)
        (answer,) = rule.condition.answers(np.array([values[column.name]]), column)
        answers = np.vstack([answers, [[answer]]])
        points = card_text.signed(rule.by_answer[0, answer])
        _say(
            f"  {rule}: {('no', 'yes', 'not known')[answer]}, {points}. Total {card.totals_of(answers)[0, 0]}, risk {risk()}."
        )
    why = "No further answer could change that" if stopping.verdicts(answers)[0] else "The interval is clear of it"
    side = "high risk, above" if verdict > 0 else "low risk, below"
    _say(
        f"\nDecision after {len(values)} question(s): {side} the threshold of {card_text.percent(stopping.threshold)}. {why}."
    )


def _say(text: str) -> None:
    click.echo("\n".join(map(card_text.printable, text.split("\n"))))


def _value_of(column: Column) -> float:
    choices = f" ({', '.join(column.categories)})" if 0 < len(column.categories) <= MOST_LISTED else ""
    while True:
        text = cell_key(click.prompt(card_text.printable(f"{column.name}{choices}"), type=str))
        if text in column.spellings:
            return column.spellings[text]
        if text in NOT_KNOWN:
            return np.nan
        if column.kind != "number":
            _say(no_such("answer", text, [*column.categories, "unknown"]))
            continue
        try:
            if text in column.missing_text or text.strip("+-.,")[:1].isdigit():
                return float(
                    column.read(np.array([text.replace(",", ".") if DECIMAL_COMMA.fullmatch(text) else text], object))[
                        0
                    ]
                )
        except DataError:
            pass
        _say('Type a plain number, such as 1500 or 1.5, or "unknown".')
