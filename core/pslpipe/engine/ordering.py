"""The best order for a fixed set of rules."""

from collections.abc import Callable, Sequence

import numpy as np

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.engine.judging import TIE, Judge
from pslpipe.engine.patterns import Patterns

BATCH = 256
Order = tuple[int, ...]


def best_order(
    patterns: Patterns,
    points: IntArray,
    judge: Judge,
    cascade: Callable[[FloatArray], float],
    beam: int,
    next_rules: Callable[[Sequence[int]], dict[int, float]],
) -> Order:
    """A beam search over sets of rules. `next_rules(asked)` gives the rules that may come next, with their prices.

    A stage's loss depends only on its set, so the best order of each set is all that needs keeping. With a beam as wide
    as the number of sets of one size, this is exact for a cascade loss that is a sum.
    """
    n_rules = points.shape[1]
    # Each order, with its last stage's loss, all its stages' priced losses, and their summed nats.
    kept: list[tuple[Order, float, list[float], float]] = [((), judge.base_loss, [judge.base_loss], 0.0)]
    for _ in range(n_rules):
        steps = [(state, rule, price) for state in kept for rule, price in next_rules(state[0]).items()]
        sets = list(dict.fromkeys(frozenset([*state[0], rule]) for state, rule, _ in steps))
        judged: dict[frozenset[int], tuple[float, float]] = {}
        for start in range(0, len(sets), BATCH):
            batch = sets[start : start + BATCH]
            asked = np.array([[rule in rules for rule in range(n_rules)] for rules in batch])[:, :, None]
            loss, nats = judge.summed([patterns.tables(asked * column, k) for k, column in enumerate(points)])
            judged.update(zip(batch, zip(loss.tolist(), nats.tolist(), strict=True), strict=True))
        grown = []
        for (order, before, priced, summed_nats), rule, price in steps:
            after, stage_nats = judged[frozenset([*order, rule])]
            gain = min(before - after, (before - after) / price)
            grown.append(((*order, rule), after, [*priced, priced[-1] - gain], summed_nats + stage_nats))
        grown.sort(key=lambda state: (round(cascade(np.array(state[2][1:])) / TIE), state[3]))
        best_of_set = {frozenset(state[0]): state for state in reversed(grown)}
        kept = [state for state in grown if best_of_set[frozenset(state[0])] is state][:beam]
    return kept[0][0]
