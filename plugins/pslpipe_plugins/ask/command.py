import click

from pslpipe.cli import decides


@decides
@click.command()
@click.argument("card", type=click.Path(exists=True, dir_okay=False))
def command(card: str, threshold: float | None, stop_at_interval: bool, level: float) -> None:
    """Ask a card's questions, show the risk after each, and stop when the decision is settled.

    Without a threshold, here or in the card, it asks every question and gives no verdict.

    Answer "unknown" where a value is not known.
    """
    from pslpipe import load
    from pslpipe.card import Stopping
    from pslpipe_plugins.ask.interview import interview

    loaded = load(card).with_threshold(threshold)
    loaded.require_two_classes("Asking")
    interview(
        loaded, Stopping(loaded) if stop_at_interval or loaded.threshold is not None else None, level, stop_at_interval
    )
