"""The guide for times: Cox's model with additive effects, which may change from one period to the next."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from pslpipe import FloatArray, IntArray
from pslpipe.counts import CodedRows
from pslpipe_plugins.outcomes.guiding import Effects, fit_effects, sampled
from pslpipe_plugins.outcomes.hazards import Grid, incidence
from pslpipe_plugins.outcomes.times import CENSORED, COMPETING, EVENT

MOST_PERIODS, EVENTS_IN_A_PERIOD = 5, 100
# The nats that a period's own effects must gain before the hazards are held not to be proportional.
LEAST_CHANGE = 6.0


class HazardModel(NamedTuple):
    """`effects[end][period]` are those that add up in a period, for the event and for competing events.

    `period` gives that of each step, and `baselines` are at `[end, step]`.
    """

    grid: Grid
    period: IntArray
    effects: Sequence[Sequence[Sequence[Effects]]]
    baselines: FloatArray

    @classmethod
    def fit(cls, rows: CodedRows, grid: Grid, horizon: float) -> Self:
        some, sample = sampled(rows)
        part, weights = grid.take(some), np.asarray(sample.weights)
        period = _periods(part, weights, horizon)
        effects = [_effects(sample, part, end, period) for end in (EVENT, COMPETING)]
        model = cls(grid, period, effects, np.empty(0))
        relative = model.relative(sample.codes)
        by_period = np.array([part.baselines(weights, relative[:, p]) for p in range(period.max() + 1)])
        return model._replace(baselines=np.ascontiguousarray(by_period[period, :, np.arange(len(period))].T))

    def relative(self, codes: IntArray) -> FloatArray:
        """The relative hazards at `[end, period, row]`."""
        found = np.ones((2, self.period.max() + 1, codes.shape[1]))
        for by_period, of_end in zip(self.effects, found, strict=True):
            odds = {id(part): part for parts in by_period for part in parts}
            odds = {key: part.odds(codes) for key, part in odds.items()}  # type: ignore[misc]
            for parts, out in zip(by_period, of_end, strict=True):
                for part in parts:
                    out *= odds[id(part)]
        return found

    def risks_by(self, horizon: float, codes: IntArray) -> FloatArray:
        """Each row's risk of the event from time 0 to the horizon."""
        return incidence(
            self.baselines, self.period, self.relative(codes), np.zeros(codes.shape[1]), self.grid.steps_to(horizon)
        )

    def shares_by(self, horizon: float, codes: IntArray) -> FloatArray:
        """1 for a row with the event by the horizon and 0 for one without. One that was lost before has its risk from then on."""
        grid, end = self.grid, self.grid.steps_to(horizon)
        shares: FloatArray = ((grid.ends == EVENT) & (grid.step < end)).astype(float)
        lost = np.flatnonzero((grid.ends == CENSORED) & (grid.step < end))
        starts = grid.step[lost] + grid.at_risk[lost]
        shares[lost] = incidence(self.baselines, self.period, self.relative(codes.take(lost, axis=1)), starts, end)
        return shares

    def guidance(self) -> tuple[IntArray, IntArray]:
        """The columns worth asking for, and their directions, which hold only while one effect decides the risk."""
        own, competing = ([part for parts in by_period for part in parts] for by_period in self.effects)
        directions = own[0].directions * all(part is own[0] for part in own)
        return np.unique(np.concatenate([part.columns for part in [*own, *competing]])), directions


def _periods(grid: Grid, weights: FloatArray, horizon: float) -> IntArray:
    """Each step's period.

    The periods hold about equally many events up to the horizon, and the last takes all later steps.
    """
    events = grid.summed(weights * (grid.ends != CENSORED)) * (np.arange(len(grid.edges) + 1) < grid.steps_to(horizon))
    n_periods = int(np.clip(events.sum() // EVENTS_IN_A_PERIOD, 1, MOST_PERIODS))
    places = ((events.cumsum() - events) / events.sum() * n_periods).astype(np.int64).clip(max=n_periods - 1)
    return np.unique(places, return_inverse=True)[1]


def _effects(rows: CodedRows, grid: Grid, end: int, period: IntArray) -> list[list[Effects]]:
    if not (grid.ends == end).any():
        return [[] for _ in range(period.max() + 1)]
    grid, weights = grid.midway(), np.asarray(rows.weights)

    def fitted(steps: Any, factors: Any, least_gain: float) -> Effects:
        def offsets(odds: FloatArray) -> FloatArray:
            return np.asarray(factors * grid.exposure(steps * grid.baseline(end, weights, factors * odds)))[None]

        return fit_effects(rows, ((grid.ends == end) & steps[grid.step]).astype(float), offsets, least_gain)

    whole = fitted(period >= 0, 1.0, 0.0)
    if not period.any():
        return [[whole]]
    factors = whole.odds(rows.codes)
    changes = [fitted(period == p, factors, LEAST_CHANGE) for p in range(period.max() + 1)]
    return [[whole, change] if len(change.columns) else [whole] for change in changes]
