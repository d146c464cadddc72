import attrs

from pslpipe import CodedRule, Problem, number_option
from pslpipe_plugins.searches.rechoosing import rechosen
from pslpipe_plugins.searches.rescoring import is_affordable, rescored

# Refitting after every rule gave cards no better, and took a fifth of the time.
RESCORE_EVERY = 3


@attrs.frozen
class Stepwise:
    """Greedy, with two cheap cures for its short sight.

    While rules beat chance, all points are refitted now and then. Once none does, the first `revisit` rules, which were
    chosen knowing least, are chosen again given the others.
    """

    shortlist: int | None = number_option(4, 1, whole=True, optional=True)
    revisit: int = number_option(2, 0, whole=True)

    def __call__(self, problem: Problem) -> list[CodedRule]:
        rules, revisited = list[CodedRule](), False
        while True:
            choices = problem.extend(rules, shortlist=self.shortlist)
            if choices and problem.beats_chance(rules, choices[0]):
                rules.append(choices[0].rule)
                rules = rescored(problem, rules) if len(rules) % RESCORE_EVERY == 0 else rules
            elif not revisited and len(rules) > 1 and is_affordable(problem, rules) and problem.has_prefix(rules):
                rules = rescored(problem, rules) if len(rules) % RESCORE_EVERY else rules
                better = rechosen(problem, rules, range(min(self.revisit, len(rules) - 1)), self.shortlist)
                rules, revisited = rules if better == rules else problem.best_order(better), True
            elif choices:
                rules.append(choices[0].rule)
            else:
                return rules
