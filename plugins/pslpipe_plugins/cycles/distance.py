"""Edit distances between cycles, wherever each starts."""

from collections.abc import Hashable, Iterable, Sequence

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein


def cyclic_distance(first: str, second: str) -> float:
    """The distance of two cycles, from 0 to 1. Each has one character for each action."""
    rotations = [second[i:] + second[:i] for i in range(len(second))]
    best = process.extractOne(first, rotations, scorer=Levenshtein.normalized_distance)
    return best[1] if best else 1.0


def are_near(first: str, second: str, limit: float) -> bool:
    return (
        abs(len(first) - len(second)) <= limit * max(len(first), len(second))
        and cyclic_distance(first, second) <= limit
    )


def cycle_loss(cycle: Sequence[Hashable], targets: Iterable[Sequence[Hashable]]) -> float:
    """The normalised edit distance to the nearest rotation of the nearest target."""
    letters: dict[Hashable, str] = {}

    def spelt(actions: Sequence[Hashable]) -> str:
        return "".join(letters.setdefault(action, chr(len(letters))) for action in actions)

    return min((cyclic_distance(spelt(cycle), spelt(target)) for target in targets), default=1.0)
