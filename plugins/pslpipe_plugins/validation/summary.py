"""The short cross-validation that `pslpipe run` prints below every card."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pslpipe import Card, FloatArray
from pslpipe.cli import progress
from pslpipe_plugins.layout.words import paragraph
from pslpipe_plugins.validation.cross_validation import (
    cross_validate,
    held_out_of,
    mean_over_folds,
    resampled,
    scheme_of,
    scheme_text,
    usual_repeats,
)
from pslpipe_plugins.validation.decisions import decision_sections
from pslpipe_plugins.validation.kinds import kind_of
from pslpipe_plugins.validation.predictions import Predictions, headline_names
from pslpipe_plugins.validation.recipes import recipe_of
from pslpipe_plugins.validation.resampling import stage_index
from pslpipe_plugins.validation.results import CORRECTED, HEADINGS, Section
from pslpipe_plugins.validation.sample import Sample


def summary(estimator: Any, sample: Sample, n_folds: int, repeats: int | None) -> tuple[str, dict[str, Any]]:
    """The short cross-validation, as text and as JSON."""
    recipe = recipe_of(estimator, sample)
    card, sample, folds = recipe.card, resampled(recipe, sample), []
    repeats = repeats or usual_repeats(card, sample)
    with progress("Cross-validating", n_folds * repeats) as advance:
        for fold in cross_validate(recipe, sample, n_folds, repeats, headline_figures(card)):
            folds.append(fold)
            advance()
    means = mean_over_folds([fold.stages for fold in folds])
    stages = pd.DataFrame(means, stage_index(len(card.questions)), headline_names(card))
    scheme, corrected = scheme_of(folds), CORRECTED if card.prior else ""
    figures = ", ".join(f"{HEADINGS.get(name, name)} {stages[name].iloc[-1]:.3f}" for name in headline_names(card))
    headline = f"Cross-validated{corrected}: {figures}. "
    headline += f"These are means over {scheme_text(**scheme)}, each with a card of its own."
    headline += f" {kind.caveat()}" if (kind := kind_of(card)) else ""
    sections = {"stages": Section("The same, if those cards stop after fewer questions", stages, turned=True)}
    sections |= decision_sections(card, sample, held_out_of(folds, len(sample)), f"cross-validated{corrected}")
    texts = [str(section) for name, section in sections.items() if card.questions or name != "stages"]
    frames = {name: section.records() for name, section in sections.items()}
    return "\n\n".join([paragraph(headline), *texts]), scheme | {"corrected_for_prior": bool(card.prior)} | frames


def headline_figures(card: Card) -> Callable[[Predictions], FloatArray]:
    names = headline_names(card)
    return lambda predictions: np.array([predictions.score(name) for name in names])
