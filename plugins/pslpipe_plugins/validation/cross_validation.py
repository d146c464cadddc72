"""Cross-validation of the whole pipeline."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from pslpipe import Card, FloatArray, IntArray
from pslpipe.pipeline import as_seed
from pslpipe_plugins.validation.predictions import Predictions, predictions_by_stage
from pslpipe_plugins.validation.resampling import folds_of, refits, stage_rows
from pslpipe_plugins.validation.sample import Sample

Figures = Callable[[Predictions, Sample], FloatArray]
Others = Callable[[Card, Sample, Sample], dict[str, FloatArray]]


class Fold(NamedTuple):
    """A card that knows only the training rows, and its figures on the `test` rows for each entry of `stage_index`."""

    card: Card
    test: IntArray
    stages: FloatArray
    others: dict[str, FloatArray]


def resampled(estimator: Any, sample: Sample) -> Sample:
    """The rows as resampling must see them: by person, without those of no weight, and counts as their cases."""
    return sample.grouped_by(estimator.group_).counted(estimator.card_).unfolded(estimator.columns_)


def cross_validate(
    estimator: Any,
    sample: Sample,
    n_folds: int,
    figures: Figures,
    others: Others | None = None,
    n_jobs: int | None = None,
) -> Iterator[Fold]:
    """`figures` judges one stage's predictions, and `others` any further models on the same fold."""
    card = estimator.card_
    splits = folds_of(sample, sample.labels(card), n_folds, as_seed(estimator.random_state))
    judge = functools.partial(_judged, n_stages=len(card.questions), figures=figures, others=others)
    for (_, test), (refit, stages, models) in zip(
        splits, refits(estimator, sample, splits, judge, n_jobs), strict=True
    ):
        yield Fold(refit, test, stages, models)


def mean_over_folds(by_fold: Any) -> FloatArray:
    """A fold in which a figure is undefined is passed over."""
    return np.asarray(np.ma.masked_invalid(by_fold).mean(axis=0).filled(np.nan))


def _judged(
    card: Card, train: Sample, test: Sample, n_stages: int, figures: Figures, others: Others | None
) -> tuple[Card, FloatArray, dict[str, FloatArray]]:
    stages = np.array([figures(predictions, test) for predictions in predictions_by_stage(card, test)])
    return card, stages[stage_rows(card, n_stages)], others(card, train, test) if others else {}
