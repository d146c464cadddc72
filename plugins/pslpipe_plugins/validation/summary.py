"""The short cross-validation that `pslpipe run` prints below every card."""

from typing import Any

import numpy as np
import pandas as pd

from pslpipe import FloatArray
from pslpipe.cli import progress
from pslpipe_plugins.layout.card_text import stage_label
from pslpipe_plugins.layout.words import aligned
from pslpipe_plugins.validation.cross_validation import cross_validate, mean_over_folds, resampled
from pslpipe_plugins.validation.predictions import HEADLINE_SCORERS, Predictions
from pslpipe_plugins.validation.resampling import stage_index
from pslpipe_plugins.validation.results import CORRECTED, HEADINGS
from pslpipe_plugins.validation.sample import Sample


def summary(estimator: Any, sample: Sample, n_folds: int) -> tuple[str, dict[str, Any]]:
    """As text, and as JSON."""
    card, by_fold = estimator.card_, []
    with progress("Cross-validating", n_folds) as advance:
        for fold in cross_validate(estimator, resampled(estimator, sample), n_folds, _headline_figures):
            by_fold.append(fold.stages)
            advance()
    mean = pd.DataFrame(mean_over_folds(by_fold), stage_index(len(card.questions)), list(HEADLINE_SCORERS))
    rows = [["stage", *(HEADINGS[name] for name in HEADLINE_SCORERS)]]
    for stage, *values in mean.itertuples():
        rows.append([stage if isinstance(stage, str) else stage_label(card, stage), *(f"{v:.3f}" for v in values)])
    text = (
        f"Cross-validated performance{CORRECTED if card.prior else ''}: the mean of {len(by_fold)} folds, each with a "
        f'card of its own\n{aligned(rows)}\n"default" is each fold\'s own default stage.'
    )
    stages = mean.reset_index().to_dict("records")
    return text, {"folds": len(by_fold), "corrected_for_prior": bool(card.prior), "stages": stages}


def _headline_figures(predictions: Predictions, _: Sample) -> FloatArray:
    return np.array([predictions.score(name) for name in HEADLINE_SCORERS])
