"""What the hooks of `pslpipe run` promise."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Protocol

import click

if TYPE_CHECKING:
    from pslpipe_plugins.commands.result import Run


class RunStep(Protocol):
    """Adds `options` to `pslpipe run`. Both methods get those options' values by name, on every run.

    `outputs` comes before any work, and names the files that the step will write. The call comes after the fit, and may
    add to `run.text` and `run.content`. Three optional methods come before the fit, in this order: `learner(**values)` may
    give one of another class, `prepare(learner, target, **values)` returns it with further settings, and
    `rows(learner, sample, **values)` returns the rows to learn from.
    The step's module must import nothing heavy, since `run --help` loads it.
    """

    @property
    def options(self) -> Sequence[click.Option]: ...

    def outputs(self, **values: Any) -> list[str | None]: ...

    def __call__(self, run: Run, /, **values: Any) -> None: ...


class Cluster(Protocol):
    """Runs a fit on other machines."""

    def connected(self, address: str, /) -> AbstractContextManager[None]:
        """While it is open, the work of partitioned frames and of joblib goes to the scheduler at this address."""

    def read(self, source: str, /) -> Any:
        """The files as a partitioned frame that a `Backend` accepts, or None if they are to be read in memory."""
