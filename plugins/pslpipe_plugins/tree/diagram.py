"""The diagram's nodes and edges: a level for each question. Equal totals merge, and a settled branch ends."""

from typing import NamedTuple

from pslpipe import Card
from pslpipe.card import Stopping
from pslpipe_plugins.layout.card_text import main_curve
from pslpipe_plugins.layout.words import exact_percent, isolated, percent, printable, shown, signed

FILLS = {None: "#ffffff", "low": "#d9ecf5", "high": "#fbe0d2"}
# For a question's bands, in turn.
COLOURS = ["#1b6ca8", "#c8501e", "#2e8b57", "#7b4fa3", "#a07800", "#42505c"]


class Node(NamedTuple):
    stage: int
    total: int
    risk: float
    share: float  # of the training cases that have this total at this stage
    verdict: str | None  # "low" or "high"
    word: str  # that follows the risk
    shown_total: str

    @property
    def lines(self) -> list[str]:
        return [
            f"total {self.shown_total}",
            f"{percent(self.risk)} {self.word}",
            f"{percent(self.share)} of cases",
        ]


class Edge(NamedTuple):
    parent: Node
    child: Node
    band: int  # of the question that leads to the child


class Level(NamedTuple):
    question: str
    bands: list[str]


class Diagram(NamedTuple):
    nodes: list[Node]
    edges: list[Edge]
    levels: list[Level]  # the one that leads to each stage after 0
    caption: list[str]


def colour_of(band: int) -> str:
    return COLOURS[band % len(COLOURS)]


def diagram(card: Card, stage: int) -> Diagram:
    card.require_two_classes("The decision diagram")
    stopping = Stopping(card, last=stage)
    # A card whose every case has the same decision would be a lone node, so it is drawn whole.
    drawn_whole = stopping.low[0] is not None or stopping.high[0] is not None

    def node(s: int, total: int) -> Node:
        table, low, high = card.stages[s][0], stopping.low[s], stopping.high[s]
        i = table.totals.index(total)
        verdict = "low" if low is not None and total <= low else "high" if high is not None and total >= high else None
        share = (table.events[i] + table.non_events[i]) / (sum(table.events) + sum(table.non_events))
        is_shown = card.threshold is not None and not (drawn_whole and s < stage)
        verdict = verdict if is_shown else None
        word = verdict if verdict and not card.risk_groups else "risk"
        if card.risk_groups and s == stage:
            word = card.risk_groups.names_of([table.risks[i]])[0]
        return Node(s, total, table.risks[i], share, verdict, word, shown(card, total))

    nodes, edges, levels = [node(0, 0)], list[Edge](), list[Level]()
    for s, question in enumerate(card.questions[:stage], 1):
        answers = dict(
            zip([*map(str, question.bands), "not known"], question.points_by_answer[0].tolist(), strict=True)
        )
        if len(answers) > 2:  # otherwise it asks only whether there is a value
            answers.popitem()
        new = [
            Edge(parent, node(s, parent.total + points), band)
            for parent in nodes
            if parent.stage == s - 1 and not parent.verdict
            for band, points in enumerate(answers.values())
            if parent.total + points in card.stages[s][0].totals
        ]
        if new:
            edges += new
            nodes += sorted({edge.child for edge in new})
            bands = [printable(f"{isolated(text)}: {signed(points * card.step)}") for text, points in answers.items()]
            levels.append(Level(printable(f"{s}. {isolated(question.title)}"), bands))
    caption = ["For a value that is not known, see the card."]
    if card.threshold is not None:
        caption = [
            f"Blue ends below a risk of {exact_percent(card.threshold)}, and orange above. {caption[0]}",
            "Shares count all training cases with that total, also those that could have stopped sooner.",
        ]
    caption += [f"The risks are those of “{printable(main_curve(card))}”."] if card.curves else []
    return Diagram(nodes, edges, levels, caption)
