import re

import attrs

from pslpipe import Card, number_option
from pslpipe_plugins.layout import card_text
from pslpipe_plugins.layout.words import printable

MARKUP = re.compile(r"[\\`*_\[\]<|&~$!#]|(?<=\w)[:@.](?=[/a-zA-Z])")


@attrs.frozen
class Markdown:
    """The printed card, as GitHub-flavoured tables."""

    threshold: float | None = number_option(None, 0.0, 1.0)
    suffix = ".md"

    def __call__(self, card: Card, stage: int) -> str:
        card = card.with_threshold(self.threshold)
        parts = [f"## {_escaped(card_text.title(card))}", card_text.cohort(card)]
        parts += map(_escaped, card_text.preamble(card, stage))
        if stage:
            parts.append(_table(card_text.question_rows(card, stage), n_left=3))
        for k in range(len(card.stages[0])):
            parts += (_table(rows, n_left=1) for rows in card_text.risk_tables(card, stage, k))
        return "\n\n".join([*parts, *map(_escaped, card_text.notes(card, stage))]) + "\n"


def _escaped(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", printable(text))


def _table(rows: list[list[str]], n_left: int) -> str:
    header, *body = ([_escaped(cell) for cell in row] for row in rows)
    ruler = ["---" if i < n_left else "--:" for i in range(len(header))]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ruler, *body))
