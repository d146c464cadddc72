"""`pslpipe run --scale`."""

from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from pslpipe import Learner


def _scale(_: object, __: object, text: str | None) -> dict[str, float] | None:
    try:
        return (
            None
            if text is None
            else dict(zip(("points", "odds", "double_every"), map(float, text.split(":")), strict=True))
        )
    except ValueError as error:
        raise click.BadParameter(
            "give points, their odds, and the points that double those, as in 600:50:20"
        ) from error


class ScaleStep:
    options = (
        click.Option(
            ["--scale"],
            callback=_scale,
            metavar="600:50:20",
            help="A scorecard: 600 points are 50 to 1, and 20 double that.",
        ),
        click.Option(
            ["--approval-rate"],
            type=float,
            metavar="SHARE",
            help="With --scale, set the cut-off that approves so many.",
        ),
    )

    def outputs(self, **_: Any) -> list[str | None]:
        return []

    def learner(self, scale: dict[str, float] | None, approval_rate: float | None) -> Learner | None:
        if approval_rate is not None and scale is None:
            raise click.UsageError("--approval-rate needs --scale.")
        if scale is None:
            return None
        from pslpipe_plugins.credit.estimator import CreditScorecard

        return CreditScorecard().set_params(**scale, approval_rate=approval_rate)

    def __call__(self, run: Any, **_: Any) -> None:
        """All is done by the learner."""
