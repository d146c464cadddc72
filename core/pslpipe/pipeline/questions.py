"""From a search's rules to a card's questions."""

from collections.abc import Sequence

import attrs
import numpy as np

from pslpipe.binning.bins import Bins
from pslpipe.card.questions import Question
from pslpipe.card.rules import YES
from pslpipe.counts.rules import CodedRule
from pslpipe.search.costs import Costs
from pslpipe.table.columns import Column, typical_size


def by_column(rules: Sequence[CodedRule]) -> list[list[CodedRule]]:
    """Each column's rules, with the columns in the order in which the search first took them."""
    groups: dict[int, list[CodedRule]] = {}
    for rule in rules:
        groups.setdefault(rule.column, []).append(rule)
    return [sorted(group, key=_reading_order) for group in groups.values()]


def from_safest_band(group: Sequence[CodedRule]) -> list[CodedRule]:
    """One column's rules, each turned so that the safest band does not meet it, and therefore has 0 points."""
    known = [rule for rule in group if not rule.tests_for_gap]
    if not known:
        return list(group)
    points = sum(rule.points[0] * np.frombuffer(rule.answers, np.uint8)[:-1].astype(int) for rule in known)
    safest = int(np.argmin(points))
    return [rule.mirrored() if rule.answers[safest] == YES else rule for rule in group]


def source_of(bins: Bins, c: int, cost: float = 1.0) -> Column:
    """A column as a card keeps it."""
    column = bins.columns[c]
    # The grid's cuts are quantiles, so their median is the column's.
    typical = typical_size(bins.cuts[c][bins.on_grid[c]]) if column.kind == "number" else None
    return attrs.evolve(column, cost=cost, typical=typical, **bins.extents[c]._asdict())


def question_of(c: int, group: Sequence[CodedRule], bins: Bins, costs: Costs) -> Question:
    """The question that one column's rules make. Its points for a missing value are the sum of the rules'."""
    if_missing = [
        (0,) * len(bins.outcome.scored),
        *(rule.points if rule.tests_for_gap else rule.missing for rule in group),
    ]
    rules = tuple(rule.decoded(bins) for rule in group)
    return Question(
        source_of(bins, c, float(costs.by_column[c])), rules, tuple(map(sum, zip(*if_missing, strict=True)))
    )


def raised_to_zero(question: Question) -> Question:
    """The question shifted so that each class's lowest band has 0 points.

    Mirroring cannot do that for several classes or special values.
    """
    shifts = -question.points_by_answer[:, :-1].min(axis=1)
    base, missing, *special = (
        tuple((shifts + points).tolist())
        for points in (question.class_base, question.class_missing, *question.class_special)
    )
    return attrs.evolve(question, class_base=base, class_missing=missing, class_special=tuple(special))


def _reading_order(rule: CodedRule) -> tuple[bool, int]:
    """Cuts upward, and a test for a gap last."""
    return rule.tests_for_gap, rule.answers.count(rule.answers[0])
