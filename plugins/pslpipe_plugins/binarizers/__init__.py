"""Binarizers: which cuts of a column to try, given the rules so far."""

from pslpipe import Component, hookimpl


@hookimpl
def pslpipe_binarizers() -> list[Component]:
    return [
        Component("scan", "Every cut, with every score", f"{__name__}.scan:Scan"),
    ]
