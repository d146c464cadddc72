import attrs

from pslpipe import Choice, CodedRule, Problem, number_option

Run = tuple[Choice, ...]


@attrs.frozen
class Lookahead:
    """Tries runs of `depth` rules, and commits the first rule of the run with the lowest cascade loss.

    A beam keeps the best `width` runs of each length, so the time grows with depth × width. `exhaustive` tries every
    run, as the paper does, in a time that grows with the number of candidates to the power of the depth.
    """

    depth: int = number_option(2, 1, whole=True)
    width: int = number_option(8, 1, whole=True)
    shortlist: int | None = number_option(24, 1, whole=True, optional=True)
    exhaustive: bool = attrs.field(default=False, validator=attrs.validators.instance_of(bool))

    def __call__(self, problem: Problem) -> list[CodedRule]:
        committed: Run = ()
        while len(best := self._best_run(problem, committed)) > len(committed):
            committed = best[: len(committed) + 1]
        return [choice.rule for choice in committed]

    def _best_run(self, problem: Problem, committed: Run) -> Run:
        runs = [committed]
        for step in range(min(self.depth, problem.max_rules - len(committed)), 0, -1):
            grown = [longer for run in runs for longer in self._grow(problem, run, last=step == 1)]
            length = max(map(len, grown))
            # The sort is stable, so a tie goes to the run that the greedy order prefers.
            grown.sort(key=lambda run: round(problem.cascade_loss(run, length), 10))
            runs = grown if self.exhaustive else grown[: self.width]
        return runs[0]

    def _grow(self, problem: Problem, run: Run, last: bool) -> list[Run]:
        rules = [choice.rule for choice in run]
        if self.exhaustive:
            choices = problem.extend(rules, keep=1 if last else None)
        else:
            choices = problem.extend(rules, keep=self.width, shortlist=self.shortlist)
        return [(*run, choice) for choice in choices] or [run]
