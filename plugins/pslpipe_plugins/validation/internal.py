"""Validation on the training table: cross-validation and the bootstrap, each of the whole pipeline."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pslpipe import Card, FloatArray, IntArray, Question, SettingError
from pslpipe.card import format_number
from pslpipe.pipeline import as_seed
from pslpipe.plugin import require_number
from pslpipe.table import CohortReader
from pslpipe_plugins.validation import breakdowns
from pslpipe_plugins.validation.baselines import baseline_risks
from pslpipe_plugins.validation.cohort import cohort_of, size_for_learning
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
from pslpipe_plugins.validation.overview import overview
from pslpipe_plugins.validation.predictions import Predictions, predictions_by_stage
from pslpipe_plugins.validation.resampling import refit_template, refits, stage_index, stage_rows
from pslpipe_plugins.validation.results import CORRECTED, Section, Validation, caveats_of
from pslpipe_plugins.validation.sample import Sample

# Below this many rows over all resamples, starting processes costs more than it saves.
PARALLEL_ROWS = 300_000
CARD = "this card"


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
    n_jobs: int | None = None,
    on_refit: Callable[[], None] = lambda: None,
) -> Validation:
    """Validate a `ProbabilisticScoringList` that has been fitted on these very rows.

    Rows of one of the `groups` stay together, `by` names a column of subgroups, and `scorers` adds registered ones.
    The cross-validation is done `repeats` times: by default once, and on a small study up to ten times.
    """
    require_number("folds", folds, 2, whole=True)
    require_number("repeats", 1 if repeats is None else repeats, 1, whole=True)
    require_number("bootstrap", bootstrap, 0, whole=True)
    if not hasattr(estimator, "card_"):
        raise SettingError("Fit the list before validating it.")
    card: Card = estimator.card_
    sample = resampled(estimator, Sample(X, y, sample_weight, groups, card.prior is not None, estimator.survey_weights))
    names, seed, n_stages = figure_names(card, scorers, sample), as_seed(estimator.random_state), len(card.questions)
    subgroups = None if by is None else breakdowns.subgroups_of(sample, by, estimator.columns_)
    bootstrap, repeats = 0 if card.prior else bootstrap, repeats or usual_repeats(card, sample)
    n_jobs = n_jobs or (-1 if (folds * repeats + bootstrap) * len(sample) > PARALLEL_ROWS else None)

    def reported(results: Iterable[Any]) -> list[Any]:
        found = []
        for result in results:
            found.append(result)
            on_refit()
        return found

    reader = refit_template(estimator).settings().planner()
    baselines = None if card.prior else functools.partial(_baselines, reader=reader, names=names)
    judge = functools.partial(with_spread, names=names)
    done = reported(cross_validate(estimator, sample, folds, repeats, judge, baselines, n_jobs))
    scheme, held_out = scheme_of(done), held_out_of(done, len(sample))
    rows = f"cross-validated{CORRECTED if card.prior else ''}"
    tabulated = functools.partial(with_intervals, names=names, sizes=class_sizes(card, sample))

    values, variances = _over_folds([fold.stages for fold in done], repeats)
    stages = tabulated(values, variances, stage_index(n_stages))
    sections = overview(card, sample, stages, -1, held_out, f"{rows} ({scheme_text(**scheme)})", rows)
    cards: Sequence[Card] = [fold.card for fold in done]
    if bootstrap:
        optimism = functools.partial(_optimism, names=names, n_stages=n_stages)
        resamples = _resamples(sample, sample.labels(card), bootstrap, seed)
        cards, optimisms = zip(*reported(refits(estimator, sample, resamples, optimism, n_jobs)), strict=True)
        corrected = _stage_figures(card, sample, names, n_stages) - np.mean(optimisms, axis=0)
        title = f"A second estimate: on the training rows, less the optimism of {bootstrap} bootstrap refits"
        sections["bootstrap"] = Section(title, tabulated(corrected, variances, stages.index))
    if baselines:
        models = [np.array([fold.stages[-1], *fold.others.values()]) for fold in done]
        frame = tabulated(*_over_folds(models, repeats), pd.Index([CARD, *done[0].others], name="model"))
        sections["baselines"] = Section("The price of simplicity: models of all columns, on the same folds", frame)
    sections["stability"] = Section(f"Stability: the questions of {len(cards)} refitted cards", _stability(cards))
    if not card.multiclass:
        sections["totals"] = breakdowns.at_each_total(
            card, sample, rows.replace("cross-validated", "on the training rows")
        )
    if subgroups is not None:
        frame = breakdowns.by_subgroup(card, sample, held_out.risks[0], subgroups, names)
        sections["subgroups"] = Section(f"The whole card by subgroup, {rows}", frame)

    size = size_for_learning(card, sample, estimator.columns_, stages["log-loss"].iloc[-1])
    method = scheme | {
        "bootstrap": bootstrap,
        "grouped": sample.groups is not None,
        "weighted": sample_weight is not None,
    }
    predictions, notes = Predictions.of(held_out.risks[0], card, sample), [size, *caveats_of(card, bool(card.prior))]
    return Validation(card, cohort_of(card, sample), sections, notes, predictions, method, rows)


def _baselines(
    card: Card, train: Sample, test: Sample, reader: CohortReader, names: list[str]
) -> dict[str, FloatArray]:
    models = baseline_risks(card, reader, train, test)
    return {name: with_spread(Predictions.of(risks, card, test), test, names) for name, risks in models}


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
    """Its cuts, or the categories that have the most points."""
    if question.source.kind == "number":
        return [f"cut at {format_number(limit.cut)}" for limit in question.limits]
    return [str(max(question.bands, key=lambda band: band.class_points))]
