"""A smooth guide turns a sharp edge into a flight of small steps. The real labels can take those out again."""

from collections.abc import Collection, Iterator, Sequence
from itertools import permutations

import numpy as np

from pslpipe.arrays import IntArray
from pslpipe.counts.logistic import fit_logistic
from pslpipe.counts.patterns import Patterns
from pslpipe.counts.rules import CodedRule, points_array


def sharpened(rules: Sequence[CodedRule], real: Patterns, scores: Collection[int], margin: float) -> list[CodedRule]:
    """The rules, after dropping one or merging it into another on its column for as long as that raises the log-
    likelihood of the `real` labels by `margin`.
    """
    points = points_array(rules, len(real.events))
    pairs = [
        (giver, taker)
        for giver, taker in permutations(range(len(rules)), 2)
        if rules[giver].column == rules[taker].column and not (rules[giver].is_required or rules[giver].tests_for_gap)
    ]
    while pairs:
        schemes = np.stack([points, *_simpler(points, pairs, rules, scores)], axis=1)
        tables = [real.tables(by_scheme, k) for k, by_scheme in enumerate(schemes)]
        nats = np.sum([table.nats(fit_logistic(table).risk) for table in tables], axis=0)
        best = 1 + int(np.argmin(nats[1:].round(6)))
        if nats[best] > nats[0] - margin:
            break
        points = schemes[:, best]
        pairs = [pair for pair in pairs if points[:, pair, 1].any(axis=0).all()]
    return [
        rule._replace(points=tuple(if_met), missing=tuple(if_missing))
        for rule, (_, if_met, if_missing) in zip(rules, points.transpose(1, 2, 0).tolist(), strict=True)
        if any(if_met)
    ]


def _simpler(
    points: IntArray, pairs: Sequence[tuple[int, int]], rules: Sequence[CodedRule], scores: Collection[int]
) -> Iterator[IntArray]:
    for giver in dict(pairs):
        dropped = points.copy()
        dropped[:, giver] = 0
        yield dropped
        for taker in (taker for first, taker in pairs if first == giver and not rules[taker].is_required):
            moved = dropped.copy()
            moved[:, taker] += points[:, giver]
            is_alike = (points[:, giver, 1] * points[:, taker, 1] >= 0).all() and not rules[taker].tests_for_gap
            if is_alike and all(score in scores or not score for score in moved[:, taker, 1].tolist()):
                yield moved
