"""The additive guide, on all that such an outcome tells: the whole follow-up, or every grade."""

from collections.abc import Callable
from typing import Any, NamedTuple

import attrs
import numpy as np

from pslpipe import FloatArray, IntArray, SoftLabels, kernel
from pslpipe.counts import CodedRows
from pslpipe.pipeline import Settings, real_share
from pslpipe_plugins.guides.additive import Additive
from pslpipe_plugins.guides.backfitting import Refresh, Response

# More rows than these would not change the effects by enough to matter.
MOST_FITTED_ROWS = 65_536
# For some rows and their weights: which are events, and their offsets given their odds, as a `Response` takes them.
Likelihood = Callable[[Any, FloatArray], tuple[FloatArray, Refresh]]


class Guided(NamedTuple):
    """Each row's relative `odds` or hazard, and the guide's `columns` and their `directions`."""

    odds: FloatArray
    columns: IntArray
    directions: IntArray

    def labels(self, shares: FloatArray) -> SoftLabels:
        return attrs.evolve(soft_labels_of(shares), columns=self.columns, directions=self.directions)


def soft_labels_of(shares: FloatArray) -> SoftLabels:
    return SoftLabels(np.array([1 - shares, shares]).T)


def guides(settings: Settings, rows: CodedRows) -> bool:
    """Whether the search is to follow this guide, and not the labels or another one."""
    return isinstance(settings.guide_for(rows), Additive)


def blended(real: FloatArray, guide: FloatArray, weights: FloatArray, settings: Settings) -> FloatArray:
    """As the search's labels are."""
    share = real_share(soft_labels_of(real).shares, soft_labels_of(guide).shares, weights, settings.policy())
    return guide + share * (real - guide)


def fit_guide(rows: CodedRows, likelihood: Likelihood) -> Guided:
    n_rows = len(rows.labels)
    some: Any = slice(None)
    weights = np.ones(n_rows) if rows.weights is None else rows.weights
    if n_rows > MOST_FITTED_ROWS:
        some, weights = _sampled(rows.labels, weights)
    sample = CodedRows(rows.bins, np.ascontiguousarray(rows.codes[:, some]), rows.labels[some], weights)
    is_event, refresh = likelihood(some, weights)
    response = Response(sample.codes, is_event, weights, refresh(np.ones(len(weights))))
    (model,), design, columns, directions = Additive().fit(sample, [response], refresh=refresh)
    log_odds = np.zeros(n_rows)
    _add_effects(log_odds, rows.codes, design.columns, design.starts, model.effects)
    return Guided(np.exp(log_odds - log_odds.mean()), columns, directions)


def _sampled(labels: IntArray, weights: FloatArray) -> tuple[IntArray, FloatArray]:
    """As many rows of each class, where it has so many, with the weights that make up for the others."""
    sizes = np.bincount(labels)
    chances = np.minimum(MOST_FITTED_ROWS / 2 / np.maximum(sizes, 1), 1)
    # Not seed 0: a simulated table drawn with it would decide which of its own rows are taken.
    some = np.flatnonzero(
        np.random.default_rng(len(labels)).random(len(labels), np.float32) < chances.astype(np.float32)[labels]
    )
    return some, weights[some] * chances[sizes.argmin()] / chances[labels[some]]


@kernel
def _add_effects(
    log_odds: FloatArray, codes: IntArray, columns: IntArray, starts: IntArray, effects: FloatArray
) -> None:
    for j in range(len(columns)):
        column_codes, column_effects = codes[columns[j]], effects[starts[j] :]
        for row in range(len(log_odds)):
            log_odds[row] += column_effects[column_codes[row]]
