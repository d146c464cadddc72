import attrs

from pslpipe import CodedRule, Problem, number_option


@attrs.frozen
class GlobalOrdering:
    """Ranks the columns once, each by its best rule alone, then fits one rule for each in that order.

    It passes over the table twice whatever the number of stages, but cannot see that two columns say the same.
    """

    shortlist: int | None = number_option(6, 1, whole=True, optional=True)

    def __call__(self, problem: Problem) -> list[CodedRule]:
        rules: list[CodedRule] = []
        while not problem.has_prefix(rules) and (required := problem.extend(rules)):
            rules.append(required[0].rule)
        ranking = problem.rank_columns(rules, screened=self.shortlist is not None)
        rules += [choice.rule for choice in ranking[:1]]
        for choice in ranking[1:]:
            best = problem.extend(rules, shortlist=self.shortlist, columns=[choice.rule.column])
            rules += [choice.rule for choice in best]
        return rules
