"""Figures for each subgroup or period: performance, drift, and who falls on which side of the threshold."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pslpipe import Card, IntArray, SettingError
from pslpipe.table import Column, Table, as_text, infer_column
from pslpipe_plugins.validation.dates import dates_in
from pslpipe_plugins.validation.decisions import HeldOut
from pslpipe_plugins.validation.figures import class_sizes, with_intervals, with_spread
from pslpipe_plugins.validation.predictions import Predictions
from pslpipe_plugins.validation.results import Section
from pslpipe_plugins.validation.sample import Sample
from pslpipe_plugins.validation.stability import stability_index

MOST_SUBGROUPS, MOST_PERIODS, MOST_VALUES = 30, 120, 10
PERIOD = re.compile(r"(?i)(.*[\W_])?(month|quarter|week|year|period|vintage|cohort)")


def subgroups_of(sample: Sample, by: str, known: Sequence[Column]) -> pd.Series[Any]:
    """Each row's subgroup: its category or period, for a date its month, or for a measurement its quartile."""
    table = Table(sample.X)
    name, cells = table.names[table.find(by)], table.cells(table.find(by))
    if (dates := dates_in(table, name)) is not None:
        periods: Any = (dates.dt.to_period(length) for length in "MQY")
        return pd.Series(next((found for found in periods if found.nunique() <= MOST_PERIODS), dates.dt.year), name=by)
    column = (
        next((source for source in known if source.name == name), None) or infer_column(name, cells, table.row_name)[0]
    )
    labels, is_period = pd.Series(column.read(cells, table.row_name)), bool(PERIOD.fullmatch(name))
    if column.kind != "number":
        labels = labels.map(dict(enumerate(column.shown_categories)))
    elif labels.nunique() > (MOST_PERIODS if is_period else MOST_VALUES):
        labels = pd.qcut(labels, 4, duplicates="drop")
    if labels.nunique() > (most := MOST_PERIODS if is_period else MOST_SUBGROUPS):
        raise SettingError(f"{by!r} has {labels.nunique():,} categories, and --by takes at most {most}.")
    return labels.rename(by)


def _parts(labels: pd.Series[Any]) -> Iterator[tuple[str, IntArray]]:
    codes, names = pd.factorize(labels, sort=True)
    for code in [*range(len(names)), *([-1] if codes.min() < 0 else [])]:
        yield "missing" if code < 0 else as_text(names[code]), np.flatnonzero(codes == code)


def subgroup_sections(
    card: Card, sample: Sample, held_out: HeldOut, labels: pd.Series[Any], names: Sequence[str] | None, rows: str
) -> dict[str, Section]:
    """`names` are the figures that are wanted, or None if the rows have no outcomes."""
    sections = {}
    if names is not None:
        sections["subgroups"] = Section(
            f"The whole card by {labels.name}, {rows}", _performance(card, sample, held_out, labels, names)
        )
    if card.threshold is not None:
        title = f"The threshold's effect by {labels.name}, {rows}. "
        title += "Ratios compare with the subgroup that has the largest share below the threshold"
        sections["parity"] = Section(title, _parity(card, sample, held_out, labels, names is not None))
    return sections


def _performance(
    card: Card, sample: Sample, held_out: HeldOut, labels: pd.Series[Any], names: Sequence[str]
) -> pd.DataFrame:
    parts = []
    for name, rows in _parts(labels):
        part = sample.take(rows)
        # The prior is that of all rows, so a subgroup keeps the whole sample's label frequency.
        predictions = Predictions.of(held_out.risks[0, rows], card, part, whole=sample)
        values, variances = with_spread(predictions, names)
        index, sizes = pd.Index([name], name=labels.name), part.class_sizes(card)
        counts = {"rows": sizes.sum()}
        if not card.multiclass:
            tables, risk = predictions.tables()
            counts |= {
                "events": sizes[1],
                "predicted": np.average(risk, weights=tables.rows),
                "observed": tables.events.sum() / tables.weight[0],
            }
        figures = with_intervals(values[None], variances[None], index, names, class_sizes(card, part))
        parts.append(pd.DataFrame(counts, index).join(figures))
    return pd.concat(parts)


def _parity(card: Card, sample: Sample, held_out: HeldOut, labels: pd.Series[Any], has_outcomes: bool) -> pd.DataFrame:
    acts, below = held_out.acts.mean(axis=0), card.extensions.get("validation", {}).get("below", "below")
    rates = {below: (1 - acts, sample.row_weights())}
    if has_outcomes:
        judged = sample.for_judging(card)
        events = judged.row_weights() * judged.labels(card)
        rates |= {"false alarms": (acts, judged.row_weights() - events), "misses": (1 - acts, events)}
    found = {}
    for name, rows in _parts(labels):
        shares = {
            rate: among[rows] @ hits[rows] / among[rows].sum() if among[rows].any() else np.nan
            for rate, (hits, among) in rates.items()
        }
        found[name] = {"rows": sample.row_weights()[rows].sum(), **shares}
    frame = pd.DataFrame.from_dict(found, "index").rename_axis(str(labels.name))
    for rate in rates:
        frame[f"{rate} ratio"] = frame[rate] / (frame[rate].iloc[frame[below].argmax()] or np.nan)
    return frame


def drift_section(card: Card, sample: Sample, held_out: HeldOut, labels: pd.Series[Any]) -> Section:
    found: dict[str, dict[str, Any]] = {}
    for name, rows in _parts(labels):
        part = sample.take(rows)
        index = stability_index(card, part)
        found[name] = {"rows": part.row_weights().sum()}
        found[name] |= (
            {} if card.multiclass else {"predicted": np.average(held_out.risks[0, rows, 0], weights=part.row_weights())}
        )
        found[name] |= {f"PSI {of}": value for of, value in index["psi"].items()}
        found[name]["shifted"] = "; ".join(map(str, index.index[index["shift"] != "none"])) or "nothing"
    title = f"Population stability index by {labels.name}, and what has shifted by 0.1 or more, and beyond chance"
    return Section(title, pd.DataFrame.from_dict(found, "index").rename_axis(str(labels.name)))
