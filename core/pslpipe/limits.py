"""The sizes beyond which input is refused. `docs/reference/limits.md` states them for users."""

from pslpipe.errors import DataError

COLUMNS = 100_000
BINS = 60_000  # for one column: its categories, or its distinct values under max_bins=None
CLASSES = 50
POINTS = 100  # of one searched rule
TOTAL_RANGE = 10_000


def require_within(size: float, limit: int, what: str, remedy: str) -> None:
    if size > limit:
        raise DataError(f"{what}: {size:,}, above the limit of {limit:,}. {remedy}")
