"""Figures at each total."""

import numpy as np
import pandas as pd

from pslpipe import Card
from pslpipe_plugins.layout.words import exact_percent
from pslpipe_plugins.validation.predictions import Predictions
from pslpipe_plugins.validation.results import Section
from pslpipe_plugins.validation.sample import Sample

MOST_TOTALS = 60


def at_each_total(card: Card, sample: Sample, rows: str) -> Section:
    """What it means to act at a total of the default stage or above. `rows` says which the sample's are."""
    (table,), sample = card.stages[card.default_stage], sample.for_judging(card)
    totals, position = np.unique(card.totals_of(card.answers(sample.X))[0], return_inverse=True)
    counts, _ = Predictions.of(position[:, None].astype(float), card, sample).tables()
    found, alarms = (by_total[0, ::-1].cumsum()[::-1] for by_total in (counts.events, counts.non_events))
    risk, n = table.risk_at(totals), found[0] + alarms[0]
    threshold = risk if card.threshold is None else np.float64(card.threshold)
    with np.errstate(divide="ignore", invalid="ignore"):
        rates = {
            "risk": risk,
            "observed": counts.events[0] / counts.rows[0],
            "sensitivity": found / found[0],
            "specificity": 1 - alarms / alarms[0],
            "ppv": found / (found + alarms),
            "npv": (alarms[0] - alarms) / (n - found - alarms),
        }
        benefit = (found - alarms * threshold / (1 - threshold)) / n
    rates = {name: values.clip(0, 1) for name, values in rates.items()}  # a PU correction can overshoot
    frame = pd.DataFrame(
        {"rows": counts.rows[0], **rates, "net benefit": benefit}, pd.Index(card.shown_totals(totals), name="total")
    )
    frame = frame.drop(columns=["rows", "observed"]).iloc[:: len(frame) // 20] if len(frame) > MOST_TOTALS else frame
    chosen = "each total's own risk" if card.threshold is None else exact_percent(card.threshold)
    return Section(
        f"Acting at a total or {'above' if card.step > 0 else 'below'}, {rows}. The threshold for the net benefit is {chosen}",
        frame,
    )
