"""Numbers and tables as plain text."""

import unicodedata
from collections.abc import Sequence

import wcwidth

from pslpipe.card import CardData

Rows = list[list[str]]
ISOLATE, END_ISOLATE = "\u2068", "\u2069"
# Invisible, but part of the spelling in Persian and in Indian scripts.
JOINERS = "\u200c\u200d"
TEXT_WIDTH = 88


def percent(risk: float) -> str:
    """A risk in whole percent, with a decimal where it is small, or where rounding would claim certainty."""
    if 0 < risk < 0.001:
        return "<0.1%"
    if 0.999 < risk < 1:
        return ">99.9%"
    return f"{risk:.1%}" if 0 < risk < 0.0995 or 0.99 < risk < 1 else f"{risk:.0%}"


def exact_percent(risk: float) -> str:
    """A threshold or a limit, with the digits that it was given."""
    return f"{100 * risk:.4g}%"


def signed(points: float) -> str:
    return f"{points:+g}" if points else "0"


def shown(card: CardData, total: float) -> str:
    """One of a card's whole totals or points, as people see it."""
    return f"{total * card.step + 0.0:g}"


def printable(text: str) -> str:
    """Users' text without the characters that would act on a terminal or break a line."""
    return text if text.isprintable() else "".join(map(_printable_character, text))


def _printable_character(character: str) -> str:
    if character.isprintable() or character in JOINERS + ISOLATE + END_ISOLATE:
        return character
    return " " if unicodedata.category(character) == "Zs" else ascii(character)[1:-1]


def isolated(text: str) -> str:
    """Text that runs right to left, marked so that it does not draw the numbers beside it along."""
    is_right_to_left = not text.isascii() and {"R", "AL"} & set(map(unicodedata.bidirectional, text))
    return f"{ISOLATE}{text}{END_ISOLATE}" if is_right_to_left else text


def paragraph(text: str, indent: str = "") -> str:
    return "\n".join(wcwidth.wrap(printable(text), TEXT_WIDTH, initial_indent=indent, subsequent_indent=2 * indent))


def aligned(rows: Rows, left: Sequence[int] = (0,)) -> str:
    """Rows of cells as a table of plain text. The columns in `left` align left, and the others right."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = column_widths(rows)
    pads = [wcwidth.ljust if i in left else wcwidth.rjust for i in range(len(widths))]
    return "\n".join("  ".join(pads[i](cell, widths[i]) for i, cell in enumerate(row)).rstrip() for row in rows)


def column_widths(rows: Rows) -> list[int]:
    """Each column's width in a terminal's cells, of which a Japanese character takes two."""
    return [max(map(wcwidth.width, cells)) for cells in zip(*rows, strict=True)]
