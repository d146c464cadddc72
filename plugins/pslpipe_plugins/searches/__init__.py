"""Searches: which rules, in which order."""

from pslpipe import Component, hookimpl


@hookimpl
def pslpipe_searches() -> list[Component]:
    return [
        Component(
            "stepwise", "Greedy, with points refitted and early rules revisited", f"{__name__}.stepwise:Stepwise"
        ),
        Component("greedy", "The best next rule, stage by stage, as in the paper", f"{__name__}.greedy:Greedy"),
        Component("lookahead", "The next rule that starts the best run of rules", f"{__name__}.lookahead:Lookahead"),
        Component(
            "global-ordering", "Columns ranked once, then fitted in order", f"{__name__}.global_ordering:GlobalOrdering"
        ),
        Component("refine", "Each rule chosen again, then the best order", f"{__name__}.refine:Refine"),
    ]
