"""The hooks. Each `pslpipe_<family>` hook returns `Component`s that keep the contract named in its docstring."""

# mypy: disable-error-code="empty-body"
import pluggy

from pslpipe.plugin.component import Component, hookspec


@hookspec
def pslpipe_binarizers() -> list[Component]:
    """Which cuts of a column to try: `Binarizer`."""


@hookspec
def pslpipe_calibrators() -> list[Component]:
    """From count tables to risks: `Calibrator`."""


@hookspec
def pslpipe_losses() -> list[Component]:
    """From count tables and risks to a stage loss: `StageLoss`."""


@hookspec
def pslpipe_searches() -> list[Component]:
    """Which rules, in which order: `Search`."""


@hookspec
def pslpipe_guides() -> list[Component]:
    """From rows to the soft labels that a search approximates: `Guide`."""


@hookspec
def pslpipe_outcomes() -> list[Component]:
    """Outcomes other than plain classes: `OutcomeKind`."""


@hookspec
def pslpipe_triages() -> list[Component]:
    """Which columns are no predictors: `Triage`."""


@hookspec
def pslpipe_scorers() -> list[Component]:
    """A figure of merit for predictions, in reports or as a stage loss: `Scorer`."""


@hookspec
def pslpipe_exporters() -> list[Component]:
    """From a card to text or bytes: `Exporter`."""


@hookspec
def pslpipe_readers() -> list[Component]:
    """From a file to frames: `Reader`."""


@hookspec
def pslpipe_backends() -> list[Component]:
    """Counting for one kind of data: `Backend`."""


@hookspec
def pslpipe_commands() -> list[Component]:
    """Subcommands of `pslpipe`: each a `click.Command`, which raises `PslpipeError` on bad input."""


@hookspec
def pslpipe_checks() -> list[Component]:
    """What `check_component` runs for the family that has the component's name: a function of the thing to check."""


@hookspec
def pslpipe_estimators() -> list[Component]:
    """Estimators, functions and types that `from pslpipe import name` finds, by the component's name."""


@hookspec
def pslpipe_addhooks(manager: pluggy.PluginManager) -> None:
    """Add hook specs with `manager.add_hookspecs`. A spec `pslpipe_<family>()` without arguments is a new family."""
