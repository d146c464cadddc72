"""Outcomes that are times to an event, or ordered grades."""

from pslpipe import Component, hookimpl


@hookimpl
def pslpipe_outcomes() -> list[Component]:
    return [
        Component("follow-up", "A time to an event, with censoring", f"{__name__}.follow_up:FollowUp"),
        Component("ordered", "Grades in an order", f"{__name__}.ordered:Ordered"),
    ]


@hookimpl
def pslpipe_run_steps() -> list[Component]:
    return [Component("outcomes", "--time and --ordinal", f"{__name__}.step:OutcomeStep")]


@hookimpl
def pslpipe_estimators() -> list[Component]:
    return [
        Component("SurvivalScoringList", "A card for follow-up times", f"{__name__}.estimators:SurvivalScoringList"),
        Component("OrdinalScoringList", "A card for ordered grades", f"{__name__}.estimators:OrdinalScoringList"),
    ]
