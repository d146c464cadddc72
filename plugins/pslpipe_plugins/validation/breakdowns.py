"""Figures at each total, and in each subgroup."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pslpipe import Card, FloatArray, SettingError
from pslpipe.table import Column, Table, infer_column
from pslpipe_plugins.layout.words import exact_percent
from pslpipe_plugins.validation.figures import class_sizes, with_intervals, with_spread
from pslpipe_plugins.validation.predictions import Predictions
from pslpipe_plugins.validation.results import Section
from pslpipe_plugins.validation.sample import Sample

MOST_SUBGROUPS = 30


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
    chosen = "each total's own risk" if card.threshold is None else exact_percent(card.threshold)
    return Section(
        f"Acting at a total or {'above' if card.step > 0 else 'below'}, {rows}. The threshold for the net benefit is {chosen}",
        frame,
    )


def subgroups_of(sample: Sample, by: str, known: Sequence[Column]) -> "pd.Series[Any]":
    """Each row's subgroup: its category, or for a measurement its quartile."""
    table = Table(sample.X)
    name, cells = table.names[table.find(by)], table.cells(table.find(by))
    column = (
        next((source for source in known if source.name == name), None) or infer_column(name, cells, table.row_name)[0]
    )
    values = column.read(cells, table.row_name)
    labels = pd.Series(values)
    if column.kind != "number":
        labels = labels.map(dict(enumerate(column.categories)))
    else:
        labels = pd.qcut(labels, 4, duplicates="drop") if labels.nunique() > 10 else labels
    if labels.nunique() > MOST_SUBGROUPS:
        raise SettingError(f"{by!r} has {labels.nunique():,} categories, and --by takes at most {MOST_SUBGROUPS}.")
    return labels.rename(by)


def by_subgroup(
    card: Card, sample: Sample, risks: FloatArray, labels: "pd.Series[Any]", names: Sequence[str]
) -> pd.DataFrame:
    parts = {}
    for label, rows in labels.groupby(labels, dropna=False, observed=True).indices.items():
        part = sample.take(rows)
        # The prior is that of all rows, so a subgroup keeps the whole sample's label frequency.
        predictions = Predictions.of(risks[rows], card, part, whole=sample)
        values, variances = with_spread(predictions, names)
        name = "missing" if pd.isna(label) else str(label).removesuffix(".0")
        parts[name] = with_intervals(
            values[None], variances[None], pd.Index([name], name=labels.name), names, class_sizes(card, part)
        )
        sizes = part.class_sizes(card)
        if not card.multiclass:
            parts[name].insert(0, "events", sizes[1])
        parts[name].insert(0, "rows", sizes.sum())
    return pd.concat(parts.values())
