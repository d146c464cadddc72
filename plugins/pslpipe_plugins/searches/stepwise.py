import attrs

from pslpipe import CodedRule, Problem, number_option
from pslpipe_plugins.searches.rechoosing import rechosen
from pslpipe_plugins.searches.rescoring import is_affordable, rescored

# The first rules set the scale of the points. Refitting more often gained nothing on the tuning tables.
RESCORED_AT = (2, 6)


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
        while choices := problem.extend(rules, shortlist=self.shortlist):
            rules.append(choices[0].rule)
            if len(rules) in RESCORED_AT:
                rules = rescored(problem, rules)
        if not is_affordable(problem, rules):
            return rules
        rules = rechosen(problem, rules, range(min(self.revisit, len(rules) - 1)), self.shortlist)
        return problem.best_order(rescored(problem, rules))
