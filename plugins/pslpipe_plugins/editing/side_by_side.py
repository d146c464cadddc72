"""A card and its alternatives in one table."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from pslpipe.card import to_dict
from pslpipe.cli import progress
from pslpipe_plugins.commands.result import Run
from pslpipe_plugins.editing.alternatives import Option, Options
from pslpipe_plugins.layout.words import aligned, paragraph
from pslpipe_plugins.validation.cross_validation import cross_validate, mean_over_folds, resampled, usual_repeats
from pslpipe_plugins.validation.predictions import headline_names
from pslpipe_plugins.validation.recipes import recipe_of
from pslpipe_plugins.validation.results import HEADINGS
from pslpipe_plugins.validation.summary import headline_figures

FOLDS = 5


def side_by_side(options: Options, others: Sequence[Option], run: Run) -> tuple[str, dict[str, Any]]:
    """The comparison of the cards, as text and as JSON."""
    if not others:
        return "There is no other card: no question can be left out.", {"alternatives": []}
    cards = [options.own, *others]
    figures = _cross_validated(options, cards, run)
    titles = {name: option.card.column_named[name].title for option in cards for name in option.columns}
    costs = [option.card.stage_costs[option.card.default_stage] for option in cards]
    rows = [["", "this card", *map(str, range(1, len(cards)))]]
    for name, title in titles.items():
        rows.append(
            [title, *(str(option.columns.index(name) + 1) if name in option.columns else "" for option in cards)]
        )
    rows += [
        [HEADINGS.get(name, name), *(f"{value:.3f}" for value in figures[:, i])]
        for i, name in enumerate(headline_names(options.own.card))
    ]
    rows.append(["cost" if run.estimator.costs is not None else "columns", *(f"{cost:g}" for cost in costs)])
    shared = [title for name, title in titles.items() if all(name in option.columns for option in cards)]

    stand_ins = options.stand_ins()
    replacements = [
        ["question", "stand-in", "log loss"],
        *([str(a), b, f"{c:+.1%}"] for a, b, c in stand_ins.itertuples()),
    ]
    parts = [
        paragraph("Other cards: the place of each question, and cross-validated figures on the same folds.")
        + f"\n{aligned(rows)}",
        paragraph(f"All of them ask for: {'; '.join(shared)}." if shared else "No question is on all of them."),
        f"What a fit without each question asks instead, on the training rows\n{aligned(replacements, (0, 1))}",
    ]
    listed = [
        {"card": to_dict(option.card), "cost": cost}
        | dict(zip(headline_names(options.own.card), values.tolist(), strict=True))
        for option, cost, values in zip(others, costs[1:], figures[1:], strict=True)
    ]
    return "\n\n".join(parts), {"alternatives": listed, "stand_ins": stand_ins.reset_index().to_dict("records")}


def _cross_validated(options: Options, cards: Sequence[Option], run: Run) -> Any:
    """The figures at `[card, figure]`. Each fold searches again, without the columns that the card had to do without."""
    recipe, figures = recipe_of(run.estimator, run.sample), []
    sample, scheme = (
        resampled(recipe, run.sample),
        run.content.get("cross_validation") or run.content.get("validation", {}).get("method", {}),
    )
    folds, repeats = scheme.get("folds", FOLDS), scheme.get("repeats") or usual_repeats(recipe.card, sample)
    with progress("Cross-validating the others", len(cards)) as advance:
        for option in cards:
            other = attrs.evolve(recipe, learner=options.learner_without(option.without))
            figures.append(
                mean_over_folds(
                    [
                        fold.stages[-1]
                        for fold in cross_validate(other, sample, folds, repeats, headline_figures(recipe.card))
                    ]
                )
            )
            advance()
    return np.array(figures)
