"""Validation on the training table: cross-validation and the bootstrap, each of the whole pipeline."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pslpipe import Card, FloatArray, IntArray, Question
from pslpipe.card import format_number
from pslpipe.plugin import require_number
from pslpipe.table import CohortReader
from pslpipe_plugins.editing.refitting import named
from pslpipe_plugins.validation import breakdowns
from pslpipe_plugins.validation.baselines import baseline_risks
from pslpipe_plugins.validation.cohort import cohort_of, size_for_judging, size_for_learning
from pslpipe_plugins.validation.comparison import comparison_sections, risks_of_other
from pslpipe_plugins.validation.cross_validation import (
    cross_validate,
    held_out_of,
    mean_over_folds,
    resampled,
    scheme_of,
    scheme_text,
    usual_repeats,
)
from pslpipe_plugins.validation.figures import class_sizes, figure_names, figures, with_intervals, with_spread
from pslpipe_plugins.validation.overview import overview, with_further
from pslpipe_plugins.validation.predictions import Predictions, predictions_by_stage
from pslpipe_plugins.validation.recipes import recipe_of
from pslpipe_plugins.validation.resampling import refits, stage_index, stage_rows
from pslpipe_plugins.validation.results import CORRECTED, Section, Validation, caveats_of
from pslpipe_plugins.validation.sample import Sample, survey_setting
from pslpipe_plugins.validation.subgroups import subgroup_sections, subgroups_of

# Below this many rows over all resamples, starting processes costs more than it saves.
PARALLEL_ROWS = 300_000
CARD = "this card"
RISKS_ONLY = " for its risks only, so optimistic"
OPTIMISTIC = (
    "These are not the figures of a score that was fixed in advance. Its questions were chosen or edited with data in "
    "view, and no fold repeats that. Only new data can test it."
)


def validate(
    estimator: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    groups: Any = None,
    by: str | None = None,
    folds: int = 5,
    repeats: int | None = None,
    bootstrap: int = 200,
    scorers: Sequence[str] = (),
    compare: Any = None,
    n_jobs: int | None = None,
    on_refit: Callable[[], None] = lambda: None,
) -> Validation:
    """Validate a `ProbabilisticScoringList` that has been fitted on these very rows, or a card.

    For a card, the questions stay as they are, and only the risks are fitted again. `compare` is another card.

    Rows of one of the `groups` stay together, `by` names a column of subgroups, and `scorers` adds registered ones.
    The cross-validation is done `repeats` times: by default once, and on a small study up to ten times.
    """
    require_number("folds", folds, 2, whole=True)
    require_number("repeats", 1 if repeats is None else repeats, 1, whole=True)
    require_number("bootstrap", bootstrap, 0, whole=True)
    card: Card = getattr(estimator, "card_", estimator)
    survey = survey_setting(card, None) if isinstance(estimator, Card) else estimator.survey_weights
    X = named(card, X) if isinstance(estimator, Card) else X
    sample = Sample(X, y, sample_weight, groups, getattr(card, "prior", None) is not None, survey)
    recipe = recipe_of(estimator, sample)
    sample, other = resampled(recipe, sample), getattr(compare, "card_", compare)
    names, seed, n_stages = figure_names(card, scorers, sample), recipe.seed, len(card.questions)
    subgroups = None if by is None else subgroups_of(sample, by, recipe.columns)
    theirs = (
        None
        if other is None
        else Predictions.of(risks_of_other(other, card, sample)[:, None], card, sample.for_judging(card))
    )
    bootstrap, repeats = 0 if card.prior else bootstrap, repeats or usual_repeats(card, sample)
    n_jobs = n_jobs or (-1 if (folds * repeats + bootstrap) * len(sample) > PARALLEL_ROWS else None)

    def reported(results: Iterable[Any]) -> list[Any]:
        found = []
        for result in results:
            found.append(result)
            on_refit()
        return found

    baselines = None if card.prior else functools.partial(_baselines, reader=recipe.reader, names=names)
    judge = functools.partial(with_spread, names=names)
    done = reported(cross_validate(recipe, sample, folds, repeats, judge, baselines, n_jobs))
    scheme, held_out = scheme_of(done), held_out_of(done, len(sample))
    rows = f"cross-validated{CORRECTED if card.prior else ''}{RISKS_ONLY if recipe.is_optimistic else ''}"
    tabulated = functools.partial(with_intervals, names=names, sizes=class_sizes(card, sample))

    values, variances = _over_folds([fold.stages for fold in done], repeats)
    stages = tabulated(values, variances, stage_index(n_stages))
    sections = overview(card, sample, stages, -1, held_out, f"{rows} ({scheme_text(**scheme)})", rows)
    if other is not None:
        sections |= comparison_sections(card, other, sample, held_out, rows)
    cards: Sequence[Card] = [fold.card for fold in done]
    if bootstrap:
        optimism = functools.partial(_optimism, names=names, n_stages=n_stages)
        resamples = _resamples(sample, sample.labels(card), bootstrap, seed)
        cards, optimisms = zip(*reported(refits(recipe, sample, resamples, optimism, n_jobs)), strict=True)
        corrected = _stage_figures(card, sample, names, n_stages) - np.mean(optimisms, axis=0)
        title = f"A second estimate: on the training rows, less the optimism of {bootstrap} bootstrap refits"
        sections["bootstrap"] = Section(title, tabulated(corrected, variances, stages.index))
    if baselines:
        models = [np.array([fold.stages[-1], *fold.others.values()]) for fold in done]
        frame = tabulated(*_over_folds(models, repeats), pd.Index([CARD, *done[0].others], name="model"))
        sections["baselines"] = Section("The price of simplicity: models of all columns, on the same folds", frame)
    if recipe.searches:
        sections["stability"] = Section(f"Stability: the questions of {len(cards)} refitted cards", _stability(cards))
    if not card.multiclass:
        sections["totals"] = breakdowns.at_each_total(
            card, sample, f"on the training rows{CORRECTED if card.prior else ''}"
        )
    if subgroups is not None:
        sections |= subgroup_sections(card, sample, held_out, subgroups, names, rows)

    if recipe.searches or recipe.is_optimistic:
        notes = [size_for_learning(card, sample, recipe.columns, stages["log-loss"].iloc[-1])]
    else:
        notes = [size_for_judging(card, sample)]
    notes += [OPTIMISTIC] * recipe.is_optimistic + caveats_of(card, bool(card.prior))
    method = scheme | {
        "bootstrap": bootstrap,
        "grouped": sample.groups is not None,
        "weighted": sample_weight is not None,
    }
    method |= {} if recipe.searches else {"risks_only": True}
    predictions = Predictions.of(held_out.risks[0], card, sample)
    result = Validation(card, cohort_of(card, sample), sections, notes, predictions, method, rows, theirs)
    return with_further(result, sample, held_out)


def _baselines(
    card: Card, train: Sample, test: Sample, reader: CohortReader, names: list[str]
) -> dict[str, FloatArray]:
    models = baseline_risks(card, reader, train, test)
    return {name: with_spread(Predictions.of(risks, card, test), names) for name, risks in models}


def _over_folds(by_fold: list[FloatArray], repeats: int) -> tuple[FloatArray, FloatArray]:
    """From each fold's `[row, value or variance, figure]`, the figures' means and the variances of those.

    A repeat brings no new rows, so it does not lower the variance.
    """
    values, variances = np.moveaxis(np.array(by_fold), 2, 0)
    n_folds = np.maximum(np.isfinite(variances).sum(axis=0) / repeats, 1)
    return mean_over_folds(values), mean_over_folds(variances) / n_folds


def _stage_figures(card: Card, sample: Sample, names: list[str], n_stages: int) -> FloatArray:
    return np.vstack([figures(stage, names) for stage in predictions_by_stage(card, sample)])[
        stage_rows(card, n_stages)
    ]


def _optimism(card: Card, drawn: Sample, whole: Sample, names: list[str], n_stages: int) -> tuple[Card, FloatArray]:
    return card, _stage_figures(card, drawn, names, n_stages) - _stage_figures(card, whole, names, n_stages)


def _resamples(sample: Sample, labels: IntArray, n: int, seed: int) -> Iterator[tuple[IntArray, slice]]:
    """Rows, or whole groups, drawn with replacement. A draw that lacks a class is made again."""
    rng, units = np.random.default_rng(seed), sample.units
    for _ in range(n):
        while True:
            times = np.bincount(rng.integers(0, units.max() + 1, units.max() + 1), minlength=units.max() + 1)
            rows = np.repeat(np.arange(len(units)), times[units])
            if np.count_nonzero(np.bincount(labels[rows])) == np.count_nonzero(np.bincount(labels)):
                yield rows, slice(None)
                break


def _stability(cards: Sequence[Card]) -> pd.DataFrame:
    asked = [question for card in cards for question in card.questions[: card.default_stage]]
    rows = []
    for title, count in Counter(question.title for question in asked).most_common():
        splits = Counter(split for question in asked if question.title == title for split in _splits(question))
        usual = "; ".join(f"{split} ({times / len(cards):.0%})" for split, times in splits.most_common(3))
        rows.append((title, count / len(cards), usual))
    return pd.DataFrame(rows, columns=["column", "chosen", "usual conditions"]).set_index("column")


def _splits(question: Question) -> list[str]:
    """A question's cuts in words, or the categories that have the most points."""
    if question.source.kind == "number":
        return [f"cut at {format_number(limit.cut)}" for limit in question.limits]
    return [str(max(question.bands, key=lambda band: band.class_points))]
