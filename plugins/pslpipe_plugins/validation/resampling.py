"""Honest figures: the whole pipeline refitted on some rows, and scored on others."""

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from pslpipe import Card, DataError, IntArray
from pslpipe.cli import collect_rarely
from pslpipe_plugins.validation.recipes import Recipe
from pslpipe_plugins.validation.sample import Sample

Split = tuple[IntArray, IntArray | slice]


def folds_of(sample: Sample, labels: IntArray, n_folds: int, seed: int) -> list[tuple[IntArray, IntArray]]:
    """Stratified folds: fewer than asked for if a class is too rare to appear in each."""
    units = sample.units
    # A group goes with the rarest class that it holds, so that every fold gets its share of that class.
    sizes = np.bincount(labels)
    rarity = np.argsort(np.argsort(-sizes, kind="stable"))
    strata = np.zeros(units.max() + 1, np.uint8)
    np.maximum.at(strata, units, rarity[labels].astype(np.uint8))
    rarest = min(int(np.count_nonzero(np.bincount(units[labels == label]))) for label in np.flatnonzero(sizes))
    if rarest < 2:
        what = "rows" if sample.groups is None else "groups"
        raise DataError(f"Cross-validation needs at least two {what} of each class.")
    # The groups are shuffled, sorted by stratum, and dealt out in turn.
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    fold, n_folds = np.empty(len(strata), np.int64), min(n_folds, rarest)
    fold[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(strata)) % n_folds
    tested = [fold[units] == number for number in range(n_folds)]
    return [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in tested]


def refits(
    recipe: Recipe,
    sample: Sample,
    splits: Iterable[Split],
    measure: Callable[[Card, Sample, Sample], Any],
    n_jobs: int | None = None,
) -> Iterator[Any]:
    """For each split, `measure(card, training rows, test rows)` with a card that knows only the training rows."""
    sample = sample.with_categories(recipe.columns)
    # Nobody can have configured joblib without importing it, and a short command is spared that import.
    if n_jobs == 1 or (n_jobs is None and "joblib" not in sys.modules):
        yield from (_refit(recipe, sample, split, measure) for split in splits)
        return
    from joblib import Parallel, delayed

    jobs = (delayed(_refit)(recipe, sample, split, measure) for split in splits)
    yield from Parallel(n_jobs=n_jobs, return_as="generator", initializer=collect_rarely)(jobs)


def _refit(recipe: Recipe, sample: Sample, split: Split, measure: Callable[[Card, Sample, Sample], Any]) -> Any:
    train, test = map(sample.take, split)
    try:
        card = recipe.card_from(train)
    except DataError as error:
        raise DataError(f"Validation refits the card on parts of the rows, and one part fails: {error}") from error
    return measure(card, train, test)


def stage_rows(card: Card, n_stages: int) -> list[int]:
    """A refitted card's stage for each entry of `stage_index`. A card that is too short stays at its end."""
    return [*(min(stage, len(card.questions)) for stage in range(n_stages + 1)), card.default_stage]


def stage_index(n_stages: int) -> pd.Index[Any]:
    return pd.Index([*range(n_stages + 1), "default"], name="stage")
