"""Where a command's results, notices and progress go."""

import glob
import json
import math
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click

from pslpipe.errors import SettingError
from pslpipe.files import require_writable

# A file with one of these suffixes would pass for what it is not, if it held a card or other text.
TABLE_SUFFIXES = {".csv", ".tsv", ".gz", ".parquet", ".pq", ".xlsx"}
UNWRITTEN_SUFFIXES = {".xls", ".xlsm", ".ods", ".feather", ".dta", ".sav", ".zip", ".bz2", ".pdf", ".png", ".docx"}
NOT_TABLE_SUFFIXES = {".json", ".jsonl", ".html", ".xml"}


def notice(message: str) -> None:
    click.echo(message, err=True)


def check_outputs(
    outputs: Sequence[str | None],
    inputs: Sequence[str | None],
    tables: Sequence[str | None] = (),
    suffix: str | None = None,
) -> None:
    """Refuse, before any work is done, a file that cannot be written, belies its name, or is another of this command's.

    `outputs` will hold text, or the format of `suffix`, and `tables` a table in the format that their names give. An
    input may be a pattern, a folder or `-`.
    """
    written: set[Path] = set()
    for path in filter(None, [*outputs, *tables]):
        target = require_writable(path)
        if target in written or any(_is_read(target, source) for source in filter(None, inputs)):
            raise SettingError(f"Writing {path} would overwrite another file of this command. Choose another name.")
        written.add(target)
        named = Path(path).suffix.lower()
        if named != suffix and named in UNWRITTEN_SUFFIXES | (NOT_TABLE_SUFFIXES if path in tables else TABLE_SUFFIXES):
            choices = "Use .csv, .tsv, .parquet or .xlsx." if path in tables else "Choose another name."
            raise SettingError(f"{path} would not be a {named} file. {choices}")


def _is_read(target: Path, source: str) -> bool:
    if not target.exists():
        return False
    if source == "-":
        with suppress(OSError, ValueError):  # standard input may be no file at all
            return os.path.samestat(os.fstat(sys.stdin.fileno()), target.stat())
        return False
    matches = [Path(match) for match in (source, *glob.glob(source, recursive=True))]  # noqa: PTH207
    return any(match.exists() and (target.samefile(match) or match.resolve() in target.parents) for match in matches)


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
