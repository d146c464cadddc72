"""The diagram's nodes and edges. Equal totals merge, and a branch ends where its decision is settled."""

from typing import NamedTuple

from pslpipe import Card
from pslpipe.card import Stopping
from pslpipe_plugins.layout.words import percent, printable, signed

FILLS = {None: "#ffffff", "low": "#d9ecf5", "high": "#fbe0d2"}


class Node(NamedTuple):
    stage: int
    total: int
    risk: float
    share: float  # of the training cases that have this total at this stage
    verdict: str | None

    @property
    def lines(self) -> list[str]:
        return [
            f"total {self.total}",
            f"{percent(self.risk)} {self.verdict or 'risk'}",
            f"{percent(self.share)} of cases",
        ]


class Diagram(NamedTuple):
    nodes: list[Node]
    edges: list[tuple[Node, Node, bool]]  # from, to, and whether the condition is met
    questions: list[str]  # the one that leads to each stage after 0
    caption: list[str]


def diagram(card: Card, stage: int, threshold: float) -> Diagram:
    card.require_two_classes("The decision diagram")
    stopping = Stopping(card, threshold, stage)
    # A card whose every case has the same decision would be a lone node, so it is drawn whole.
    drawn_whole = stopping.low[0] is not None or stopping.high[0] is not None

    def node(s: int, total: int) -> Node:
        table, low, high = card.stages[s][0], stopping.low[s], stopping.high[s]
        i = table.totals.index(total)
        verdict = "low" if low is not None and total <= low else "high" if high is not None and total >= high else None
        share = (table.events[i] + table.non_events[i]) / (sum(table.events) + sum(table.non_events))
        return Node(s, total, table.risks[i], share, None if drawn_whole and s < stage else verdict)

    nodes, edges = [node(0, 0)], []
    for s, rule in enumerate(card.rules[:stage], 1):
        new = [
            (parent, node(s, parent.total + rule.points * met), met)
            for parent in nodes
            for met in (False, True)
            if parent.stage == s - 1
            and not parent.verdict
            and parent.total + rule.points * met in card.stages[s][0].totals
        ]
        edges += new
        nodes += sorted({child for _, child, _ in new})
    questions = [
        printable(f"{s}. {rule}? {signed(rule.points)}") for s, rule in enumerate(card.rules[: nodes[-1].stage], 1)
    ]
    level = percent(threshold)
    caption = [
        f"Solid: yes. Dashed: no. Shaded: settled at a risk of {level}. For a missing value, see the card.",
        "Shares count all training cases with that total, also those that could have stopped sooner.",
    ]
    return Diagram(nodes, edges, questions, caption)
