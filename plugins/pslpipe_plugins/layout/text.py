"""The card in a terminal."""

import textwrap
from collections.abc import Mapping

import attrs

from pslpipe import Card, number_option
from pslpipe_plugins.layout import card_text
from pslpipe_plugins.layout.words import Rows, aligned, printable

CONDITION_WIDTH = 56
PAGE_WIDTH = 88


@attrs.frozen
class Text:
    """`names` renames some of the columns."""

    threshold: float = number_option(0.5, 0.0, 1.0)
    names: Mapping[str, str] = attrs.field(factory=dict)
    suffix = ".txt"

    def __call__(self, card: Card, stage: int) -> str:
        rules: Rows = []
        for label, condition, *points in card_text.rule_rows(card, stage, self.names):
            first, *rest = textwrap.wrap(
                printable(condition), CONDITION_WIDTH, break_long_words=False, break_on_hyphens=False
            )
            rules += [[label, first, *points], *(["", f"  {line}", *[""] * len(points)] for line in rest)]
        cohort, *paragraphs = card_text.preamble(card)
        parts = [
            printable(f"{card_text.title(card)}      {cohort}"),
            *(textwrap.fill(printable(text), PAGE_WIDTH) for text in paragraphs),
        ]
        if len(rules) > 1:
            parts.append(aligned(rules, left=(0, 1)))
        for k, heading in enumerate(card_text.risk_headings(card)):
            parts.append(f"{printable(heading)}\n{aligned(card_text.risk_rows(card, k, stage), left=())}")
        if stops := card_text.stop_lines(card, stage, self.threshold):
            parts.append("\n  ".join(stops))
        footer = "\n".join(
            textwrap.fill(printable(note), PAGE_WIDTH, subsequent_indent="  ") for note in card_text.notes(card, stage)
        )
        return "\n\n".join([*parts, footer]).rstrip()
