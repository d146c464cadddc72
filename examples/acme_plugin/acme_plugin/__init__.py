"""Declares the components. pslpipe imports this on every start, so it imports nothing heavy."""

import pslpipe


@pslpipe.hookimpl
def pslpipe_scorers() -> list[pslpipe.Component]:
    return [pslpipe.Component("spherical", "The spherical score", "acme_plugin.components:spherical")]


@pslpipe.hookimpl
def pslpipe_calibrators() -> list[pslpipe.Component]:
    return [pslpipe.Component("linear", "A straight line through the event rates", "acme_plugin.components:Linear")]
