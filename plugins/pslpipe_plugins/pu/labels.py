"""The last step of every sampler: from its scores to the prior, the soft labels and the ranking."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from pslpipe import BoolArray, FloatArray
from pslpipe_plugins.pu.base import CrossFittingSampler, Sampler, forest
from pslpipe_plugins.pu.calibration import calibrated, squeezed_log_odds
from pslpipe_plugins.pu.curve import fit_label_curve
from pslpipe_plugins.pu.linear import linear_log_odds
from pslpipe_plugins.pu.prior import estimate_prior
from pslpipe_plugins.pu.ranking import Ranking
from pslpipe_plugins.pu.unlabelled import PULabels


@attrs.frozen(eq=False, kw_only=True)
class Scored:
    """A sampler's out-of-sample scores. `first` are for being labelled, and `final` are those of its last `model`."""

    first: FloatArray
    final: FloatArray
    model: Callable[[Any], FloatArray]
    first_is_default_forest: bool = False


def default_forest() -> Any:
    """The model of labelled against unlabelled rows on which the thresholds for the prior were chosen."""
    return forest(100, leaf=5)


def labels_from(scored: Scored, sampler: Sampler, X: Any, labelled: BoolArray, prior: float | None) -> PULabels:
    """Calibrate the final scores to the prior, which is estimated if it is None."""
    scores = _scores_for_being_labelled(scored, sampler, X, labelled, for_prior=prior is None)
    prior = prior or estimate_prior(fit_label_curve(scores, labelled), labelled)
    labels = calibrated(scored.final, scored.model, labelled, prior)
    return attrs.evolve(labels, ranking=Ranking(scores, labelled, prior))


def _scores_for_being_labelled(
    scored: Scored, sampler: Sampler, X: Any, labelled: BoolArray, for_prior: bool
) -> FloatArray:
    """Log odds at `[row, model]`: the sampler's, a linear model's and, for the prior, the default forest's.

    A coarse or noisy score is flat at the top, as if the rows there were surely positive. So the prior does not rest
    on the sampler's classifier alone.
    """
    columns = [squeezed_log_odds(scored.first)]
    if (numbers := _as_numbers(X)) is None:
        return np.column_stack(columns)
    if for_prior and not scored.first_is_default_forest:
        helper = CrossFittingSampler(random_state=sampler.random_state, n_jobs=sampler.n_jobs)
        by_forest, _ = helper.cross_fit(helper.classifier(None, default_forest()), numbers, labelled)
        columns.append(squeezed_log_odds(by_forest))
    columns.append(linear_log_odds(numbers, labelled, sampler.random_state or 0))
    return np.column_stack(columns)


def _as_numbers(X: Any) -> FloatArray | None:
    """The table as an array, or None if it has text or gaps, which only the user's pipeline can read."""
    try:
        numbers = np.asarray(X, dtype=float)
    except TypeError, ValueError:
        return None
    return numbers if numbers.ndim == 2 and np.isfinite(numbers).all() else None
