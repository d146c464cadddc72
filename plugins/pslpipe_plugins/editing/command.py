"""`pslpipe edit`."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from pslpipe import SettingError
from pslpipe.cli import EXISTING_FILE, check_outputs, makes_card, notice, reads_tables, takes_weights

if TYPE_CHECKING:
    from pslpipe import ReadOptions

EXAMPLE = """\b
Example:
  pslpipe edit card.json patients.csv --cut age=65,75 --drop smoker --out edited.json"""


def _lists(_: object, option: Any, pairs: Iterable[str]) -> dict[str, list[str]]:
    """The values by column, from options of the form COL=A,B. Those for one column add up."""
    found: dict[str, list[str]] = {}
    for name, sign, text in ([*re.split("([<>]=?|=)", pair, maxsplit=1), "", ""][:3] for pair in pairs):
        if not (name and text):
            raise SettingError(f"{option.opts[0]} takes {option.metavar}.")
        found.setdefault(name, []).extend(sign * (sign != "=") + value for value in text.split(","))
    return found


def _numbers(context: object, option: Any, pairs: Iterable[str]) -> dict[str, list[float]]:
    try:
        return {name: list(map(float, texts)) for name, texts in _lists(context, option, pairs).items()}
    except ValueError as error:
        raise SettingError(f"{option.opts[0]} takes numbers, as in {option.metavar}.") from error


def _steps(context: object, option: Any, texts: tuple[str, ...]) -> Any:
    if len(texts) == 1 and "=" not in texts[0]:
        return _numbers(context, option, [f"all={texts[0]}"])["all"][0]
    return {name: step for name, (step, *_) in _numbers(context, option, texts).items()}


@reads_tables
@makes_card
@takes_weights
@click.command(epilog=EXAMPLE)
@click.argument("card_file", metavar="CARD", type=EXISTING_FILE)
@click.argument("data")
@click.option(
    "--cut",
    "cuts",
    multiple=True,
    callback=_lists,
    metavar="COL=65,75",
    help="New cuts: 'up to 65', and so on. 'COL>=65' gives 'from 65'.",
)
@click.option(
    "--bands",
    "groups",
    multiple=True,
    callback=_lists,
    metavar="COL=A|B,C",
    help="New bands of categories. The others make one more.",
)
@click.option(
    "--points", multiple=True, callback=_numbers, metavar="COL=0,1,2", help="The points of each band, upward."
)
@click.option("--missing-points", multiple=True, callback=_numbers, metavar="COL=0", help="The points for 'not known'.")
@click.option("--drop", multiple=True, metavar="COL", help="Stop asking for this column.")
@click.option("--add", multiple=True, metavar="COL", help="Ask for this column too.")
@click.option("--order", metavar="COL,COL", help="Ask for these first, in this order.")
@click.option(
    "--round", "round_to", multiple=True, callback=_steps, metavar="[COL=]STEP", help="Round cuts to such steps."
)
@click.option("--target", metavar="COL", help="The outcome's column.  [default: the card's]")
@click.option("--event-rate", type=float, metavar="SHARE", help="The true share of events.  [default: the card's]")
@click.option("--out", metavar="FILE", help="Save the edited card as JSON.")
def command(
    card_file: str,
    data: str,
    target: str | None,
    weight: str | None,
    survey_weights: bool | None,
    drop_blank_outcomes: bool,
    groups: dict[str, list[str]],
    order: str | None,
    event_rate: float | None,
    labels: str | None,
    out: str | None,
    reading: ReadOptions,
    **options: Any,
) -> None:
    """Change a saved card, and fit its risks again on the table DATA.

    A question with new bands gets new points, unless you give them. All else stays as it was.
    """
    check_outputs([out], [card_file, data, labels])
    import attrs

    from pslpipe.table import Column
    from pslpipe_plugins.commands.samples import sample_for
    from pslpipe_plugins.commands.scoring import card_for
    from pslpipe_plugins.editing.before_and_after import before_and_after
    from pslpipe_plugins.editing.edits import edit

    card = card_for(card_file, reading).with_labels(labels)
    sample = sample_for(
        [card],
        data,
        reading,
        target,
        weight=weight,
        survey=survey_weights,
        drop_blank=drop_blank_outcomes,
        all_columns=True,
    )
    if isinstance(name := card.pipeline.get("weights"), str) and name in sample.X and not weight:
        sample = attrs.evolve(sample, weights=Column(name).read(sample.X[name].values))
    elif card.pipeline.get("weights") and not weight:
        notice(
            "The card was fitted with weights, and these rows have none. If they need some, name them with --weight."
        )
        sample = attrs.evolve(sample, weights=[1] * len(sample))
    choices = {name: options.pop(name) for name in ("threshold", "min_sensitivity", "risk_groups")}
    options |= {"groups": {name: [band.split("|") for band in bands] for name, bands in groups.items()}}
    options |= {"order": order and order.split(","), "survey_weights": sample.survey, "labels": labels}
    if markers := reading.markers_by_column(list(sample.X.columns)):
        options["missing_values"] = markers
    options |= {} if event_rate is None else {"event_rate": event_rate}
    edited = edit(card, sample.X, sample.y, sample.weights, **options).with_choices(**choices)
    if out:
        edited.save(out)
    is_refitted = edited.stages is not card.stages
    change = before_and_after(card, edited, sample) if is_refitted else "No question has changed, and so no risk has."
    click.echo(f"{edited.describe()}\n\n{change}")
