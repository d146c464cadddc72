"""The card in a terminal."""

from collections.abc import Iterable, Mapping
from itertools import pairwise

import attrs
import wcwidth

from pslpipe import Card, number_option
from pslpipe_plugins.layout import card_text
from pslpipe_plugins.layout.words import Rows, aligned, column_widths, paragraph, printable

NARROWEST_CELL, LONGEST_WORD = 12, 32
NAME, ANSWER = 1, 2


@attrs.frozen
class Text:
    """`names` renames some of the columns. With `grid`, the risk at every total of every stage follows."""

    threshold: float | None = number_option(None, 0.0, 1.0)
    names: Mapping[str, str] = attrs.field(factory=dict)
    grid: bool = False
    suffix = ".txt"

    def __call__(self, card: Card, stage: int) -> str:
        card = card.with_threshold(self.threshold)
        parts = [printable(f"{card_text.title(card)}      {card_text.cohort(card)}")]
        parts += map(paragraph, card_text.preamble(card, stage))
        if stage:
            parts.append(_questions(card_text.question_rows(card, stage, self.names)))
        for k in range(len(card.stages[0])):
            parts += map(aligned, card_text.risk_tables(card, stage, k))
        for k in range(len(card.stages[0]) if self.grid else 0):
            parts.append(
                f"{printable(card_text.grid_heading(card, k))}\n{aligned(card_text.grid_rows(card, stage, k), ())}"
            )
        parts.append("\n".join(map(paragraph, card_text.notes(card, stage))))
        return "\n\n".join(parts).rstrip()


def _questions(rows: Rows) -> str:
    """Long names and answers are wrapped, so that the table fits the page."""
    rows = [list(map(printable, row)) for row in rows]
    has_stops = rows[0][-1] == card_text.STOP_HEADING
    if has_stops and _is_too_wide(column_widths(rows)):
        _split_stops(rows)
    widths = column_widths(rows)
    narrowest = {place: _longest_word(row[place] for row in rows) + 1 for place in (ANSWER, NAME)}
    while _is_too_wide(widths):
        if not (loose := [place for place, least in narrowest.items() if widths[place] > least]):
            break
        widths[max(loose, key=widths.__getitem__)] -= 1
    lines: Rows = []
    name_lines: list[str] = []
    for number, row in enumerate(rows):
        name_lines = name_lines or wcwidth.wrap(row[NAME], widths[NAME])
        answer_lines = wcwidth.wrap(row[ANSWER], widths[ANSWER], subsequent_indent=" ", break_on_hyphens=False)
        is_last_band = number + 1 == len(rows) or bool(rows[number + 1][0])
        cells = list(row)
        for place in range(max(len(answer_lines), len(name_lines) * is_last_band, 1)):
            cells[NAME] = name_lines.pop(0) if name_lines else ""
            cells[ANSWER] = answer_lines[place] if place < len(answer_lines) else ""
            lines.append(cells)
            cells = [""] * len(row)
    stop_column = [len(widths) - 1] if has_stops else []
    return aligned(lines, left=(NAME, ANSWER, *stop_column))


def _is_too_wide(widths: list[int]) -> bool:
    return sum(widths) + 2 * (len(widths) - 1) > card_text.PAGE_WIDTH


def _split_stops(rows: Rows) -> None:
    """Move each question's second stop down to its second band."""
    for row, below in pairwise(rows):
        if row[0] and not below[0]:
            first, semicolon, second = row[-1].partition(";")
            row[-1], below[-1] = first + semicolon, second


def _longest_word(texts: Iterable[str]) -> int:
    longest = max((wcwidth.width(word) for text in texts for word in text.split()), default=0)
    return min(max(longest, NARROWEST_CELL), LONGEST_WORD)
