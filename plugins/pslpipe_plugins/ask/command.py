import click

from pslpipe.cli import decides, takes_stage


@decides
@takes_stage
@click.command()
@click.argument("card", type=click.Path(exists=True, dir_okay=False))
def command(card: str, stage: int | None, threshold: float | None, stop_at_interval: bool, level: float) -> None:
    """Ask a card's questions, show the risk after each, and stop when the decision is settled.

    Without a threshold, here or in the card, it asks every question and gives no verdict.

    Answer "unknown" where a value is not known.
    """
    from pslpipe import load
    from pslpipe_plugins.ask.interview import interview

    loaded = load(card).with_threshold(threshold)
    loaded.require_two_classes("Asking")
    interview(loaded, loaded.stage_number(stage), level, stop_at_interval)
