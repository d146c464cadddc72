"""A card's questions in the terminal, one at a time."""

from pslpipe import Component, hookimpl


@hookimpl
def pslpipe_commands() -> list[Component]:
    return [Component("ask", "Work a card for one case, question by question", f"{__name__}.command:command")]
