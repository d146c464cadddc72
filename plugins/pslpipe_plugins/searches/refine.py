import attrs

from pslpipe import CodedRule, Problem, number_option
from pslpipe_plugins.searches.greedy import Greedy
from pslpipe_plugins.searches.rechoosing import rechosen
from pslpipe_plugins.searches.rescoring import rescored


@attrs.frozen
class Refine:
    """Greedy; then each rule chosen again given the others, until nothing improves; then the best order.

    There are at most `sweeps` rounds. The order is exact for up to six questions at the default `beam`, and for more with a
    wider one.
    """

    shortlist: int | None = number_option(6, 1, whole=True, optional=True)
    sweeps: int = number_option(3, 1, whole=True)
    beam: int = number_option(20, 1, whole=True)

    def __call__(self, problem: Problem) -> list[CodedRule]:
        rules = Greedy(self.shortlist)(problem)
        for _ in range(self.sweeps):
            better = rescored(problem, rechosen(problem, rules, range(len(rules)), self.shortlist))
            if better == rules:
                break
            rules = better
        return problem.best_order(rules, self.beam)
