from __future__ import annotations

from typing import Any

import click

import pslpipe
from pslpipe.cli import check_outputs, reads_tables, takes_weights


@reads_tables
@takes_weights
@click.command()
@click.argument("points")
@click.argument("data")
@click.option("--target", required=True, metavar="COL", help="The column that the score predicts.")
@click.option("--positive", metavar="LABEL", help="The label of the event.")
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
    out: str | None,
    reading: pslpipe.ReadOptions,
    **components: str,
) -> None:
    """Find the best order for the items of an existing score, and calibrate each stage on the table DATA.

    POINTS is a table with the columns column, operator, value and points. The operators are >, >=, <, <=, =, missing
    and in, whose values are separated by |.
    """
    check_outputs([out], [points, data])
    import attrs

    from pslpipe_plugins.cascadize.fitting import cascadize
    from pslpipe_plugins.cascadize.items import FIELDS, read_items
    from pslpipe_plugins.commands.samples import evident_event, read_sample

    score = pslpipe.read_table(points, pslpipe.ReadOptions(expected=FIELDS, text=["column"], keep_last_row=True))
    codes = [item.column for item in read_items(score) if item.operator == "in"]
    sample = read_sample(data, attrs.evolve(reading, text=codes), target, weight=weight, survey=survey_weights)
    event = positive or evident_event(sample.y)
    settings: dict[str, Any] = {
        "positive": event,
        "missing_values": attrs.evolve(reading, outcomes=[target]).markers_by_column(list(sample.X.columns)),
        "survey_weights": sample.survey,
        **components,
    }
    card = cascadize(score, sample.X, sample.y, sample.weights, **settings)
    if out:
        card.save(out)
    click.echo(card.describe())
