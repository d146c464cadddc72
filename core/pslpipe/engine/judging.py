"""A calibrator and a loss, put to work on batches of count tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.engine.compiling import kernel
from pslpipe.engine.tables import CountTables
from pslpipe.errors import PluginError
from pslpipe.plugin.contracts import Calibrator, StageLoss
from pslpipe.plugin.options import name_of

TIE = 1e-10


class Judge:
    """`base` is stage 0's table for each column of points."""

    def __init__(
        self,
        calibrator: Calibrator,
        loss: StageLoss,
        base: Sequence[CountTables],
        balance: tuple[float, float] | None = None,
    ) -> None:
        self._balance = balance
        self.calibrator, self.loss = calibrator, loss
        self.as_published = bool(getattr(loss, "as_published", False))
        self.follows_likelihood = bool(getattr(loss, "follows_likelihood", False))
        self._is_likelihood = bool(getattr(loss, "is_likelihood", False))
        self.weight = float(base[0].weight[0])
        self.base_loss, base_nats = (float(value[0]) for value in self.summed(base))
        perfect = 0.0
        for table in base:
            events, non_events = table.events.sum(), table.non_events.sum()
            split = CountTables(np.arange(2), np.array([[0, events]]), np.array([[non_events, 0]]))
            perfect += float(loss(*split.in_population(np.array([[1e-12, 1 - 1e-12]]), balance))[0])
        # Chance is measured in nats. This rate turns it into the unit of any loss, and is exact for log loss.
        self.loss_per_nat = max(self.base_loss - perfect, 0.0) / max(base_nats, TIE)

    def __call__(self, tables: CountTables) -> tuple[FloatArray, FloatArray]:
        """Each table's stage loss, and its negative log-likelihood."""
        risk = self.calibrator.fit(tables)
        _require_shape(self.calibrator, risk, tables.events.shape)
        nats = tables.nats(risk)
        if self._is_likelihood:
            return nats / self.weight, nats
        loss = self.loss(*tables.in_population(risk, self._balance))
        _require_shape(self.loss, loss, (len(tables),))
        if np.isnan(loss).any():
            raise PluginError(f"{name_of(self.loss)} gave NaN for the risks of {name_of(self.calibrator)}.")
        return loss, nats

    def summed(self, tables: Sequence[CountTables]) -> tuple[FloatArray, FloatArray]:
        """The same, added up over the columns of points."""
        loss, nats = self(tables[0])
        for more_loss, more_nats in map(self, tables[1:]):
            loss, nats = loss + more_loss, nats + more_nats
        return loss, nats

    def net_gain(self, gain: Any, charge: Any, price: Any) -> FloatArray:
        """A fall in the loss, less a charge in nats for chance, and divided by the price of the column.

        The charge can cancel a gain but adds nothing to a loss, so candidates on a plateau of the loss stay tied.
        """
        net: FloatArray = np.minimum(gain, 0) + np.maximum(gain - self.loss_per_nat * charge, 0) / price
        return net

    def ranked(self, net_gain: FloatArray, nats: FloatArray, size: IntArray) -> IntArray:
        """The order along the last axis, best first: by net gain, then likelihood, then the larger `size`."""
        nats_tie = np.inf if self.as_published else TIE * self.weight
        keys = _sort_keys(net_gain.ravel(), nats.ravel(), size.ravel(), nats_tie)
        order: IntArray = np.lexsort(keys.reshape(3, *net_gain.shape))
        return order


@kernel
def _sort_keys(net_gain: FloatArray, nats: FloatArray, size: IntArray, nats_tie: float) -> FloatArray:
    """Distances from the best, in units within which two candidates tie."""
    keys, most, least = np.empty((3, len(nats))), -np.inf, np.inf
    for i in range(len(nats)):
        most, least = max(most, net_gain[i]), min(least, nats[i])
    for i in range(len(nats)):
        keys[0, i] = -size[i]
        keys[1, i] = np.rint((nats[i] - least) / nats_tie)
        keys[2, i] = np.rint((most - net_gain[i]) / TIE)
    return keys


def _require_shape(component: object, result: Any, shape: tuple[int, ...]) -> None:
    if getattr(result, "shape", None) != shape:
        raise PluginError(f"{name_of(component)} must return an array of shape {shape}, not {np.shape(result)}.")
