import click

from pslpipe.cli.settings import assigned
from pslpipe.cli.shared import CARD, check_outputs, output_to


@click.command()
@click.argument("card", type=CARD)
@click.option("--to", required=True, metavar="NAME", help="An exporter from `pslpipe plugins`, such as sql or python.")
@click.option("--stage", type=int, metavar="K", help="Stop after this many rules; -1 is all.  [default: the card's]")
@click.option(
    "--set", "assignments", multiple=True, metavar="NAME=VALUE", help="An exporter's option, as in table=visits."
)
@click.option("--out", metavar="FILE", help="Write here, not to standard output.")
def export(card: str, to: str, stage: int | None, assignments: tuple[str, ...], out: str | None) -> None:
    """Write a saved card in another language."""
    check_outputs([out], [card])
    from pslpipe.card.model import load

    text = load(card).export(to, stage, **assigned(assignments))
    with output_to(out) as stream:
        stream.write(text)
