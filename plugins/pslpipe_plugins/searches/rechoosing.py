"""Choosing a rule again, now that the others are known."""

from collections.abc import Iterable, Sequence

from pslpipe import CodedRule, Problem

# A new rule must win by this share of its penalty, or the search would chase noise from one cut to the next.
MARGIN = 0.3


def rechosen(
    problem: Problem, rules: Sequence[CodedRule], places: Iterable[int], shortlist: int | None
) -> list[CodedRule]:
    """The rules, with each of the places in turn given to the best rule for it."""
    rules = list(rules)
    for place in places:
        choice = problem.replace(rules, place, shortlist=shortlist)
        if choice and problem.improves(rules, place, choice, MARGIN * choice.rule.penalty):
            rules[place] = choice.rule
    return rules
