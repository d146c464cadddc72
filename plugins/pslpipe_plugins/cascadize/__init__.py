"""An existing score as a scoring list: its items in their best order, with a calibrated risk after each."""

from pslpipe import Component, hookimpl


@hookimpl
def pslpipe_commands() -> list[Component]:
    return [Component("cascadize", "Order and calibrate an existing score", f"{__name__}.command:command")]


@hookimpl
def pslpipe_estimators() -> list[Component]:
    return [Component("cascadize", "An existing score as a card", f"{__name__}.fitting:cascadize")]
