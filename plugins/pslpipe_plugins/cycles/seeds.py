"""First guesses at cycles: the typical segment between two occurrences of an anchor, which is an action or a run of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from pslpipe import FloatArray, IntArray, kernel
from pslpipe_plugins.cycles.distance import are_near

LONGEST_CYCLE = 1000
# Runs of several actions serve a routine in which no action occurs just once.
ANCHOR_SIZES = (1, 3, 6)
ANCHORS, SEGMENTS, SEEDS = 100, 12, 16
# A seed needs this share of the strongest one's support, or this much, so that a long routine hides no brief one.
WEAKEST_SEED, ENOUGH_SUPPORT = 0.03, 30
# Seeds this close would reach the same consensus.
SAME_SEED = 0.15
# A gap is regular if it is within this share of the one before it, or within one action.
GAP_TOLERANCE = 0.15
# A regular gap scores 1. Fewer than a third are regular by chance, so the score of a stray action stays low.
IRREGULAR_GAP_PENALTY = 0.5
# A shorter segment may well come out of a shuffle much as it was.
SHORTEST_SHUFFLED = 20


class Seed(NamedTuple):
    cycle: str  # one character for each action
    time: int  # where it occurs in the log
    support: float  # roughly, the number of actions that it explains


def find_seeds(text: str, codes: IntArray) -> list[Seed]:
    """The best supported seeds, strongest first and no two alike."""
    proposed = [seed for times in _anchors(codes) if (seed := _typical_segment(text, times))]
    proposed.sort(key=lambda seed: -seed.support)
    seeds: list[Seed] = []
    for seed in proposed:
        if len(seeds) == SEEDS or seed.support <= min(WEAKEST_SEED * proposed[0].support, ENOUGH_SUPPORT):
            break
        if not any(_is_covered(seed.cycle, stronger.cycle) for stronger in seeds):
            seeds.append(seed)
    return seeds


def _anchors(codes: IntArray) -> Iterator[IntArray]:
    """The times of each of the most regular anchors, within the part of the log where it is most regular."""
    # Frequency is no guide: in a long log, stray actions outnumber those of a routine that begins late.
    runs = codes.astype(np.int64)  # at each time, a number for the run of `size` actions that starts there
    for size in range(1, min(max(ANCHOR_SIZES), len(codes)) + 1):
        if size > 1:
            extended = runs[:-1] * len(codes) + codes[size - 1 :]
            runs = np.unique(extended, return_inverse=True)[1]
        if size not in ANCHOR_SIZES:
            continue
        times = np.argsort(runs, kind="stable")
        counts = np.bincount(runs)
        bounds = np.append(0, np.cumsum(counts))
        scores, starts, stops = _most_regular_parts(times, bounds)
        for anchor in np.lexsort((-counts, -scores))[:ANCHORS]:
            # A few gaps that agree by chance should not outvote those around them.
            margin = max(SEGMENTS + 1 - (stops[anchor] - starts[anchor]), 0)
            start = max(starts[anchor] - margin, bounds[anchor])
            stop = min(stops[anchor] + margin, bounds[anchor + 1])
            yield times[start:stop]


@kernel
def _most_regular_parts(times: IntArray, bounds: IntArray) -> tuple[FloatArray, IntArray, IntArray]:
    """For each anchor, the score, start and stop of its best slice of `times`, by Kadane's maximum subarray.

    Anchor `i` occurs at `times[bounds[i] : bounds[i + 1]]`.
    """
    scores = np.zeros(len(bounds) - 1)
    starts = bounds[:-1].copy()
    stops = bounds[:-1].copy()
    for anchor in range(len(scores)):
        score = 0.0
        start = bounds[anchor]
        for i in range(bounds[anchor] + 2, bounds[anchor + 1]):
            gap = times[i] - times[i - 1]
            previous_gap = times[i - 1] - times[i - 2]
            is_regular = gap <= LONGEST_CYCLE and abs(gap - previous_gap) <= max(GAP_TOLERANCE * gap, 1)
            score += 1 if is_regular else -IRREGULAR_GAP_PENALTY
            if score <= 0:
                score = 0.0
                start = i - 1
            elif score > scores[anchor]:
                scores[anchor] = score
                starts[anchor] = start
                stops[anchor] = i + 1
    return scores, starts, stops


def _typical_segment(text: str, times: IntArray) -> Seed | None:
    """Of a sample of the segments between these times, the one most like the others."""
    if len(times) < 2:
        return None
    sample = np.unique(np.linspace(0, len(times) - 2, SEGMENTS).astype(int))
    usable = [i for i in sample if times[i + 1] - times[i] <= LONGEST_CYCLE]
    if not usable:
        return None
    segments = [text[times[i] : times[i + 1]] for i in usable]
    similarity = process.cdist(segments, segments, scorer=Levenshtein.normalized_similarity)
    agreement = (similarity**3).sum(axis=1)
    best = int(agreement.argmax())
    typical = segments[best]
    # A segment's agreement with itself counts for a little, since two rounds give only one segment.
    excess = agreement[best] - 0.9 - (len(segments) - 1) * _chance_agreement(typical)
    support = excess / len(sample) * len(times) * len(typical)
    return Seed(typical, int(times[usable[best]]), float(support))


def _chance_agreement(segment: str) -> float:
    """The agreement with the same actions in another order, which is high where they are of few kinds."""
    if len(segment) < SHORTEST_SHUFFLED:
        return 0.0
    order = np.random.default_rng(0).permutation(len(segment))
    shuffled = "".join(segment[i] for i in order.tolist())
    return Levenshtein.normalized_similarity(segment, shuffled) ** 3


def _is_covered(seed: str, stronger: str) -> bool:
    """Much the same as a stronger seed; or as several rounds of it, with no action of its own."""
    rounds = max(1, round(len(seed) / len(stronger))) if set(seed) <= set(stronger) else 1
    return are_near(seed, stronger * rounds, SAME_SEED if rounds == 1 else 2 * SAME_SEED)
