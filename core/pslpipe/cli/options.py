"""Options that several commands share."""

import functools
from collections.abc import Sequence
from typing import Any

import click

EXISTING_FILE = click.Path(exists=True, dir_okay=False)


def _renamed(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[int, str]:
    parts = [pair.partition("=") for pair in pairs]
    if not all(number.isdecimal() and name for number, _, name in parts):
        raise click.BadParameter("give a column's number and its name, as in 3=weight")
    return {int(number): name for number, _, name in parts}


def _separator(_: click.Context, __: click.Parameter, text: str | None) -> str | None:
    separator = "\t" if text in ("tab", "\\t") else text
    if separator is not None and not (len(separator) == 1 and separator.isascii()):
        raise click.BadParameter("give one character, or 'tab'")
    return separator


def _markers(declared: Sequence[str]) -> dict[str, Any]:
    """`ReadOptions.missing` and `missing_in`. A value such as <=5 names no column."""
    everywhere, by_column = [], dict[str, list[str]]()
    for text in declared:
        name, equals, value = text.partition("=")
        if equals and name.strip("<>~! "):
            by_column.setdefault(name, []).append(value)
        else:
            everywhere.append(text)
    return {"missing": everywhere, "missing_in": by_column}


READING = [
    click.Option(["--sheet"], help="The worksheet to read."),
    click.Option(["--separator"], callback=_separator, help="The character between cells, or 'tab'."),
    click.Option(["--decimal"], type=click.Choice([".", ","]), help="The decimal mark."),
    click.Option(["--encoding"], help="The text encoding."),
    click.Option(["--header-row"], type=click.IntRange(1), metavar="N", help="The row that names the columns."),
    click.Option(["--no-header"], is_flag=True, help="No row names the columns: call them 1, 2, 3 and so on."),
    click.Option(["--skip-row", "skip_rows"], type=int, multiple=True, metavar="N", help="Leave out this row."),
    click.Option(["--keep-last-row"], is_flag=True, help="The last row is a case, though it looks like totals."),
    click.Option(["--rename"], multiple=True, callback=_renamed, metavar="N=NAME", help="Name the N-th column."),
    click.Option(
        ["--missing"], multiple=True, metavar="[COL=]VALUE", help="A value that means 'not known', such as -9999."
    ),
]


def reads_tables(command: click.Command) -> click.Command:
    """Put above `click.command`. Adds the reader's options, and passes them on as one `reading: ReadOptions`."""
    callback: Any = command.callback

    @functools.wraps(callback)
    def with_reading(**values: Any) -> Any:
        from pslpipe.table.reading import ReadOptions  # only here: --help needs no pandas

        options = {str(option.name): values.pop(str(option.name)) for option in READING}
        reading = ReadOptions(**options | _markers(options["missing"]))
        return callback(reading=reading, **values)

    command.params += READING
    command.callback = with_reading
    return command


def takes_weights(command: click.Command) -> click.Command:
    """Put above `click.command`. Adds the options `weight`, `survey_weights` and `drop_blank_outcomes`."""
    command.params += [
        click.Option(
            ["--drop-blank-outcomes"], is_flag=True, help="Leave out the rows without an outcome, and count them."
        ),
        click.Option(["--weight"], metavar="COL", help="The column of sample weights."),
        click.Option(
            ["--survey-weights/--frequency-weights"],
            default=None,
            help="Whether a whole weight stands for people who were not sampled, or counts observed cases.",
        ),
    ]
    return command


THRESHOLD = [
    click.Option(["--threshold"], type=float, metavar="RISK", help="Act above this risk. `run` saves it in the card."),
    click.Option(["--miss-cost"], type=float, metavar="M", help="Or decide as if a miss cost M false alarms."),
]
INTERVAL = [
    click.Option(["--stop-at-interval"], is_flag=True, help="Stop as soon as the interval clears the threshold."),
    click.Option(["--level"], type=float, default=0.95, show_default=True, help="The level of the intervals."),
]


def takes_threshold(command: click.Command) -> click.Command:
    """Put above `click.command`. Adds --threshold and --miss-cost, and passes on one `threshold: float | None`."""
    callback: Any = command.callback

    @functools.wraps(callback)
    def with_threshold(threshold: float | None, miss_cost: float | None, **values: Any) -> Any:
        from pslpipe.card.stopping import threshold_of

        return callback(threshold=threshold_of(threshold, miss_cost), **values)

    command.params += THRESHOLD
    command.callback = with_threshold
    return command


def decides(command: click.Command) -> click.Command:
    """As `takes_threshold`, and passes on `stop_at_interval` and `level` too."""
    takes_threshold(command).params += INTERVAL
    return command


def takes_stage(command: click.Command) -> click.Command:
    """Put above `click.command`. Adds the option `stage`."""
    help_text = "Stop after this many questions; -1 is all.  [default: the card's]"
    command.params.append(click.Option(["--stage"], type=int, metavar="K", help=help_text))
    return command


def _risk_groups(_: click.Context, __: click.Parameter, text: str | None) -> Any:
    """Limits, or a mapping from names to limits."""
    if text is None:
        return None
    parts = [part.strip().rpartition("=") for part in text.split(",")]
    try:
        if not any(name for name, _, _ in parts):
            return [float(limit) for _, _, limit in parts]
        return {name or limit: float(limit) if name else 1.0 for name, _, limit in parts}
    except ValueError as error:
        raise click.BadParameter("give risks such as 0.05,0.2, or name the groups, as in A=0.05,B=0.2,C") from error


FOR_USE = [
    click.Option(
        ["--min-sensitivity"], type=float, metavar="S", help="Choose the highest threshold with this sensitivity."
    ),
    click.Option(["--risk-groups"], callback=_risk_groups, metavar="R,R", help="The limits of groups, as in 0.05,0.2."),
    click.Option(
        ["--labels"], type=EXISTING_FILE, metavar="FILE", help="A table of column,label,unit,values, for the card."
    ),
]


def makes_card(command: click.Command) -> click.Command:
    """As `takes_threshold`, and passes on `min_sensitivity`, `risk_groups` and `labels` too."""
    takes_threshold(command).params += FOR_USE
    return command
