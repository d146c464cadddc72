"""A calibrator and a loss, put to work on batches of count tables."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.compiling import kernel
from pslpipe.counts.tables import CountTables
from pslpipe.errors import PluginError
from pslpipe.plugin.options import name_of

TIE = 1e-10


class Calibrator(Protocol):
    """Turns a batch of count tables into risks.

    `fit` returns an array shaped like `tables.events`: within 0..1, never falling along a table, and finite at totals
    that hold no weight. A table's risks depend neither on the other tables, nor on empty totals, nor on a shift of all
    totals.

    An optional `finalize(tables, n_rules)` gives the risks that go on the card, under the same promises. It gets one
    table for each committed stage, and the number of rules behind each, so it can shrink for what the search gained by
    chance.
    """

    def fit(self, tables: CountTables, /) -> FloatArray: ...


class StageLoss(Protocol):
    """Says how bad each table's risks are: one finite number a table, lower being better.

    The loss depends neither on the other tables nor on empty totals. Optional attributes tell the engine more.
    `follows_likelihood = True` lets a search screen candidates by their likelihood, and `is_likelihood = True` says that
    the loss is the nats for each row, which the engine has anyway. `under_guide(max_rules)` gives the loss that a search
    on a guide's labels follows in this one's place.
    """

    def __call__(self, tables: CountTables, risk: FloatArray, /) -> FloatArray: ...


class Judge:
    """`base` is stage 0's table for each column of points. `balance` is that of `Evidence`."""

    def __init__(
        self,
        calibrator: Calibrator,
        loss: StageLoss,
        base: Sequence[CountTables],
        *,
        likelihood_breaks_ties: bool = True,
        balance: tuple[float, float] | None = None,
    ) -> None:
        self.calibrator, self.loss, self.balance = calibrator, loss, balance
        self.follows_likelihood = bool(getattr(loss, "follows_likelihood", False))
        self._is_likelihood = bool(getattr(loss, "is_likelihood", False))
        self.weight = float(base[0].weight[0])
        self._nats_tie = TIE * self.weight if likelihood_breaks_ties else np.inf
        base_loss, base_nats = self.summed(base)
        self.base_loss, self.base_nats = float(base_loss[0]), float(base_nats[0])
        # Penalties are in nats. This rate turns them into the unit of any loss, and is exact for log loss.
        attainable = max(self.base_loss - sum(map(self._perfect_loss, base)), 0.0)
        self.loss_per_nat = attainable / max(self.base_nats, TIE)

    def _perfect_loss(self, table: CountTables) -> float:
        events, non_events = np.array([[0, table.events.sum()]]), np.array([[table.non_events.sum(), 0]])
        parted, certain = CountTables(np.arange(2), events, non_events), np.array([[1e-12, 1 - 1e-12]])
        return float(self.loss(*parted.in_population(certain, self.balance))[0])

    def __call__(self, tables: CountTables) -> tuple[FloatArray, FloatArray]:
        """Each table's stage loss, and its negative log-likelihood."""
        risk = self.calibrator.fit(tables)
        _require_shape(self.calibrator, risk, tables.events.shape)
        nats = tables.nats(risk)
        if self._is_likelihood:
            return nats / self.weight, nats
        loss = self.loss(*tables.in_population(risk, self.balance))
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

    def net_gain(self, gain: Any, penalty: Any, price: Any) -> FloatArray:
        """A fall in the loss, less a penalty in nats, and divided by the price of the column.

        The penalty can cancel a gain but adds nothing to a loss, so candidates on a plateau of the loss stay tied.
        """
        net: FloatArray = np.minimum(gain, 0) + np.maximum(gain - self.loss_per_nat * penalty, 0) / price
        return net

    def ranked(self, net_gain: FloatArray, nats: FloatArray, size: IntArray) -> IntArray:
        """The order along the last axis, best first: by net gain, then likelihood, then the larger `size` of the points."""
        keys = _sort_keys(net_gain.ravel(), nats.ravel(), size.ravel(), self._nats_tie)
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
