"""What a user should hear about a fit that went through."""

from typing import Any

import numpy as np

from pslpipe.binning.bins import Bins
from pslpipe.card.card import Card
from pslpipe.plugin.registry import registry
from pslpipe.table.left_out import left_out_notices

# The mean of sensitivity and specificity, above which one rule is more likely a leak than a finding.
TOO_GOOD = 0.98
RARE_CLASS = 0.01
FLAT = 1e-6


def notices(card: Card, bins: Bins, y: Any) -> list[str]:
    found = [f"{notice} Overrule this with --include (include=)." for notice in left_out_notices(bins.left_out)]
    if (group := bins.evidence.group) is not None:
        worth = f" They say as much as {sum(card.effective_rows):,.0f} independent rows." if card.effective_rows else ""
        found.append(
            f"{group!r} repeats, so its rows are grouped, and stay together in validation.{worth} Overrule this with "
            "--set group=none (group=None)."
        )
    if card.default_stage and all(
        _balanced_accuracy(table.events, table.non_events) > TOO_GOOD for table in card.stages[1]
    ):
        found.append(
            f"{card.questions[0].column!r} alone predicts the outcome almost perfectly. If it is not known at the time of "
            "prediction, leave it out with --ignore (ignore=)."
        )
    if card.default_stage and all(np.ptp(table.risks) < FLAT for table in card.stages[card.default_stage]):
        found.append("Every total has the same risk. Check the prefix: fixed points may go against the data.")
    if card.min_sensitivity and card.stages[card.default_stage][0].risks[0] > (card.threshold or 0):
        found.append("No total can be ruled out at that sensitivity: even the lowest holds too many of the events.")
    sizes = [table.events[0] for table in card.stages[0]]
    if card.multiclass and min(sizes) < RARE_CLASS * sum(sizes):
        found.append(
            f"The class {card.outcome.classes[sizes.index(min(sizes))]!r} has only {min(sizes):,.0f} row(s). If it is a "
            "slip or a code for a gap, correct those rows."
        )
    if card.multiclass:
        kinds = [kind for kind in registry().family("outcomes").working() if hasattr(kind, "suggestion")]
        found += filter(None, (kind.suggestion(y, card.outcome.classes) for kind in kinds))
    return [*bins.remarks, *found]


def _balanced_accuracy(events: tuple[float, ...], non_events: tuple[float, ...]) -> float:
    return sum(max(e / sum(events), n / sum(non_events)) for e, n in zip(events, non_events, strict=True)) / 2
