import sys
from pathlib import Path
from typing import Any

import click

from pslpipe import registry
from pslpipe.cli import EXISTING_FILE, check_outputs, takes_stage
from pslpipe.files import atomic_path
from pslpipe_plugins.commands.settings import assigned


@takes_stage
@click.command()
@click.argument("card", type=EXISTING_FILE)
@click.option("--to", metavar="NAME", help="An exporter from `pslpipe plugins`, such as sql.  [default: by --out]")
@click.option(
    "--set", "assignments", multiple=True, metavar="NAME=VALUE", help="An exporter's option, as in table=visits."
)
@click.option("--out", metavar="FILE", help="Write here, not to standard output.")
def export(card: str, to: str | None, stage: int | None, assignments: tuple[str, ...], out: str | None) -> None:
    """Write a saved card in another language or format."""
    from pslpipe import load

    exporter = registry().family("exporters").create(to or _exporter_for(out))
    check_outputs([out], [card], suffix=getattr(exporter, "suffix", None))
    exported = load(card).export(exporter, stage, **assigned(assignments))
    if out:
        with atomic_path(out) as draft:
            draft.write_bytes(exported.encode() if isinstance(exported, str) else exported)
    elif isinstance(exported, bytes) and sys.stdout.isatty():
        raise click.UsageError(f"{to} gives no text. Name a file for it with --out.")
    else:
        click.echo(exported, nl=False)


def _exporter_for(out: str | None) -> Any:
    suffix = Path(out or "").suffix.lower()
    matching = [found for found in registry().family("exporters").working() if getattr(found, "suffix", None) == suffix]
    if len(matching) != 1:
        raise click.UsageError("Name the exporter with --to, as in --to sql.")
    return matching[0]
