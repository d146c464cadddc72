import click
import numpy as np

from pslpipe import Card, IntArray
from pslpipe.card import Stopping
from pslpipe.errors import no_such
from pslpipe.table import MISSING_SPELLINGS, Column, cell_key, with_decimal_point
from pslpipe_plugins.layout import card_text, verdicts
from pslpipe_plugins.layout.usual import is_ambiguous, is_plausible, usual_range
from pslpipe_plugins.layout.words import aligned, exact_percent, isolated, percent, printable, shown, signed

NOT_KNOWN = MISSING_SPELLINGS - {""} | {"unknown", "not known"}
MOST_LISTED = 12


def interview(card: Card, stage: int, level: float, stop_at_interval: bool) -> None:
    stopping = Stopping(card, last=stage) if stop_at_interval or card.threshold is not None else None
    values: dict[str, float] = {}
    answers = np.empty((0, 1), int)

    def risk() -> str:
        lower, upper = map(percent, card.interval_of(answers, level)[0])
        return f"{percent(card.risks_of(answers)[0, 0])} ({100 * level:g}% interval {lower} to {upper})"

    def verdict() -> int:
        return int(stopping.verdicts(answers, level if stop_at_interval else None)[0]) if stopping else 0

    _say(
        f"{card_text.title(card)}{f' ({card_text.main_curve(card)})' if card.curves else ''}. Before any question: {risk()}."
    )
    _say('Answer "unknown" if you do not know.\n')
    while len(answers) < stage and not verdict():
        question = card.questions[len(answers)]
        for column in question.sources:
            values |= {} if column.name in values else _values_of(column)
        answer = question.answer_in(values)
        answers = np.vstack([answers, [answer]])
        band, points = [*question.bands, "not known"][answer], signed(question.points_by_answer[0, answer] * card.step)
        total = shown(card, card.totals_of(answers)[0, 0])
        _say(f"  {isolated(question.title)} is {isolated(str(band))}: {points}. Total {total}, risk {risk()}.")

    n_asked = len({question.column for question in card.questions[: len(answers)]})
    _say(f"\n{_conclusion(card, stopping, answers, verdict(), n_asked)}" if stopping else f"\nThe risk is {risk()}.")
    if card.curves:
        _say(
            aligned(
                [
                    [curve.name, percent(value)]
                    for curve, value in zip(card.curves, card.curves_of(answers)[0], strict=True)
                ]
            )
        )
    if card.risk_groups and len(answers) == stage:
        (least,), (most,) = card.possible_totals(answers)
        _say(f"Risk group: {verdicts.group_span(card, stage, least, most)}.")


def _conclusion(card: Card, stopping: Stopping, answers: IntArray, verdict: int, n_asked: int) -> str:
    threshold = exact_percent(stopping.threshold)
    if not verdict:
        titles = {question.column: question.title for question in card.questions}
        missing = "; ".join(titles[name] for name, is_open in stopping.depends_on(answers).items() if is_open[0])
        return f"No verdict: the risk could be on either side of {threshold}, depending on {missing}."
    why = "Whatever the other answers, the risk would end" if stopping.verdicts(answers)[0] else "The interval lies"
    decision, side = verdicts.decisions(card)[verdict > 0], "above" if verdict > 0 else "below"
    return f"Decision after {n_asked} question(s): {decision}. {why} {side} the threshold of {threshold}."


def _say(text: str) -> None:
    click.echo("\n".join(map(printable, text.split("\n"))))


def _values_of(column: Column) -> dict[str, float]:
    """Ask for one column, and return its value under the name of each column that is read for it."""
    names = [cell_key(special.label) for special in column.special_values]
    hint = ", ".join(column.shown_categories) if 0 < len(column.categories) <= MOST_LISTED else usual_range(column)
    hint = "; ".join([hint, *(special.label for special in column.special_values)])
    while True:
        typed = click.prompt(printable(f"{column.title} ({hint})" if hint else column.title), type=str)
        special = (
            names.index(cell_key(typed)) + 1 if cell_key(typed) in names else column.special_column.value_of(typed)
        )
        if (value := np.nan if special else _ordinary_value(typed, column)) is not None:
            return {column.name: value, column.special_column.name: special}


def _ordinary_value(typed: str, column: Column) -> float | None:
    """The value that was typed, or None after telling the user what is wrong with it."""
    if not np.isnan(position := column.position_of(typed)):
        return position
    text = cell_key(typed)
    if text in NOT_KNOWN:
        return np.nan
    if column.kind != "number":
        _say(no_such("answer", text, [*column.shown_categories, "unknown"]))
        return None
    number = None if is_ambiguous(text, column) else column.value_of(with_decimal_point(text))
    if number is None:
        _say('Type a plain number, such as 1500 or 1.5, or "unknown".')
    return (
        number
        if number is None or np.isnan(number) or is_plausible(number, column) or _is_confirmed(text, column)
        else None
    )


def _is_confirmed(text: str, column: Column) -> bool:
    return click.confirm(printable(f"{text} is far outside the usual range of {usual_range(column)}. Is it right?"))
