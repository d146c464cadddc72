"""From a search's rules to a card's questions."""

from collections.abc import Sequence

import attrs

from pslpipe.binning.bins import Bins
from pslpipe.card.questions import Question
from pslpipe.counts.rules import CodedRule
from pslpipe.search.costs import Costs
from pslpipe.table.columns import Column, typical_size


def questions_of(rules: Sequence[CodedRule], bins: Bins, costs: Costs) -> list[Question]:
    questions = []
    for rule in rules:
        column = _card_column(rule.column, bins, costs)
        if_missing = rule.points if rule.tests_for_gap else rule.missing
        questions.append(Question(column, (rule.decoded(bins),), if_missing))
    return questions


def _card_column(c: int, bins: Bins, costs: Costs) -> Column:
    column = bins.columns[c]
    # The grid's cuts are quantiles, so their median is the column's.
    typical = typical_size(bins.cuts[c][bins.on_grid[c]]) if column.kind == "number" else None
    return attrs.evolve(column, cost=float(costs.by_column[c]), typical=typical)
