"""Cross-validation of the whole pipeline."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pslpipe import Card, FloatArray, IntArray
from pslpipe_plugins.validation.decisions import HeldOut
from pslpipe_plugins.validation.predictions import Predictions, predictions_by_stage
from pslpipe_plugins.validation.recipes import Recipe
from pslpipe_plugins.validation.resampling import folds_of, refits, stage_rows
from pslpipe_plugins.validation.sample import Sample

Figures = Callable[[Predictions], FloatArray]
Others = Callable[[Card, Sample, Sample], dict[str, FloatArray]]
# A small study is repeated until its rarest class has been held out so often, unless it is too wide for that to be quick.
ENOUGH_CASES, MOST_REPEATS, MOST_CELLS = 500, 10, 500_000


class Fold(NamedTuple):
    """A card that knows only the training rows, and its figures on the `test` rows for each entry of `stage_index`."""

    repeat: int
    test: IntArray
    card: Card
    held_out: HeldOut
    stages: FloatArray
    others: dict[str, FloatArray]


def resampled(recipe: Recipe, sample: Sample) -> Sample:
    """The rows as resampling must see them: by person, without those of no weight, and counts as their cases."""
    return (
        sample.at_rate(recipe.card, recipe.learner.event_rate)
        .grouped_by(recipe.group)
        .counted(recipe.card)
        .unfolded(recipe.columns)
    )


def usual_repeats(card: Card, sample: Sample) -> int:
    """The default rounds of folds: more if events are few, fewer on a large table, and one for a PU card, whose sampler
    is slow.
    """
    wanted = np.ceil(ENOUGH_CASES / max(float(sample.class_sizes(card).min()), 1))
    affordable = MOST_CELLS // (len(sample) * len(card.inputs))
    return 1 if card.prior else int(np.clip(min(wanted, affordable), 1, MOST_REPEATS))


def cross_validate(
    recipe: Recipe,
    sample: Sample,
    n_folds: int,
    repeats: int,
    figures: Figures,
    others: Others | None = None,
    n_jobs: int | None = None,
) -> Iterator[Fold]:
    """`figures` judges one stage's predictions, and `others` any further models on the same fold."""
    card, seed = recipe.card, recipe.seed
    by_repeat = [folds_of(sample, sample.labels(card), n_folds, seed + repeat) for repeat in range(repeats)]
    splits = [split for folds in by_repeat for split in folds]
    places = [(repeat, test) for repeat, folds in enumerate(by_repeat) for _, test in folds]
    judge = functools.partial(_judged, n_stages=len(card.questions), figures=figures, others=others)
    for place, found in zip(places, refits(recipe, sample, splits, judge, n_jobs), strict=True):
        yield Fold(*place, *found)


def held_out_of(folds: Sequence[Fold], n_rows: int) -> HeldOut:
    """The folds' rows, put back in their places."""
    shape = folds[-1].repeat + 1, n_rows
    joint = HeldOut(
        np.empty((*shape, folds[0].held_out.risks.shape[2])), np.empty(shape, bool), np.empty(shape, np.int32)
    )
    for number, fold in enumerate(folds):
        place = fold.repeat, fold.test
        joint.risks[place], joint.acts[place], joint.fold[place] = fold.held_out.risks[0], fold.held_out.acts[0], number
    return joint


def scheme_of(folds: Sequence[Fold]) -> dict[str, int]:
    return {"folds": sum(fold.repeat == 0 for fold in folds), "repeats": folds[-1].repeat + 1}


def scheme_text(folds: int, repeats: int) -> str:
    return f"{folds} folds" + (f", repeated {repeats} times" if repeats > 1 else "")


def mean_over_folds(by_fold: Any) -> FloatArray:
    """A fold in which a figure is undefined is passed over."""
    return np.asarray(np.ma.masked_invalid(by_fold).mean(axis=0).filled(np.nan))


def _judged(
    card: Card, train: Sample, test: Sample, n_stages: int, figures: Figures, others: Others | None
) -> tuple[Card, HeldOut, FloatArray, dict[str, FloatArray]]:
    stages = np.array(list(map(figures, predictions_by_stage(card, test))))
    models = others(card, train, test) if others else {}
    return card, HeldOut.of(card, test.X), stages[stage_rows(card, n_stages)], models
