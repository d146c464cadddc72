"""The best order for a fixed set of stages."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.counts.patterns import Patterns
from pslpipe.search.judging import TIE, Judge

BATCH = 256


class Order(NamedTuple):
    """Some stages in the order in which they are asked."""

    stages: tuple[int, ...]
    loss: float  # after the last
    priced_losses: tuple[float, ...]  # after each, with gains divided by their prices
    nats: float  # summed over all


def best_order(
    patterns: Patterns,
    points: IntArray,
    stage_of_rule: IntArray,
    judge: Judge,
    cascade: Callable[[FloatArray], float],
    beam: int,
    next_stages: Callable[[Sequence[int]], dict[int, float]],
) -> tuple[int, ...]:
    """A beam search over sets of stages. `next_stages(asked)` gives those that may come next, with their prices.

    A loss depends only on the set that was asked, so the best order of each set is all that needs keeping. With a beam
    as wide as the number of sets of one size, this is exact for a cascade loss that is a sum.
    """
    kept = [Order((), judge.base_loss, (judge.base_loss,), 0.0)]
    for _ in np.unique(stage_of_rule):
        steps = [(order, stage, price) for order in kept for stage, price in next_stages(order.stages).items()]
        sets = list(dict.fromkeys(frozenset([*order.stages, stage]) for order, stage, _ in steps))
        judged = _judged(sets, patterns, points, stage_of_rule.tolist(), judge)
        grown = []
        for order, stage, price in steps:
            loss, nats = judged[frozenset([*order.stages, stage])]
            gain = min(order.loss - loss, (order.loss - loss) / price)
            priced_losses = (*order.priced_losses, order.priced_losses[-1] - gain)
            grown.append(Order((*order.stages, stage), loss, priced_losses, order.nats + nats))
        grown.sort(key=lambda order: (round(cascade(np.array(order.priced_losses[1:])) / TIE), order.nats))
        best_of_set = {frozenset(order.stages): order for order in reversed(grown)}
        kept = [order for order in grown if best_of_set[frozenset(order.stages)] is order][:beam]
    return kept[0].stages


def _judged(
    sets: list[frozenset[int]], patterns: Patterns, points: IntArray, stage_of_rule: list[int], judge: Judge
) -> dict[frozenset[int], tuple[float, float]]:
    """The loss and the nats after each set of stages."""
    judged: dict[frozenset[int], tuple[float, float]] = {}
    for start in range(0, len(sets), BATCH):
        batch = sets[start : start + BATCH]
        asked = np.array([[stage in stages for stage in stage_of_rule] for stages in batch])[:, :, None]
        loss, nats = judge.summed([patterns.tables(asked * column, k) for k, column in enumerate(points)])
        judged.update(zip(batch, zip(loss.tolist(), nats.tolist(), strict=True), strict=True))
    return judged
