"""What a user should hear about a fit that went through."""

from typing import Any

import numpy as np

from pslpipe.binning.bins import Bins
from pslpipe.card.card import Card
from pslpipe.plugin.registry import registry
from pslpipe.table.left_out import left_out_notices

FLAT = 1e-6


def notices(card: Card, bins: Bins, y: Any) -> list[str]:
    found = [f"{notice} Overrule this with --include (include=)." for notice in left_out_notices(bins.left_out)]
    if (group := bins.evidence.group) is not None:
        worth = f" They say as much as {sum(card.effective_rows):,.0f} independent rows." if card.effective_rows else ""
        found.append(
            f"{group!r} repeats, so its rows are grouped, and stay together in validation.{worth} Overrule this with "
            "--set group=none (group=None)."
        )
    if card.default_stage and all(np.ptp(table.risks) < FLAT for table in card.stages[card.default_stage]):
        found.append("Every total has the same risk. Check the prefix: fixed points may go against the data.")
    if card.min_sensitivity and card.stages[card.default_stage][0].risks[0] > (card.threshold or 0):
        found.append("No total can be ruled out at that sensitivity: even the lowest holds too many of the events.")
    for triage in registry().family("triages").working():
        found += triage.suspicions(card) if hasattr(triage, "suspicions") else ()
    if card.multiclass:
        kinds = [kind for kind in registry().family("outcomes").working() if hasattr(kind, "suggestion")]
        found += filter(None, (kind.suggestion(y, card.outcome.classes) for kind in kinds))
    return [*bins.remarks, *found]
