from typing import Any

import click

import pslpipe
from pslpipe.cli import check_outputs, makes_card, reads_tables, takes_weights
from pslpipe_plugins.commands.settings import column_orders
from pslpipe_plugins.outcomes.step import OutcomeStep


@reads_tables
@makes_card
@takes_weights
@click.command(params=list(OutcomeStep.options))
@click.argument("points")
@click.argument("data")
@click.option("--target", required=True, metavar="COL", help="The column that the score predicts.")
@click.option("--positive", metavar="LABEL", help="The label of the event.")
@click.option("--higher-is-safer", is_flag=True, help="In this score, more points mean a lower risk.")
@click.option(
    "--ordered", multiple=True, callback=column_orders, metavar="TARGET=A,B,C", help="With --ordinal, the grades."
)
@click.option("--calibrator", default="smooth", show_default=True, metavar="NAME")
@click.option("--stage-loss", default="log-loss", show_default=True, metavar="NAME")
@click.option("--out", metavar="FILE", help="Save the card as JSON.")
def command(
    points: str,
    data: str,
    target: str,
    positive: str | None,
    weight: str | None,
    survey_weights: bool | None,
    drop_blank_outcomes: bool,
    out: str | None,
    reading: pslpipe.ReadOptions,
    **options: Any,
) -> None:
    """Find the best order for the items of an existing score, and calibrate each stage on the table DATA.

    POINTS is a table with the columns column, operator, value and points. The operators are >, >=, <, <=, =, missing,
    between (as in 91 to 100) and in, whose values are separated by |. Rows on different columns that have the same
    name in a fifth column, item, give their points once if either is met.
    """
    check_outputs([out], [points, data, options["labels"]])
    import attrs

    from pslpipe_plugins.cascadize.fitting import cascadize
    from pslpipe_plugins.cascadize.items import FIELDS, read_items
    from pslpipe_plugins.commands.samples import evident_event, outcome_caption, read_sample

    score = pslpipe.read_table(
        points, pslpipe.ReadOptions(expected=FIELDS, text=["column", "value", "item"], keep_last_row=True)
    )
    learner = pslpipe.Learner(ordered=options.pop("ordered"))
    kind = (
        OutcomeStep()
        .prepare(learner, target, **{str(o.name): options.pop(str(o.name)) for o in OutcomeStep.options})
        .outcome
    )
    codes = [item.column for item in read_items(score) if item.operator == "in"]
    sample = read_sample(
        data,
        attrs.evolve(reading, text=codes),
        target,
        weight=weight,
        survey=survey_weights,
        drop_blank=drop_blank_outcomes,
        beside=kind.columns if kind else (),
    )
    event = (
        positive if kind else positive or evident_event(sample.y, caption=outcome_caption(sample, options["labels"]))
    )
    settings: dict[str, Any] = {
        "positive": event,
        "outcome": kind,
        "missing_values": attrs.evolve(reading, outcomes=[target]).markers_by_column(list(sample.X.columns)),
        "survey_weights": sample.survey,
        **options,
    }
    card = cascadize(score, sample.X, sample.y, sample.weights, **settings)
    if out:
        card.save(out)
    click.echo(card.describe())
