"""A rule and its mirror: `x > 5` with -2 points is `x <= 5` with +2, but for a shift of all totals.

Candidates are judged in one form only, and turned round here if the score set or the reader needs the other.
"""

import numpy as np

from pslpipe.arrays import BoolArray, IntArray
from pslpipe.binning.bins import Bins
from pslpipe.card.rules import YES
from pslpipe.counts.rules import CodedRule
from pslpipe.search.candidates import Candidates
from pslpipe.search.prefix import Slot


def in_score_set(candidates: Candidates, slot: Slot, bins: Bins, positions: IntArray, points: IntArray) -> BoolArray:
    """Whether each of `points[condition, choice]` is in the slot's score set, for the rule or for an allowed mirror."""
    scores = list(slot.scores)
    as_it_is, as_mirror = np.isin(points, scores), np.isin(-points, scores)
    if _is_fixed_as_mirror(candidates, slot):
        as_it_is, as_mirror = as_mirror, as_it_is
    # Fixed points say which way the rule points, except that a free set of categories has no way of its own.
    is_free_set = bins.is_category[candidates.span.column[positions]] & (slot.position is None)
    can_mirror = ~candidates.tests_for_gap(positions) & (is_free_set | (not slot.fixed_points))
    return np.asarray(as_it_is | (as_mirror & can_mirror[:, None]))


def oriented(rule: CodedRule, candidates: Candidates, slot: Slot, bins: Bins) -> CodedRule:
    """The rule or its mirror: the one whose points are in the score set, or else the one that is easier to read."""
    if _is_fixed_as_mirror(candidates, slot):
        rule = rule.mirrored()
    if rule.tests_for_gap:
        return rule
    points = rule.points[0]
    if not slot.is_symmetric and (points in slot.scores) != (-points in slot.scores):
        return rule if points in slot.scores else rule.mirrored()
    if slot.position is None and bins.is_category[rule.column] and _is_longer_side(rule):
        return rule.mirrored()
    return rule


def _is_fixed_as_mirror(candidates: Candidates, slot: Slot) -> bool:
    """An ordered or yes/no column keeps its order, so a required "is no" is the mirror of its cut."""
    return slot.is_below or (slot.members is not None and candidates.screen.order[-2] not in slot.members)


def _is_longer_side(rule: CodedRule) -> bool:
    """Whether it lists more categories than its mirror, or as many and more rows."""
    n_listed, n_categories = rule.answers.count(YES), len(rule.answers) - 1
    return 2 * n_listed > n_categories or (2 * n_listed == n_categories and rule.share > 0.5)
