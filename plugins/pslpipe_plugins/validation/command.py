"""`pslpipe evaluate`."""

from typing import Any

import click

import pslpipe
from pslpipe import SettingError
from pslpipe.cli import check_outputs, print_json, reads_tables, takes_threshold, takes_weights
from pslpipe_plugins.validation.step import SHARED, ValidateStep, write_report


@reads_tables
@takes_threshold
@takes_weights
@click.command(params=list(SHARED))
@click.argument("card_file", metavar="CARD", type=click.Path(exists=True, dir_okay=False))
@click.argument("data")
@click.option("--target", metavar="COL", help="The outcome's column.  [default: the card's]")
@click.option("--no-outcome", is_flag=True, help="The outcomes are not known yet: measure only the population's shift.")
@click.option("--positive", metavar="LABEL", help="The event's label, if it is not the card's.")
@click.option("--group", metavar="COL", help="Rows that share this column's value count as one unit in the intervals.")
@click.option(
    "--event-rate", type=float, metavar="SHARE", help="The true share of events, if this table was down-sampled."
)
@click.option("--true-labels", is_flag=True, help="For a PU card: this table's outcomes are complete.")
@click.option("--recalibrate", "out", metavar="FILE", help="Save the card's rules with this table's risks.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    card_file: str,
    data: str,
    target: str | None,
    positive: str | None,
    no_outcome: bool,
    weight: str | None,
    group: str | None,
    drop_blank_outcomes: bool,
    out: str | None,
    report: str | None,
    threshold: float | None,
    as_json: bool,
    reading: pslpipe.ReadOptions,
    **options: Any,
) -> None:
    """Judge a saved card on the table DATA, which it has never seen."""
    check_outputs([out, *ValidateStep().outputs(report)], [card_file, data, options["compare"]])
    import attrs

    from pslpipe.table import Table
    from pslpipe_plugins.commands.samples import sample_for
    from pslpipe_plugins.commands.scoring import card_for, reading_for
    from pslpipe_plugins.validation.external import evaluate, recalibrate, relabelled

    card = card_for(card_file, reading).with_threshold(threshold)
    if out and (no_outcome or (card.prior and not options["true_labels"])):
        raise SettingError("Recalibration needs the true outcomes; for a PU card, say so with --true-labels.")
    other = options["compare"] = options["compare"] and card_for(options["compare"], reading)
    if no_outcome:
        if group or other or options["event_rate"]:
            raise SettingError("--group, --compare and --event-rate need outcomes, since they treat the events apart.")
        reading = reading_for(card, reading)
        frame = pslpipe.read_table(
            data, attrs.evolve(reading, numbers=[*(reading.numbers or ()), *filter(None, [weight, options["by"]])])
        )
        result = evaluate(card, frame, None, frame.iloc[:, Table(frame).find(weight)] if weight else None, **options)
    else:
        rows = {
            "weight": weight,
            "group": group,
            "survey": options["survey_weights"],
            "drop_blank": drop_blank_outcomes,
        }
        sample = sample_for([card, *filter(None, [other])], data, reading, target, numbers=[options["by"]], **rows)
        if positive is not None:
            sample = relabelled(sample, positive, card)
        result = evaluate(card, sample.X, sample.y, sample.weights, groups=sample.groups, **options)
        result = result.with_dropped(sample.n_dropped)
        if out:
            sample = sample.at_rate(card, options["event_rate"])
            recalibrate(card, sample.X, sample.y, sample.weights, survey_weights=sample.survey).save(out)
    write_report(report, result)
    if as_json:
        print_json(result.to_dict())
    else:
        click.echo(str(result))
