"""The additive guide, on all that such an outcome tells: the whole follow-up, or every grade."""

from typing import Any, NamedTuple

import attrs
import numpy as np

from pslpipe import FloatArray, IntArray, SoftLabels, kernel
from pslpipe.counts import CodedRows
from pslpipe.pipeline import Settings, blend
from pslpipe_plugins.guides.additive import Additive
from pslpipe_plugins.guides.backfitting import Refresh, Response

# More rows than these would not change the effects by enough to matter.
MOST_FITTED_ROWS = 50_000


class Effects(NamedTuple):
    """Those of the `fitted` columns' bins end to end, the `columns` worth asking for, and each column's direction."""

    fitted: IntArray
    starts: IntArray
    effects: FloatArray
    columns: IntArray
    directions: IntArray

    def odds(self, codes: IntArray) -> FloatArray:
        """Each row's relative odds or hazard."""
        log_odds = np.zeros(codes.shape[1])
        _add_effects(log_odds, np.ascontiguousarray(codes), self.fitted, self.starts, self.effects)
        return np.exp(log_odds, out=log_odds)


def soft_labels_of(
    shares: FloatArray, columns: IntArray | None = None, directions: IntArray | None = None
) -> SoftLabels:
    return SoftLabels(np.array([1 - shares, shares]).T, columns, directions)


def guides(settings: Settings, rows: CodedRows) -> bool:
    """Whether the search is to follow this guide, and not the labels or another one."""
    return isinstance(settings.guide_for(rows), Additive)


def blended(real: FloatArray, guide: FloatArray, weights: FloatArray, settings: Settings) -> FloatArray:
    """Each row's share in the event, mixed from the real one and the guide's as the search's labels are."""
    return blend(soft_labels_of(real).shares, soft_labels_of(guide).shares, weights, settings.policy())[0][:, 1]


def fit_effects(rows: CodedRows, is_event: FloatArray, offsets: Refresh, least_gain: float = 0.0) -> Effects:
    """`offsets` gives those of a `Response`, from the rows' odds."""
    response = Response(rows.codes, is_event, np.asarray(rows.weights), offsets(np.ones(len(is_event))))
    (model,), design, columns, directions = Additive().fit(rows, [response], refresh=offsets, least_evidence=least_gain)
    return Effects(design.columns, design.starts, model.effects, columns, directions)


def sampled(rows: CodedRows) -> tuple[Any, CodedRows]:
    """The rows to fit, and their positions.

    A large table gives an equal sample of each class, weighted back to the whole.
    """
    labels, weights = rows.labels, rows.row_weights()
    if len(labels) <= MOST_FITTED_ROWS:
        return slice(None), attrs.evolve(rows, weights=weights)
    sizes = np.bincount(labels)
    chances = np.minimum(MOST_FITTED_ROWS / 2 / np.maximum(sizes, 1), 1)
    # Not seed 0: a simulated table drawn with it would decide which of its own rows are taken.
    some = np.flatnonzero(
        np.random.default_rng(len(labels)).random(len(labels), np.float32) < chances.astype(np.float32)[labels]
    )
    weights = weights[some] * chances[sizes.argmin()] / chances[labels[some]]
    return some, CodedRows(rows.bins, rows.codes.take(some, axis=1), labels[some], weights)


@kernel
def _add_effects(
    log_odds: FloatArray, codes: IntArray, columns: IntArray, starts: IntArray, effects: FloatArray
) -> None:
    for j in range(len(columns)):
        column_codes, column_effects = codes[columns[j]], effects[starts[j] :]
        for row in range(len(log_odds)):
            log_odds[row] += column_effects[column_codes[row]]
