"""`pslpipe run --time` and `--ordinal`."""

from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from pslpipe import Learner


def _horizons(_: object, __: object, text: str | None) -> list[float] | None:
    try:
        return None if text is None else list(map(float, text.split(",")))
    except ValueError as error:
        raise click.BadParameter("give a time, or several, as in 1826,365") from error


class OutcomeStep:
    options = (
        click.Option(
            ["--time"], metavar="COL", help="The follow-up time, at which --target tells an event from censoring."
        ),
        click.Option(
            ["--horizon"], callback=_horizons, metavar="T[,T]", help="Give the risk by this time, and by others too."
        ),
        click.Option(
            ["--censored"], multiple=True, metavar="LABEL", help="A label for censoring, if there are competing events."
        ),
        click.Option(
            ["--ordinal"], is_flag=True, help="The outcome has an order: by number, or by --ordered TARGET=A,B,C."
        ),
    )

    def outputs(self, **_: Any) -> list[str | None]:
        return []

    def prepare(
        self, learner: Learner, target: str | None, time: str | None, horizon: Any, censored: Any, ordinal: bool
    ) -> Learner:
        if (time is None) != (horizon is None) or (censored and not time) or (time and ordinal):
            raise click.UsageError("--time and --horizon go together, --censored needs them, and --ordinal does not.")
        if time:
            from pslpipe_plugins.outcomes.follow_up import FollowUp

            return learner.set_params(outcome=FollowUp(horizon, time=time, censored=censored))
        if ordinal:
            from pslpipe_plugins.outcomes.ordered import Ordered

            orders = dict(learner.ordered or {})
            own = [orders.pop(name) for name in list(orders) if str(name).lower() == str(target).lower()]
            return learner.set_params(outcome=Ordered(next(iter(own), None)), ordered=orders)
        return learner

    def __call__(self, run: Any, **_: Any) -> None:
        """All is done before the fit."""
