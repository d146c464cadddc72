"""One self-contained page: the card and its calculator, and if there is one, its validation."""

import base64
import io
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import attrs
import jinja2

from pslpipe import Card, number_option
from pslpipe_plugins.layout import card_text
from pslpipe_plugins.report.calculator import calculator_data
from pslpipe_plugins.report.methods import methods
from pslpipe_plugins.tree.drawing import Svg

if TYPE_CHECKING:
    from pslpipe_plugins.validation.results import Validation


PAGE_LINES, CELL_CHARACTERS, SMALLEST_PRINT = 46, 30, 0.7


@attrs.frozen
class Html:
    threshold: float | None = number_option(None, 0.0, 1.0)
    suffix = ".html"

    def __call__(self, card: Card, stage: int) -> str:
        return _render(card.with_threshold(self.threshold), stage)


def report(result: Validation, threshold: float | None) -> str:
    from matplotlib.figure import Figure  # only here: the card alone has no plots

    from pslpipe_plugins.report.plots import PLOTS

    card, plots = result.card.with_threshold(threshold), {}
    for plot in (*PLOTS, *result.plots) if result.predictions and not card.multiclass else ():
        figure, picture = Figure((4.4, 3.7), layout="constrained"), io.StringIO()
        title = plot(result, figure.subplots()).get_title("left").replace("\n", ", ")
        figure.savefig(picture, format="svg", metadata={"Date": None})
        plots[title] = _embedded(picture.getvalue())
    tree = None if card.multiclass else _embedded(Svg()(card, card.default_stage))
    return _render(
        card, card.default_stage, result=result, plots=plots, tree=tree, methods=methods(card, result.method)
    )


def _embedded(svg: str) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def _render(card: Card, stage: int, **more: Any) -> str:
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)
    calculator = None if card.multiclass else calculator_data(card, stage)
    header, *rows = card_text.question_rows(card, stage)
    firsts = [place for place, row in enumerate(rows) if row[0]]
    more |= {"header": header, "questions": [rows[first:end] for first, end in pairwise([*firsts, len(rows)])]}
    return environment.get_template("page.html").render(
        card=card, stage=stage, text=card_text, calculator=calculator, shrink=_shrink(card, stage), **more
    )


def _shrink(card: Card, stage: int) -> float:
    """The factor by which a long card must be printed smaller to fit one page. A long cell takes several lines."""
    rows = card_text.question_rows(card, stage)
    lines: float = sum(1 + max(map(len, row[:3])) // CELL_CHARACTERS for row in rows)
    lines += sum(
        1.3 * len(rows) + 1 for k in range(len(card.stages[0])) for rows in card_text.risk_tables(card, stage, k)
    )
    lines += sum(
        1 + len(note) // card_text.PAGE_WIDTH for note in card_text.preamble(card, stage) + card_text.notes(card, stage)
    )
    return round(max(min(PAGE_LINES / lines, 1), SMALLEST_PRINT), 2)
