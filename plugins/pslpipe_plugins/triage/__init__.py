"""Columns that are no predictors, whatever they seem to say about the outcome."""

from pslpipe import Component, hookimpl


@hookimpl
def pslpipe_triages() -> list[Component]:
    return [Component("standard", "Leaves out people, identifiers, free text and dates", f"{__name__}.survey:Standard")]
