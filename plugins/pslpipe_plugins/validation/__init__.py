"""Honest figures for a card: by resampling the whole pipeline, or on outside data."""

from typing import Any

from pslpipe import Component, hookimpl, hookspec


class Hooks:
    @hookspec
    def pslpipe_assessments(self) -> list[Component]:  # type: ignore[empty-body]
        """Further sections and plots of a validation: `f(validation, sample, held_out)` gives a `Further`."""


@hookimpl
def pslpipe_addhooks(manager: Any) -> None:
    manager.add_hookspecs(Hooks)


@hookimpl
def pslpipe_commands() -> list[Component]:
    return [Component("evaluate", "Judge a saved card on outside data", f"{__name__}.command:command")]


@hookimpl
def pslpipe_run_steps() -> list[Component]:
    return [
        Component("validate", "Full validation, and the report", f"{__name__}.step:ValidateStep"),
        Component("out-of-time", "--test-after", f"{__name__}.out_of_time:OutOfTimeStep"),
    ]


@hookimpl
def pslpipe_estimators() -> list[Component]:
    return [
        Component("validate", "Cross-validation and the bootstrap", f"{__name__}.internal:validate"),
        Component("evaluate", "A card's figures on outside data", f"{__name__}.external:evaluate"),
        Component("recalibrate", "A card's rules with new risks", f"{__name__}.external:recalibrate"),
    ]
