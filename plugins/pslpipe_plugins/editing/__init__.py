"""The expert's last word: changing a card, and choosing among others."""

from pslpipe import Component, hookimpl


@hookimpl
def pslpipe_commands() -> list[Component]:
    return [Component("edit", "Change a saved card, and fit its risks again", f"{__name__}.command:command")]


@hookimpl
def pslpipe_run_steps() -> list[Component]:
    return [Component("alternatives", "Other cards that are about as good", f"{__name__}.step:AlternativesStep")]


@hookimpl
def pslpipe_estimators() -> list[Component]:
    return [
        Component("edit", "A card with the user's changes", f"{__name__}.edits:edit"),
        Component("alternatives", "Cards that ask for other columns", f"{__name__}.alternatives:alternatives"),
        Component("stand_ins", "What could replace each question", f"{__name__}.alternatives:stand_ins"),
    ]
