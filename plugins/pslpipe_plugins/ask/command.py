import click

from pslpipe.cli import decides


@decides
@click.command()
@click.argument("card", type=click.Path(exists=True, dir_okay=False))
def command(card: str, threshold: float | None, stop_at_interval: bool, level: float) -> None:
    """Ask a card's questions, show the risk after each, and stop when the decision is settled.

    Answer "unknown" where a value is not known.
    """
    from pslpipe import load
    from pslpipe.card import Stopping, threshold_of
    from pslpipe_plugins.ask.interview import interview

    interview(Stopping(load(card), threshold_of(threshold)), level, stop_at_interval)
