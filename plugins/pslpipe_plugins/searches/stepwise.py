from collections.abc import Sequence

import attrs

from pslpipe import CodedRule, Problem, number_option
from pslpipe_plugins.searches.rechoosing import rechosen
from pslpipe_plugins.searches.rescoring import is_affordable, rescored

# The first rules set the scale of the points. Refitting more often gained nothing on the tuning tables.
RESCORED_AT = (2, 6)


# On a table of so many rows, all columns are looked over only at every few steps, and the likeliest in between.
MANY_ROWS, SURVEYED_EVERY = 100_000, 5


@attrs.frozen
class Stepwise:
    """Greedy, with two cheap cures for its short sight.

    All points are refitted after the second rule and the sixth, and at the end. Before that last time, the
    first `revisit` rules, which were chosen knowing least, are chosen again given the others. The questions are then
    put in order, each time taking the one that says most.
    """

    shortlist: int | None = number_option(4, 1, whole=True, optional=True)
    revisit: int = number_option(2, 0, whole=True)

    def __call__(self, problem: Problem) -> list[CodedRule]:
        rules: list[CodedRule] = []
        likely: list[int] | None = None
        while True:
            if _is_large(problem) and problem.has_prefix(rules) and len(rules) % SURVEYED_EVERY == 0:
                likely = _likely_columns(problem, rules)
            choices = problem.extend(rules, shortlist=self.shortlist, columns=likely) if likely else []
            if not (choices := choices or problem.extend(rules, shortlist=self.shortlist)):
                break
            rules.append(choices[0].rule)
            if len(rules) in RESCORED_AT:
                rules = rescored(problem, rules)
        if not is_affordable(problem, rules):
            return rules
        rules = rechosen(problem, rules, range(min(self.revisit, len(rules) - 1)), self.shortlist)
        return problem.best_order(rescored(problem, rules))


def _is_large(problem: Problem) -> bool:
    return problem.weight > MANY_ROWS and len(problem.bins.columns) > 3 * SURVEYED_EVERY


def _likely_columns(problem: Problem, rules: Sequence[CodedRule]) -> list[int]:
    """The columns whose best rules gain most now: three more than can be taken before the next look."""
    return [choice.rule.column for choice in problem.rank_columns(rules, screened=True)[: SURVEYED_EVERY + 3]]
