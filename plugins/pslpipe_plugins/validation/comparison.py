"""Two cards on the same rows: their paired differences, and who moves between risk groups."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pslpipe import Card, DataError, FloatArray, IntArray
from pslpipe.card import as_risk_groups
from pslpipe_plugins.layout.words import exact_percent
from pslpipe_plugins.validation.decisions import HeldOut, benefits, mean_with_interval
from pslpipe_plugins.validation.kinds import kind_of
from pslpipe_plugins.validation.predictions import label_frequency
from pslpipe_plugins.validation.results import Section
from pslpipe_plugins.validation.sample import Sample


def risks_of_other(other: Card, card: Card, sample: Sample) -> FloatArray:
    for one in (card, other):
        one.require_two_classes("A comparison")
    is_alike = bool(kind_of(card)) == bool(kind_of(other))
    if not is_alike or not np.array_equal(sample.labels(other), sample.labels(card)):
        raise DataError("The two cards give the risks of different events, so they cannot be compared.")
    return other.risks_of(other.answers(sample.X))[:, 0]


def comparison_sections(card: Card, other: Card, sample: Sample, held_out: HeldOut, rows: str) -> dict[str, Section]:
    """`held_out` are this card's risks, in one or more rounds of folds. The other card is taken as it is."""
    theirs, is_flattered, sample = (
        risks_of_other(other, card, sample),
        is_trained_on(other, sample),
        sample.for_judging(card),
    )
    events, weights = sample.labels(card) / label_frequency(card, sample), sample.row_weights()
    rate = float(np.average(events, weights=weights))
    threshold = next(value for value in (card.threshold, other.threshold, rate) if value is not None)
    parts: dict[str, Callable[[FloatArray, IntArray], FloatArray]] = {
        "auc": lambda risks, folds: _auc_parts_by_fold(risks, events, weights, folds),
        "brier": lambda risks, _: events * (1 - 2 * risks) + risks**2,
        "net_benefit": lambda risks, _: benefits(risks > threshold, events, threshold),
    }
    figures: dict[str, Any] = {}
    for name, by_row in parts.items():
        own = np.mean([by_row(*rounds) for rounds in zip(held_out.risks[..., 0], held_out.fold, strict=True)], axis=0)
        others = np.mean([by_row(theirs, folds) for folds in held_out.fold], axis=0)
        figures |= {name: np.average(own, weights=weights), f"{name}_of_other": np.average(others, weights=weights)}
        names = (f"{name}_difference{end}" for end in ("", "_lower", "_upper"))
        figures |= dict(zip(names, mean_with_interval(own - others, sample), strict=True))
    frame = pd.DataFrame([figures | {"threshold": threshold}], pd.Index(["this card"], name="of"))
    is_own = " The other card's risks were fitted to these rows, which flatters it." if is_flattered else ""
    return {
        "comparison": Section(
            f"This card, {rows}, against the other, with paired 95% intervals.{is_own}", frame, turned=True
        ),
        "reclassification": _moves(card, other, held_out.risks[:, :, 0], theirs, events, weights),
    }


def auc_parts(risks: FloatArray, events: FloatArray, weights: FloatArray) -> FloatArray:
    """A number for each row. Their mean is the AUC, and the variance of that mean is DeLong's."""
    position = np.unique(risks, return_inverse=True)[1]
    rate = np.average(events, weights=weights)
    of_events, of_others = (np.bincount(position, weights * part) / (weights @ part) for part in (events, 1 - events))
    outranks, is_outranked = (of_others.cumsum() - of_others / 2), 1 - (of_events.cumsum() - of_events / 2)
    auc = of_events @ outranks
    return np.asarray(
        auc + events * (outranks[position] - auc) / rate + (1 - events) * (is_outranked[position] - auc) / (1 - rate)
    )


def _auc_parts_by_fold(risks: FloatArray, events: FloatArray, weights: FloatArray, folds: IntArray) -> FloatArray:
    """`auc_parts` within each fold, as for the headline. Pooling the folds would understate the AUC."""
    parts = np.empty(len(risks))
    for fold in np.unique(folds):
        rows = folds == fold
        parts[rows] = auc_parts(risks[rows], events[rows], weights[rows])
    return parts


def is_trained_on(card: Card, sample: Sample) -> bool:
    """Whether these rows fall on the card's last totals exactly as its own did."""
    table, totals = card.stages[-1][-1], card.totals_of(card.answers(sample.X, -1))[-1]
    own = np.add(table.events, table.non_events)
    these = np.bincount(np.searchsorted(table.totals, totals), sample.row_weights(), len(own))
    return bool(np.count_nonzero(own) > 1 and np.allclose(these / these.sum(), own / own.sum()))


def _moves(
    card: Card, other: Card, own: FloatArray, theirs: FloatArray, events: FloatArray, weights: FloatArray
) -> Section:
    """The reclassification table, by either card's groups or threshold, or else at half and twice the mean odds.

    `own` is by round.
    """
    odds = float(weights @ events / (weights @ (1 - events)))
    usual = [float(f"{odds * factor / (1 + odds * factor):.2g}") for factor in (0.5, 2)]
    limits = card.threshold or other.threshold or sorted({min(limit, 0.999) for limit in usual})
    groups = card.risk_groups or other.risk_groups or as_risk_groups(limits)
    assert groups
    size = len(groups.names)
    cell = groups.positions(theirs) * size + groups.positions(own[0])
    counts = {
        name: np.bincount(cell, part, size**2) for name, part in (("rows", weights), ("events", weights * events))
    }
    moves = [f"{before} → {after}" for before in groups.names for after in groups.names]
    frame = pd.DataFrame(counts, pd.Index(moves, name="other card → this card")).query("rows > 0")
    title = f"Who moves between the risk groups, whose limits are {', '.join(map(exact_percent, groups.limits))}"
    title += ", in the first round of folds" * (len(own) > 1)
    return Section(title, frame.assign(observed=(frame.events / frame.rows).clip(0, 1)))
