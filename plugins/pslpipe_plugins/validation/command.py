"""`pslpipe evaluate`, and the validation options of `pslpipe run`."""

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

        sample, folds, refits = run.sample, max(run.n_folds, 2), DEFAULT_REFITS if bootstrap is None else bootstrap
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
        _write(report, lambda: result.report(run.threshold))


@pslpipe.reads_tables
@pslpipe.takes_threshold
@click.command(params=list(SHARED))
@click.argument("card_file", metavar="CARD", type=click.Path(exists=True, dir_okay=False))
@click.argument("data")
@click.option("--target", metavar="COL", help="The outcome's column.  [default: the card's]")
@click.option("--no-outcome", is_flag=True, help="The outcomes are not known yet: measure only the population's shift.")
@click.option("--weight", metavar="COL", help="The column of sample weights.")
@click.option("--group", metavar="COL", help="Rows that share this column's value count as one unit in the intervals.")
@click.option(
    "--survey-weights", is_flag=True, default=None, help="Whole weights are no frequencies.  [default: as in the fit]"
)
@click.option("--true-labels", is_flag=True, help="For a PU card: this table's outcomes are complete.")
@click.option("--recalibrate", "out", metavar="FILE", help="Save the card's rules with this table's risks.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    card_file: str,
    data: str,
    target: str | None,
    no_outcome: bool,
    weight: str | None,
    group: str | None,
    out: str | None,
    report: str | None,
    threshold: float | None,
    as_json: bool,
    reading: pslpipe.ReadOptions,
    **options: Any,
) -> None:
    """Judge a saved card on the table DATA, which it has never seen."""
    pslpipe.check_outputs([out, *ValidateStep().outputs(report)], [card_file, data])
    import attrs

    from pslpipe_plugins.validation.external import evaluate, recalibrate

    card = pslpipe.card_for(card_file, reading)
    if out and (no_outcome or (card.prior and not options["true_labels"])):
        raise pslpipe.SettingError("Recalibration needs the true outcomes; for a PU card, say so with --true-labels.")
    reading = pslpipe.reading_for(card, reading)
    numbers = [*(reading.numbers or ()), *filter(None, [target or card.outcome.name, weight, options["by"]])]
    if no_outcome:
        if group or options["by"]:
            raise pslpipe.SettingError("--group and --by need outcomes.")
        frame = pslpipe.read_table(data, attrs.evolve(reading, numbers=numbers))
        result = evaluate(
            card, frame, None, frame.iloc[:, pslpipe.Table(frame).find(weight)] if weight else None, **options
        )
    else:
        target = target or card.outcome.name
        text = [*reading.text, *[target] * isinstance(card.outcome.event or card.outcome.classes[0], str)]
        sample = pslpipe.read_sample(
            data, attrs.evolve(reading, numbers=numbers, text=text), target, weight=weight, group=group
        )
        result = evaluate(card, sample.X, sample.y, sample.weights, groups=sample.groups, **options)
        if out:
            recalibrate(card, sample.X, sample.y, sample.weights, survey_weights=options["survey_weights"]).save(out)
    _write(report, lambda: result.report(pslpipe.threshold_of(threshold)))
    if as_json:
        pslpipe.print_json(result.to_dict())
    else:
        click.echo(str(result))


def _write(path: str | None, page: Any) -> None:
    if path:
        with pslpipe.atomic_write(path) as stream:
            stream.write(page())
