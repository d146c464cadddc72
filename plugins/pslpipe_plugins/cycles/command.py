import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import pslpipe
from pslpipe import DataError, SettingError
from pslpipe.cli import check_outputs, print_json, reads_tables
from pslpipe_plugins.layout.words import aligned, printable

FILE = click.Path(exists=True, dir_okay=False)
TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".parquet"}


@click.group()
def cycles() -> None:
    """Find the routine that a log of actions repeats."""


@cycles.command
@click.argument("cases", nargs=-1, type=FILE)
@click.option("--out", required=True, metavar="FILE", help="Save the weights as JSON.")
@click.option("--invented", type=click.IntRange(0), default=0, metavar="N", help="Add N invented cases.")
@click.option("--degree", type=click.IntRange(1, 2), default=1, show_default=True, help="The degree of the polynomial.")
@click.option("--top", type=click.IntRange(1), default=1, show_default=True, help="Minimise the mean loss of so many.")
@click.option("--trials", type=click.IntRange(1), default=120, show_default=True)
@click.option("--tune-models", is_flag=True, help="Tune the options that the models declare, too.")
@click.option("--seed", "random_state", type=click.IntRange(0), default=0, show_default=True)
def tune(cases: tuple[str, ...], out: str, invented: int, **settings: Any) -> None:
    """Tune the ranking on CASES: files with one JSON object a line, each with "actions" and "targets"."""
    check_outputs([out], list(cases))
    from pslpipe_plugins.cycles import tuning
    from pslpipe_plugins.cycles.invented import invent_cases

    weights = tuning.tune([*_cases(cases), *invent_cases(invented, settings["random_state"])], **settings)
    weights.save(out)
    report = weights.report
    losses = [[name, f"{loss:.3f}"] for name, loss in report["held_out_loss"].items()]
    matters = sorted(report["loss_added_without"].items(), key=lambda pair: -pair[1])
    click.echo(aligned([[f"ranking of {report['held_out_cases']} held-out cases", "loss"], *losses]) + "\n")
    click.echo(
        aligned(
            [
                ["metric", "weight", "loss added without it"],
                *([n, f"{weights.terms[n]:+.2f}", f"{v:.3f}"] for n, v in matters),
            ]
        )
    )


@reads_tables
@cycles.command
@click.argument("log")
@click.option(
    "--column", "columns", multiple=True, metavar="COL", help="LOG is a table, and this column is part of an action."
)
@click.option("--top", type=click.IntRange(1), default=3, show_default=True)
@click.option("--weights", type=FILE, help="From `pslpipe cycles tune`.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def suggest(
    log: str, columns: tuple[str, ...], top: int, weights: str | None, as_json: bool, reading: pslpipe.ReadOptions
) -> None:
    """Suggest the cycles that LOG repeats. It has one action a line, or is a table; - is standard input."""
    from pslpipe_plugins.cycles import Weights, suggesting

    if not columns and Path(log).suffix.lower() in TABLE_SUFFIXES:
        raise SettingError(f"{log} is a table: name the columns that make up an action with --column.")
    actions = (
        _table_actions(log, columns, reading)
        if columns
        else [line.strip() for line in _lines(log, reading.encoding) if line.strip()]
    )
    found = suggesting.suggest(actions, top, Weights.load(weights) if weights else None)
    if not found:
        click.echo(f"No cycle is repeated in these {len(actions):,} actions.", err=True)
    if as_json:
        print_json([suggestion._asdict() for suggestion in found])
        return
    for place, (cycle, score, metrics) in enumerate(found, 1):
        summary = (
            f"repeated {metrics['repetitions']:.1f} times, {metrics['coverage']:.0%} of the log, score {score:.2f}"
        )
        click.echo(
            "\n".join(
                [
                    f"{place}. {len(cycle)} action(s), {summary}",
                    *(f"     {printable(str(a))}" for a in cycle),
                ]
            )
        )


def _table_actions(path: str, columns: tuple[str, ...], reading: pslpipe.ReadOptions) -> list[str]:
    import attrs

    from pslpipe.table import Table

    frame = pslpipe.read_table(path, attrs.evolve(reading, expected=columns, numbers=(), keep_last_row=True))
    parts = frame.iloc[:, [Table(frame).find(name) for name in columns]].astype(str).fillna("")
    first_spelling: dict[str, str] = {}
    actions = (":".join(cell.strip() for cell in row) for row in parts.itertuples(index=False))
    return [first_spelling.setdefault(action.lower(), action) for action in actions if action.strip(":")]


def _lines(path: str, encoding: str | None = None) -> list[str]:
    from pslpipe_plugins.readers.encoding import encoding_of

    with click.open_file(path, "rb") as stream:
        content: bytes = stream.read()
    try:
        return content.decode(encoding or encoding_of(content, path)).splitlines()
    except (UnicodeError, LookupError) as error:
        raise DataError(f"{path} cannot be read as {encoding} ({error}).") from error


def _cases(paths: tuple[str, ...]) -> Iterator[Any]:
    for path in paths:
        for number, line in enumerate(_lines(path), 1):
            try:
                yield from [json.loads(line)] if line.strip() else []
            except ValueError as error:
                raise DataError(f"Line {number} of {path} is not JSON: {error}") from error
