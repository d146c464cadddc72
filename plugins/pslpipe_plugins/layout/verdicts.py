"""What a threshold and risk groups let a card say, in the same words on paper, in `ask` and in the calculator."""

from itertools import pairwise

import numpy as np

from pslpipe import Card
from pslpipe.card import Stopping
from pslpipe_plugins.layout.words import exact_percent, shown


def _actions(card: Card) -> tuple[str, str] | None:
    """What is done below and above the threshold, if the card's plugin has words for it."""
    words = card.extensions.get("verdicts")
    return (str(words[0]), str(words[1])) if words else None


def sides(card: Card) -> tuple[str, str]:
    """The short words for a risk below and above the threshold. Risk groups have a use of their own for "low"."""
    if actions := _actions(card):
        return actions
    if card.risk_groups and card.threshold is not None:
        return f"below {exact_percent(card.threshold)}", f"above {exact_percent(card.threshold)}"
    return "low", "high"


def decisions(card: Card) -> tuple[str, str]:
    """The words for the decisions below and above the threshold, such as "low risk" and "high risk"."""
    if actions := _actions(card):
        return actions
    below, above = (f"risk {side}" if card.risk_groups else f"{side} risk" for side in sides(card))
    return below, above


def foregone(stopping: Stopping) -> str | None:
    """The sentence for a card on which every total gets the same decision."""
    if stopping.low[0] is None and stopping.high[0] is None:
        return None
    side = "below" if stopping.high[0] is None else "above"
    return f"Every total is {side} a risk of {exact_percent(stopping.threshold)}."


def stops(card: Card, stage: int) -> list[str]:
    """After each question, the totals that settle the decision."""
    if card.threshold is None or foregone(stopping := Stopping(card, last=stage)):
        return []
    below, above = sides(card)
    cells = []
    for low, high in zip(stopping.low[1:], stopping.high[1:], strict=True):
        ends = [(low, below), (high, above)] if card.step > 0 else [(high, above), (low, below)]
        ways = zip(ends, ("less", "more"), strict=True)
        cells.append(
            "; ".join(f"{shown(card, total)} or {way}: {side}" for (total, side), way in ways if total is not None)
        )
    return cells


def threshold_note(card: Card, stage: int) -> str:
    stopping = Stopping(card, last=stage)
    level = exact_percent(stopping.threshold)
    meaning = f"Act above {level}. " if card.risk_groups else f"Above {level} is high risk, and below it low risk. "
    if actions := _actions(card):
        meaning = f"At a risk above {level}, {actions[1]}; otherwise {actions[0]}. "
    if card.min_sensitivity:
        meaning += f"That limit finds at least {exact_percent(card.min_sensitivity)} of the training events. "
    return foregone(stopping) or (
        f"{meaning}A stop holds whatever the remaining answers are. "
        "If an answer is not known, try its fewest and its most points, and act only if both give the same verdict."
    )


def group_ranges(card: Card) -> list[str]:
    """The risks in each group, as in "5% to 20%"."""
    limits = list(map(exact_percent, card.risk_groups.limits if card.risk_groups else ()))
    between = [f"{lower} to {upper}" for lower, upper in pairwise(limits)]
    return [f"up to {limits[0]}", *between, f"over {limits[-1]}"] if limits else []


def group_span(card: Card, stage: int, least: int, most: int) -> str:
    """The group of a case whose total lies from `least` to `most`, or the groups between which that leaves it open."""
    assert card.risk_groups
    names = card.risk_groups.names_of(card.stages[stage][0].risk_at(np.array([least, most])))
    return " to ".join(dict.fromkeys(names))
