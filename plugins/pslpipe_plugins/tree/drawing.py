"""The diagram in three forms. A node's row is its stage and its column is its total, so no layout program is needed."""

from html import escape
from itertools import accumulate
from typing import Any

import attrs
import wcwidth

from pslpipe import Card, number_option
from pslpipe_plugins.layout import card_text
from pslpipe_plugins.layout.words import printable
from pslpipe_plugins.plotting import axis_or_new
from pslpipe_plugins.tree.diagram import FILLS, Diagram, Level, Node, colour_of, diagram

MARGIN, COLUMN, ROW, WIDTH, HEIGHT, TOP = 240, 86, 82, 80, 46, 62
LINE, LEGEND_WIDTH = 15, 30
INK = "#42505c"
FONT = 'font-family="sans-serif" font-size="12"'


def _centres(drawn: Diagram) -> dict[Node, tuple[int, int]]:
    totals, tops = sorted({node.total for node in drawn.nodes}), _tops(drawn)
    return {node: (MARGIN + totals.index(node.total) * COLUMN + WIDTH // 2, tops[node.stage]) for node in drawn.nodes}


def _legend(level: Level) -> list[tuple[str, str]]:
    """The lines beside a level, each with its colour: the question, and then its bands."""
    lines = [(line, INK) for line in wcwidth.wrap(level.question, LEGEND_WIDTH, max_lines=3)]
    for band, text in enumerate(level.bands):
        lines += [
            (line, colour_of(band)) for line in wcwidth.wrap(text, LEGEND_WIDTH, max_lines=3, subsequent_indent="  ")
        ]
    return lines


def _tops(drawn: Diagram) -> list[int]:
    """The height of each stage's nodes, with room above them for their level's legend."""
    return list(accumulate((max(ROW, LINE * (len(_legend(level)) + 1)) for level in drawn.levels), initial=TOP))


@attrs.frozen
class Svg:
    threshold: float | None = number_option(None, 0.0, 1.0)
    suffix = ".svg"

    def __call__(self, card: Card, stage: int) -> str:
        drawn = diagram(card.with_threshold(self.threshold), stage)
        at = _centres(drawn)
        width, height = max(640, max(x for x, _ in at.values()) + WIDTH), max(y for _, y in at.values()) + ROW + LINE

        def text(x: float, y: float, content: str, style: str = "") -> str:
            return f'<text x="{x}" y="{y}" {style}>{escape(content)}</text>'

        parts = [
            text(
                8,
                22,
                wcwidth.wrap(printable(card_text.title(card)), width // 9, max_lines=1)[0],
                'font-size="15" font-weight="bold"',
            ),
            *(text(8, height - 10 - 16 * (len(drawn.caption) - 1 - i), line) for i, line in enumerate(drawn.caption)),
        ]
        for parent, child, band in drawn.edges:
            (x1, y1), (x2, y2) = at[parent], at[child]
            parts.append(f'<path d="M{x1} {y1 + HEIGHT / 2}L{x2} {y2 - HEIGHT / 2}" stroke="{colour_of(band)}"/>')
        for level, top in zip(drawn.levels, _tops(drawn), strict=False):
            for i, (line, colour) in enumerate(_legend(level), 2):
                parts.append(text(8, top + LINE * i, line, f'fill="{colour}"'))
        for node, (x, y) in at.items():
            box = f'x="{x - WIDTH / 2}" y="{y - HEIGHT / 2}" width="{WIDTH}" height="{HEIGHT}" rx="6"'
            parts.append(f'<rect {box} fill="{FILLS[node.verdict]}" stroke="{INK}"/>')
            for i, line in enumerate(node.lines):
                parts.append(
                    text(
                        x,
                        y - 10 + 14 * i,
                        line,
                        'text-anchor="middle" ' + ('font-weight="bold"' if i == 1 else 'font-size="10"'),
                    )
                )
        head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" {FONT}>'
        return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])


@attrs.frozen
class Dot:
    threshold: float | None = number_option(None, 0.0, 1.0)
    suffix = ".dot"

    def __call__(self, card: Card, stage: int) -> str:
        drawn = diagram(card.with_threshold(self.threshold), stage)
        names = {node: f"n{i}" for i, node in enumerate(drawn.nodes)}

        def label(lines: list[str]) -> str:
            escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
            return 'label="' + "\\n".join(escaped) + '"'

        lines = [
            label([printable(card_text.title(card)), *drawn.caption]),
            'node [shape=box, style="rounded,filled"]',
        ]
        for node, name in names.items():
            question = [] if node.verdict else [level.question for level in drawn.levels[node.stage : node.stage + 1]]
            lines.append(f'{name} [{label(node.lines + question)}, fillcolor="{FILLS[node.verdict]}"]')
        for parent, child, band in drawn.edges:
            lines.append(f"{names[parent]} -> {names[child]} [{label([drawn.levels[parent.stage].bands[band]])}]")
        return "digraph card {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def plot_tree(card: Any, ax: Any = None, *, stage: int | None = None, threshold: float | None = None) -> Any:
    """Draw a card, or a fitted list, on a matplotlib axis, and return that."""
    card = getattr(card, "card_", card)
    drawn = diagram(card.with_threshold(threshold), card.stage_number(stage))
    at = _centres(drawn)
    width, height = (max(centre[i] for centre in at.values()) + WIDTH for i in (0, 1))
    ax = axis_or_new(ax, (width / 90, height / 90))
    for parent, child, band in drawn.edges:
        (x1, y1), (x2, y2) = at[parent], at[child]
        ax.plot([x1, x2], [y1 + HEIGHT / 3, y2 - HEIGHT / 3], color=colour_of(band), lw=0.8)
    for level, top in zip(drawn.levels, _tops(drawn), strict=False):
        for i, (line, colour) in enumerate(_legend(level), 2):
            ax.text(0, top + LINE * i, line, color=colour, size=8, parse_math=False)
    for node, (x, y) in at.items():
        ax.text(
            x,
            y,
            "\n".join(node.lines),
            ha="center",
            va="center",
            size=7,
            bbox={"boxstyle": "round", "fc": FILLS[node.verdict], "ec": INK},
        )
    ax.set(xlim=(0, width), ylim=(height, 0))
    ax.set_axis_off()
    return ax
