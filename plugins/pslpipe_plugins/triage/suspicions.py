"""Signs in a finished card that something was wrong with its table."""

from collections.abc import Iterator

from pslpipe import Card

# The mean of sensitivity and specificity, above which one question is more likely a leak than a finding.
TOO_GOOD = 0.98
RARE_CLASS = 0.01


def suspicions(card: Card) -> Iterator[str]:
    if card.default_stage and all(
        _balanced_accuracy(table.events, table.non_events) > TOO_GOOD for table in card.stages[1]
    ):
        yield (
            f"{card.questions[0].column!r} alone predicts the outcome almost perfectly. If it is not known at the time of "
            "prediction, leave it out with --ignore (ignore=)."
        )
    sizes = [table.events[0] for table in card.stages[0]]
    if card.multiclass and min(sizes) < RARE_CLASS * sum(sizes):
        yield (
            f"The class {card.outcome.classes[sizes.index(min(sizes))]!r} has only {min(sizes):,.0f} row(s). If it is a "
            "slip or a code for a gap, correct those rows."
        )


def _balanced_accuracy(events: tuple[float, ...], non_events: tuple[float, ...]) -> float:
    return sum(max(e / sum(events), n / sum(non_events)) for e, n in zip(events, non_events, strict=True)) / 2
