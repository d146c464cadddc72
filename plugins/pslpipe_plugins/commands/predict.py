from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from pslpipe.cli import EXISTING_FILE, check_outputs, decides, reads_tables, takes_stage

if TYPE_CHECKING:
    from pslpipe import ReadOptions

CHUNK_ROWS = 50_000


@reads_tables
@decides
@takes_stage
@click.command()
@click.argument("card_file", metavar="CARD", type=EXISTING_FILE)
@click.argument("data")
@click.option("--keep", multiple=True, metavar="COL", help="Copy this column to the output.")
@click.option(
    "--reasons", type=click.IntRange(0), default=0, metavar="N", help="Add the N questions that moved each row most."
)
@click.option(
    "--adverse/--either-way", default=None, help="Give only reasons that raise the risk.  [default: if higher is safer]"
)
@click.option("--out", metavar="FILE", help="Write here, as CSV, TSV, Parquet or xlsx by the name.")
def predict(
    card_file: str,
    data: str,
    stage: int | None,
    keep: tuple[str, ...],
    threshold: float | None,
    stop_at_interval: bool,
    level: float,
    reasons: int,
    adverse: bool | None,
    out: str | None,
    reading: ReadOptions,
) -> None:
    """Score each row of the table DATA (a file, or - for standard input), as CSV.

    The prediction follows the card's threshold, if it has one, and is else the likelier class.
    With --threshold, --miss-cost or --stop-at-interval, each row stops at the stage that settles its decision.
    """
    check_outputs([], [card_file, data], tables=[out])
    if reasons and (threshold is not None or stop_at_interval):
        raise click.UsageError("--reasons explains a whole stage, so it does not go with stopping early.")
    import attrs

    from pslpipe.card import Stopping
    from pslpipe.table import read_chunks
    from pslpipe_plugins.commands import scoring
    from pslpipe_plugins.commands.oddities import Oddities
    from pslpipe_plugins.commands.table_output import write_table

    card = scoring.card_for(card_file, reading)
    options = attrs.evolve(scoring.reading_for(card, reading, stage), chunk_rows=CHUNK_ROWS)
    oddities = Oddities(card, card.stage_number(stage))

    stopping = Stopping(card, threshold, stage) if threshold is not None or stop_at_interval else None
    results = scoring.Scoring(card, card.stage_number(stage), level, stopping, stop_at_interval)

    def scored_chunks() -> Iterator[dict[str, Any]]:
        for frame in read_chunks(data, options):
            answers = card.answers(frame, stage)
            scored = results(frame, answers)
            oddities.look_at(frame, answers)
            if reasons:
                scored |= {
                    str(name): texts.values
                    for name, texts in card.reasons(frame, reasons, stage, adverse=adverse).items()
                }
            yield scoring.with_kept(frame, keep, scored)

    write_table(scored_chunks(), out)
    for oddity in oddities.notices():
        click.echo(oddity, err=True)
