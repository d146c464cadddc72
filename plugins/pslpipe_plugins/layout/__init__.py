"""A card for people to read: as text, and as words and rows of cells for other exporters."""

from pslpipe import Component, hookimpl


@hookimpl
def pslpipe_exporters() -> list[Component]:
    return [Component("text", "The printed card", f"{__name__}.text:Text")]
