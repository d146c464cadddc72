"""What validation needs of a kind of outcome that is more than each row's class."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from pslpipe import Card, FloatArray, IntArray
from pslpipe.pipeline import recorded


class Further(NamedTuple):
    """More of a validation's sections, and plots, each of which takes the validation and an axis."""

    sections: dict[str, Any]
    plots: Sequence[Callable[..., Any]]


class JudgedKind(Protocol):
    """The optional methods of an `OutcomeKind`. `risks` are at `[row, event]`, as `risks_for` gives them.

    `columns` are those of a file that belong to `y`, beside the target.
    """

    columns: Sequence[str]
    figure_names: Sequence[str]

    def observed(self, y: Any, risks: FloatArray, weights: FloatArray, /) -> tuple[IntArray, FloatArray]:
        """Whether each row has the card's event, and a factor for its weight. The usual figures rest on these."""

    def figures(self, y: Any, risks: FloatArray, weights: FloatArray, /) -> dict[str, FloatArray]:
        """Its own figures, each as a number for each row, whose mean is the figure and varies as that does."""

    def baselines(
        self, known: FloatArray, y: Any, weights: FloatArray, new: FloatArray, /
    ) -> Iterator[tuple[str, FloatArray]]:
        """The usual models of such an outcome, by name, with their risks for the `new` rows."""

    def further(self, card: Card, y: Any, risks: FloatArray, weights: FloatArray, rows: str, /) -> Further:
        """`risks` are those of the card's own event, and `rows` says how they were held out."""

    def caveat(self) -> str:
        """What the figures are for."""

    def methods(self) -> str:
        """How the outcome entered the fit, for the report's methods."""


def kind_of(card: Card) -> JudgedKind | None:
    kind: Any = recorded(card, "outcome")
    return kind if hasattr(kind, "observed") else None


def risks_for(card: Card, answers: IntArray) -> FloatArray:
    """`risks_of`, and after it the risk of each of the card's `curves`."""
    risks = card.risks_of(answers)
    return np.hstack([risks, card.curves_of(answers)]) if card.curves else risks
