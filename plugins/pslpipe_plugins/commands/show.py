import click

from pslpipe.cli import EXISTING_FILE, takes_threshold


@takes_threshold
@click.command()
@click.argument("card", type=EXISTING_FILE)
@click.option("--max-stage", type=int, help="Print this many questions; -1 is all.  [default: the card's stage]")
@click.option("--grid", is_flag=True, help="Add the risk at every total of every stage.")
def show(card: str, max_stage: int | None, grid: bool, threshold: float | None) -> None:
    """Print a saved card."""
    from pslpipe import load

    click.echo(load(card).describe(max_stage, threshold=threshold, grid=grid))
