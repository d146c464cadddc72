import attrs

from pslpipe import CodedRule, Problem, number_option


@attrs.frozen
class Greedy:
    """The best next rule, stage by stage. `shortlist` conditions are judged exactly at each; None judges all."""

    shortlist: int | None = number_option(6, 1, whole=True, optional=True)

    def __call__(self, problem: Problem) -> list[CodedRule]:
        rules: list[CodedRule] = []
        while choices := problem.extend(rules, shortlist=self.shortlist):
            rules.append(choices[0].rule)
        return rules
