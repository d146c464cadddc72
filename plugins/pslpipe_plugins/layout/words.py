"""Numbers and tables as plain text."""

from collections.abc import Sequence

Rows = list[list[str]]


def percent(risk: float) -> str:
    """A risk in whole percent, with a decimal where it is small, or where rounding would claim certainty."""
    if 0 < risk < 0.001:
        return "<0.1%"
    if 0.999 < risk < 1:
        return ">99.9%"
    return f"{risk:.1%}" if 0 < risk < 0.0995 or 0.99 < risk < 1 else f"{risk:.0%}"


def signed(points: int) -> str:
    return f"{points:+d}" if points else "0"


def printable(text: str) -> str:
    """Users' text without the characters that would act on a terminal or break a line."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def aligned(rows: Rows, left: Sequence[int] = (0,)) -> str:
    """Rows of cells as a table of plain text. The columns in `left` align left, and the others right."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(cell.ljust(widths[i]) if i in left else cell.rjust(widths[i]) for i, cell in enumerate(row)).rstrip()
        for row in rows
    )
