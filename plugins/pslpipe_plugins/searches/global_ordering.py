import attrs

from pslpipe import CodedRule, Problem, number_option


@attrs.frozen
class GlobalOrdering:
    """Ranks the columns once, each by its best rule alone, then fits one rule for each in that order.

    It counts all columns only once, but cannot see that two columns say the same.
    """

    shortlist: int | None = number_option(6, 1, whole=True, optional=True)

    def __call__(self, problem: Problem) -> list[CodedRule]:
        rules: list[CodedRule] = []
        while not problem.has_prefix(rules) and (required := problem.extend(rules)):
            rules.append(required[0].rule)
        ranking = problem.rank_columns(rules, screened=self.shortlist is not None)
        rules += [choice.rule for choice in ranking[:1] if problem.beats_chance(rules, choice)]
        for column in (choice.rule.column for choice in ranking[1:]):
            rules += [choice.rule for choice in problem.extend(rules, shortlist=self.shortlist, columns=[column])]
        # What is left of the rules goes to further bands of those columns.
        asked = sorted({rule.column for rule in rules})
        while asked and (choices := problem.extend(rules, shortlist=self.shortlist, columns=asked)):
            rules.append(choices[0].rule)
        return rules
