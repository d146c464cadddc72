"""One self-contained page: the card and its calculator, and if there is one, its validation."""

from __future__ import annotations

import base64
import io
from typing import TYPE_CHECKING, Any

import attrs
import jinja2

from pslpipe import Card, number_option
from pslpipe.card import ScoringTable, Stopping
from pslpipe.table import DECIMAL_COMMA, NUMBER, Column
from pslpipe_plugins.layout import card_text
from pslpipe_plugins.layout.usual import MAYBE_THOUSANDS, plausible_range, usual_range
from pslpipe_plugins.layout.words import percent
from pslpipe_plugins.report.methods import methods
from pslpipe_plugins.tree.drawing import Svg

if TYPE_CHECKING:
    from pslpipe_plugins.validation.results import Validation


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
    for plot in PLOTS if result.predictions and not card.multiclass else ():
        figure, picture = Figure((4.2, 3.5), layout="constrained"), io.StringIO()
        title = plot(result, figure.subplots()).get_title()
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
    calculator = None if card.multiclass else _calculator(card, stage)
    return environment.get_template("page.html").render(
        card=card, stage=stage, text=card_text, percent=percent, calculator=calculator, **more
    )


def _calculator(card: Card, stage: int) -> dict[str, Any]:
    """What the page's script needs. Risks and bounds arrive as text too, so that it rounds nothing itself."""
    stopping, lookups = Stopping(card, last=stage), ScoringTable.of(card, stage).lookups
    names = list(dict.fromkeys(lookup.column for lookup in lookups))
    return {
        "fields": [_field(card.column_named[name]) for name in names],
        "questions": [
            lookup._asdict()
            | {
                "field": names.index(lookup.column),
                "words": list(lookup.words.items()),
                "numbers": list(lookup.numbers.items()),
            }
            for lookup in lookups
        ],
        "stages": [_stage(card, number, stopping) for number in range(stage + 1)],
        "number": NUMBER.pattern,
        "maybeThousands": MAYBE_THOUSANDS.pattern,
        "decimalComma": DECIMAL_COMMA.pattern,
        "threshold": None if card.threshold is None else percent(card.threshold),
    }


def _field(column: Column) -> dict[str, Any]:
    plausible = plausible_range(column) if column.range else None
    return {"name": column.name, "choices": column.categories, "usual": usual_range(column), "plausible": plausible}


def _stage(card: Card, number: int, stopping: Stopping) -> dict[str, Any]:
    (table,), (lower, upper) = card.stages[number], card.bounds(number)
    figures = {"risks": list(table.risks), "lower": lower.tolist(), "upper": upper.tolist()}
    shown = {name: list(map(percent, values)) for name, values in figures.items()}
    return {
        "totals": table.totals,
        "low": stopping.low[number],
        "high": stopping.high[number],
        "shown": shown,
        **figures,
    }
