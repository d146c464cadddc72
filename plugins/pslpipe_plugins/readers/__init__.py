"""Readers: from a file to frames."""

from pslpipe import Component, hookimpl


@hookimpl
def pslpipe_readers() -> list[Component]:
    return [
        Component("csv", "Delimited text", f"{__name__}.delimited:Delimited"),
    ]
