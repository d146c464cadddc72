"""Shares and their ratios, with intervals that allow for weights and for rows that belong together."""

from typing import NamedTuple

import numpy as np

from pslpipe import FloatArray
from pslpipe_plugins.validation.figures import Z
from pslpipe_plugins.validation.sample import Sample


class Share(NamedTuple):
    """A share, and the number of independent rows that would fix it as well."""

    value: float
    n: float

    @classmethod
    def of(cls, hits: FloatArray, among: FloatArray, sample: Sample) -> Share:
        """The mean of `hits` over the rows that count `among` the cases. Each has a number for each row."""
        weights = sample.row_weights()
        whole = float(weights @ among)
        if whole <= 0:
            return cls(np.nan, 0.0)
        value = float(np.clip(weights @ (among * hits) / whole, 0, 1))  # a PU correction can overshoot
        squares = (weights if sample.frequencies else weights**2) * np.maximum(np.abs(among), among**2)
        if not 0 < value < 1:
            return cls(value, float(whole**2 / squares.sum()))
        # A hit between 0 and 1 is a mean over repeated cross-validations, and varies as a whole one would.
        variance = float(squares @ np.maximum((hits - value) ** 2, hits * (1 - 2 * value) + value**2))
        if sample.groups is not None:
            variance = max(variance, float(np.sum(np.bincount(sample.units, weights * among * (hits - value)) ** 2)))
        return cls(value, value * (1 - value) * whole**2 / variance)

    def complement(self) -> Share:
        return Share(1 - self.value, self.n)

    def with_interval(self) -> tuple[float, float, float]:
        """Wilson's."""
        if not self.n:
            return np.nan, np.nan, np.nan
        centre = self.value * self.n + Z**2 / 2
        margin = Z * np.sqrt(self.value * (1 - self.value) * self.n + Z**2 / 4)
        return self.value, max((centre - margin) / (self.n + Z**2), 0), min((centre + margin) / (self.n + Z**2), 1)


def ratio_with_interval(upper: Share, lower: Share) -> tuple[float, float, float]:
    """The ratio of two shares and its interval, by the normal approximation to its logarithm, with half a case added to
    each count.
    """
    if not (upper.n and lower.n and upper.value + lower.value):
        return np.nan, np.nan, np.nan
    hits, rows = np.array([[share.value * share.n + 0.5, share.n + 0.5] for share in (upper, lower)]).T
    centre, margin = hits[0] / rows[0] / (hits[1] / rows[1]), np.exp(Z * np.sqrt(np.sum(1 / hits - 1 / rows)))
    ratio = upper.value / lower.value if lower.value else np.inf
    return ratio, min(centre / margin, ratio), max(centre * margin, ratio)


def as_columns(figures: dict[str, tuple[float, float, float]]) -> dict[str, float]:
    """Each figure beside the ends of its interval, under the names that a `Section` expects."""
    return {
        name + suffix: value
        for name, values in figures.items()
        for suffix, value in zip(("", " lower", " upper"), values, strict=True)
    }
