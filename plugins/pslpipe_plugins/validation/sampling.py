"""Whether a table was down-sampled as a card's training table was. Only its user knows, so a doubt is put to them."""

import numpy as np
from scipy.special import logit

from pslpipe import Card, IntArray, SettingError

# In log odds, between two shares of events.
CLEARLY_APART = 0.5


def event_rate_of(card: Card) -> float | None:
    rate: float | None = card.pipeline.get("settings", {}).get("event_rate")
    return rate


def require_rate(card: Card, labels: IntArray, assumes_sampled: bool) -> None:
    """Refuse unweighted rows without a given true rate, if their share of events is unlike what would be assumed of them."""
    rate, rows = event_rate_of(card), card.effective_rows
    if rate is None or rows is None or card.pipeline.get("weights"):
        return
    share, sampled = float(np.mean(labels)), rows[1] / sum(rows)
    from_sampled, from_true = abs(logit(share) - logit(sampled)), abs(logit(share) - logit(rate))
    assumed, other = (from_sampled, from_true) if assumes_sampled else (from_true, from_sampled)
    if assumed > CLEARLY_APART and (assumes_sampled or other < assumed):
        raise SettingError(
            f"This card was learned from a table with {sampled:.1%} events, and corrected to a true rate of {rate:.1%}. "
            f"This table has {share:.1%}. Give its true rate with --event-rate (event_rate=): that is {share:.4g} if it "
            "was not down-sampled."
        )
