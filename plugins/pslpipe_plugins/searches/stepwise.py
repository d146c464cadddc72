from collections.abc import Sequence

import attrs

from pslpipe import CodedRule, Problem, number_option
from pslpipe_plugins.searches.rechoosing import rechosen
from pslpipe_plugins.searches.rescoring import rescored


@attrs.frozen
class Stepwise:
    """Greedy, with two cheap cures for its short sight.

    Each rule that beats chance has all points so far refitted. At the end the first `revisit` rules, which were chosen
    knowing least, are chosen again given the others.
    """

    shortlist: int | None = number_option(6, 1, optional=True)
    revisit: int = number_option(2, 0)

    def __call__(self, problem: Problem) -> list[CodedRule]:
        rules = self._grown(problem, [])
        head = rules[: problem.default_stage(rules)]
        better = rechosen(problem, head, range(min(self.revisit, len(head) - 1)), self.shortlist)
        return rules if better == head else self._grown(problem, problem.best_order(better))

    def _grown(self, problem: Problem, start: Sequence[CodedRule]) -> list[CodedRule]:
        rules = list(start)
        while choices := problem.extend(rules, shortlist=self.shortlist):
            longer = [*rules, choices[0].rule]
            rules = rescored(problem, longer) if problem.beats_chance(rules, choices[0]) else longer
        return rules
