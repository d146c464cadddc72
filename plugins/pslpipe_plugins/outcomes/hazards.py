"""Hazards on a grid of times, and the risks that follow from them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from pslpipe import FloatArray, IntArray, kernel
from pslpipe_plugins.outcomes.censoring import known_weights
from pslpipe_plugins.outcomes.times import CENSORED, COMPETING, EVENT

STEPS = 64
SAMPLED_TIMES = 20_000


class Grid(NamedTuple):
    """Each row's follow-up ends in one of the steps, which end at the `edges`. A last step takes all later times.

    A row was `at_risk` for the whole of its last step, unless it was censored inside it, which counts for half.
    """

    edges: FloatArray
    step: IntArray
    ends: IntArray
    at_risk: FloatArray

    @classmethod
    def of(cls, times: FloatArray, ends: IntArray, horizons: Sequence[float], until: float = np.inf) -> Self:
        """Events after `until` are left out."""
        some = np.sort(times[:: len(times) // SAMPLED_TIMES + 1])
        some = some[some <= until]
        edges = np.union1d(some[np.linspace(0, len(some) - 1, STEPS).astype(int)] if len(some) else [], horizons)
        step = np.searchsorted(edges, times)
        ends = np.where(step < len(edges), ends, CENSORED)
        return cls(edges, step, ends, np.where((ends == CENSORED) & (times < np.append(edges, np.inf)[step]), 0.5, 1.0))

    def take(self, rows: IntArray | slice) -> Self:
        return type(self)(self.edges, self.step[rows], self.ends[rows], self.at_risk[rows])

    def midway(self) -> Self:
        """The grid with events in the middle of their steps, as for Efron's ties.

        Otherwise the effects come out too weak.
        """
        return self._replace(at_risk=np.where(self.ends == CENSORED, self.at_risk, 0.5))

    def summed(self, weights: FloatArray) -> FloatArray:
        return np.bincount(self.step, weights, len(self.edges) + 1).astype(float)

    def exposed(self, weights: FloatArray) -> FloatArray:
        """The weight that is at risk in each step."""
        entering = self.summed(weights)[::-1].cumsum()[::-1]
        return np.asarray(np.maximum(entering - self.summed(weights * (1 - self.at_risk)), 1e-300))

    def baseline(self, end: int, weights: FloatArray, relative: FloatArray) -> FloatArray:
        """Breslow's hazard in each step, for rows with these `relative` hazards."""
        return self.summed(weights * (self.ends == end)) / self.exposed(weights * relative)

    def exposure(self, baseline: FloatArray) -> FloatArray:
        """The baseline hazard that each row went through."""
        return np.asarray(baseline.cumsum()[self.step] - (1 - self.at_risk) * baseline[self.step])

    def baselines(self, weights: FloatArray, relative: FloatArray) -> FloatArray:
        """The baseline hazards at `[event or competing, step]`, scaled so that without effects the risks are Aalen and
        Johansen's.
        """
        leaving = (self.summed(weights * (self.ends != CENSORED)) / self.exposed(weights)).clip(1e-12, 1 - 1e-9)
        hazards = [
            self.baseline(end, weights, of_end) for end, of_end in zip((EVENT, COMPETING), relative, strict=True)
        ]
        return np.asarray(hazards * (-np.log1p(-leaving) / leaving))

    def known_by(self, horizon: float, weights: FloatArray) -> FloatArray | None:
        """`known_weights`, to the nearest step. None if no row was lost."""
        moments = self.step - (self.at_risk < 1) / 2
        known = known_weights(moments, self.ends, weights, float(np.searchsorted(self.edges, horizon)))
        return None if known.all() else known

    def steps_to(self, horizon: float) -> int:
        return int(np.searchsorted(self.edges, horizon)) + 1


@kernel
def incidence(
    baselines: FloatArray, period: IntArray, relative: FloatArray, starts: FloatArray, end: int
) -> FloatArray:
    """The chance of the event from each row's start, in steps, up to step `end`, if nothing else comes first.

    `baselines[end, step]` are multiplied by `relative[end, period[step], row]`, for the event and for competing ones.
    """
    risks = np.zeros(len(starts))
    for row in range(len(starts)):
        free, pending = 1.0, 0.0
        for step in range(int(starts[row]), end):
            part = min(step + 1 - starts[row], 1.0)
            own = part * baselines[0, step] * relative[0, period[step], row]
            competing = part * baselines[1, step] * relative[1, period[step], row]
            if competing == 0:  # such steps add up, and need no exponential each
                pending += own
                continue
            if pending:
                risks[row], free, pending = risks[row] - free * np.expm1(-pending), free * np.exp(-pending), 0.0
            leaving = -free * np.expm1(-own - competing)
            risks[row] += leaving * own / (own + competing)
            free -= leaving
        risks[row] = min(risks[row] - free * np.expm1(-pending), 1.0)
    return risks
