"""The validation options of `pslpipe run`."""

from __future__ import annotations

from typing import Any

import click

import pslpipe
from pslpipe_plugins.plotting import REPORT_EXTRA

SHARED = [
    click.Option(
        ["--report"], metavar="FILE", help="Write the card, a calculator and its validation as one HTML page."
    ),
    click.Option(["--by"], metavar="COL", help="Give results for each subgroup of this column too."),
    click.Option(["--scorer", "scorers"], multiple=True, metavar="NAME", help="Report this scorer too."),
]
DEFAULT_REFITS = 200


class ValidateStep:
    """Any of its options replaces the short cross-validation with the full one."""

    options = (
        click.Option(
            ["--validate"], is_flag=True, help="Add intervals, calibration, the bootstrap, stability and baselines."
        ),
        click.Option(
            ["--bootstrap"], type=click.IntRange(0), metavar="N", help=f"Bootstrap refits.  [default: {DEFAULT_REFITS}]"
        ),
        *SHARED,
    )

    def outputs(self, report: str | None, **_: Any) -> list[str | None]:
        if report:
            REPORT_EXTRA.require("--report")
        return [report]

    def __call__(
        self, run: pslpipe.Run, validate: bool, bootstrap: int | None, report: str | None, **options: Any
    ) -> None:
        if not (validate or report or bootstrap is not None or any(options.values())):
            return
        from pslpipe_plugins.validation import internal

        sample, folds, refits = run.sample, run.n_folds, DEFAULT_REFITS if bootstrap is None else bootstrap
        with pslpipe.progress("Validating", folds + refits) as advance:
            result = internal.validate(
                run.estimator,
                sample.X,
                sample.y,
                sample.weights,
                groups=sample.groups,
                folds=folds,
                bootstrap=refits,
                on_refit=advance,
                **options,
            )
        run.validated = True
        run.text.append(str(result))
        run.content["validation"] = result.to_dict()
        write_report(report, result, run.threshold)


def write_report(path: str | None, result: Any, threshold: float) -> None:
    if path:
        with pslpipe.atomic_write(path) as stream:
            stream.write(result.report(threshold))
