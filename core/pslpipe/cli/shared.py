"""What several commands need: the options of the file reader, output, and a progress bar."""

import functools
import glob
import json
import math
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TextIO

import click

from pslpipe.errors import SettingError
from pslpipe.files import atomic_write, require_writable

CARD = click.Path(exists=True, dir_okay=False)
# A file with one of these suffixes would pass for what it is not, if it held a card or other text.
TABLE_SUFFIXES = {".csv", ".tsv", ".gz", ".parquet", ".pq", ".xlsx"}
UNWRITTEN_SUFFIXES = {".xls", ".xlsm", ".ods", ".feather", ".dta", ".sav", ".zip", ".bz2", ".pdf", ".png", ".docx"}
NOT_TABLE_SUFFIXES = {".json", ".jsonl", ".html", ".xml"}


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
    """Put above `click.command`. Adds the options `weight` and `survey_weights`, for `read_sample`."""
    command.params += [
        click.Option(["--weight"], metavar="COL", help="The column of sample weights."),
        click.Option(
            ["--survey-weights/--frequency-weights"],
            default=None,
            help="Whether a whole weight stands for people who were not sampled, or counts observed cases.",
        ),
    ]
    return command


THRESHOLD = [
    click.Option(["--threshold"], type=float, metavar="RISK", help="Decide at this risk.  [default: 0.5]"),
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

        given = threshold is not None or miss_cost is not None
        return callback(threshold=threshold_of(threshold, miss_cost) if given else None, **values)

    command.params += THRESHOLD
    command.callback = with_threshold
    return command


def decides(command: click.Command) -> click.Command:
    """As `takes_threshold`, and passes on `stop_at_interval` and `level` too."""
    takes_threshold(command).params += INTERVAL
    return command


def check_outputs(
    outputs: Sequence[str | None], inputs: Sequence[str | None], tables: Sequence[str | None] = ()
) -> None:
    """Refuse, before any work is done, a file that cannot be written, belies its name, or is another of this command's.

    `outputs` will hold text, and `tables` what `write_table` makes. An input may be a pattern, a folder or `-`.
    """
    written: set[Path] = set()
    for path in filter(None, [*outputs, *tables]):
        target = require_writable(path)
        if target in written or any(_is_read(target, source) for source in filter(None, inputs)):
            raise SettingError(f"Writing {path} would overwrite another file of this command. Choose another name.")
        written.add(target)
        suffix = Path(path).suffix.lower()
        if suffix in UNWRITTEN_SUFFIXES | (NOT_TABLE_SUFFIXES if path in tables else TABLE_SUFFIXES):
            choices = "Use .csv, .tsv, .parquet or .xlsx." if path in tables else "Choose another name."
            raise SettingError(f"{path} would not be a {suffix} file. {choices}")


def _is_read(target: Path, source: str) -> bool:
    if not target.exists():
        return False
    if source == "-":
        with suppress(OSError, ValueError):  # standard input may be no file at all
            return os.path.samestat(os.fstat(sys.stdin.fileno()), target.stat())
        return False
    matches = [Path(match) for match in (source, *glob.glob(source, recursive=True))]  # noqa: PTH207
    return any(match.exists() and (target.samefile(match) or match.resolve() in target.parents) for match in matches)


def output_to(path: str | None) -> AbstractContextManager[TextIO]:
    """A file that is written whole or not at all, or standard output."""
    return atomic_write(path) if path else nullcontext(sys.stdout)


def print_json(content: Any) -> None:
    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {str(name): plain(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    click.echo(json.dumps(plain(content), indent=1, ensure_ascii=False))


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """A bar on standard error, if that is a terminal. Call what it yields after each step."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    columns = (*Progress.get_default_columns()[:3], TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda: bar.advance(task)
