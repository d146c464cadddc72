"""Validation on the training table: cross-validation and the bootstrap, each of the whole pipeline."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pslpipe import Card, FloatArray, IntArray, SettingError
from pslpipe.pipeline import as_seed
from pslpipe.plugin import require_number
from pslpipe.table import CohortReader
from pslpipe_plugins.validation import breakdowns
from pslpipe_plugins.validation.baselines import baseline_risks
from pslpipe_plugins.validation.cross_validation import Fold, cross_validate, mean_over_folds, resampled
from pslpipe_plugins.validation.figures import class_sizes, figure_names, figures, with_intervals, with_spread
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
    bootstrap: int = 200,
    scorers: Sequence[str] = (),
    n_jobs: int | None = None,
    on_refit: Callable[[], None] = lambda: None,
) -> Validation:
    """Validate a `ProbabilisticScoringList` that has been fitted on these very rows.

    Rows of one of the `groups` stay together, `by` names a column of subgroups, and `scorers` adds registered ones.
    """
    require_number("folds", folds, 2, whole=True)
    require_number("bootstrap", bootstrap, 0, whole=True)
    if not hasattr(estimator, "card_"):
        raise SettingError("Fit the list before validating it.")
    card: Card = estimator.card_
    sample = resampled(estimator, Sample(X, y, sample_weight, groups, card.prior is not None, estimator.survey_weights))
    names, seed, n_stages = figure_names(card, scorers), as_seed(estimator.random_state), len(card.questions)
    subgroups = None if by is None else breakdowns.subgroups_of(sample, by, estimator.columns_)
    bootstrap = 0 if card.prior else bootstrap
    n_jobs = n_jobs or (-1 if (folds + bootstrap) * len(sample) > PARALLEL_ROWS else None)

    def reported(results: Iterable[Any]) -> Iterator[Any]:
        for result in results:
            on_refit()
            yield result

    reader = refit_template(estimator).settings().planner()
    baselines = None if card.prior else functools.partial(_baselines, reader=reader, names=names)
    with_intervals_of = functools.partial(with_spread, names=names)
    done: list[Fold] = list(reported(cross_validate(estimator, sample, folds, with_intervals_of, baselines, n_jobs)))
    index, corrected = stage_index(n_stages), CORRECTED if card.prior else ""
    (values, variances), sizes = _over_folds([fold.stages for fold in done]), class_sizes(card, sample)
    sections = {
        "stages": Section(
            f"Cross-validated performance by stage{corrected}, with 95% intervals",
            with_intervals(values, variances, index, names, sizes),
        )
    }

    cards = [fold.card for fold in done]
    if bootstrap:
        optimism = functools.partial(_optimism, names=names, n_stages=n_stages)
        resamples = _resamples(sample, sample.labels(card), bootstrap, seed)
        draws = list(reported(refits(estimator, sample, resamples, optimism, n_jobs)))
        cards, apparent = [refit for refit, _ in draws], _stage_figures(card, sample, names, n_stages)
        frame = with_intervals(
            apparent - np.mean([optimism for _, optimism in draws], axis=0), variances, index, names, sizes
        )
        sections["bootstrap"] = Section(
            f"Training performance, less the optimism of {bootstrap} bootstrap refits", frame
        )
    if not card.prior:
        models = [np.array([fold.stages[-1], *fold.others.values()]) for fold in done]
        frame = with_intervals(*_over_folds(models), pd.Index([CARD, *done[0].others], name="model"), names, sizes)
        sections["baselines"] = Section("The price of simplicity: other models on the same folds", frame)
    sections["stability"] = Section(
        f"Stability: the default stage's questions over {len(cards)} refits", _stability(cards)
    )

    risks = np.empty((len(sample), len(card.outcome.scored)))
    for fold in done:
        risks[fold.test] = fold.card.risks_of(fold.card.answers(sample.take(fold.test).X))
    if not card.multiclass:
        sections["totals"] = Section(
            f"Acting at a total or above, on the training rows{corrected}", breakdowns.at_each_total(card, sample)
        )
    if subgroups is not None:
        frame = breakdowns.by_subgroup(card, sample, risks, subgroups, names)
        sections["subgroups"] = Section(f"Cross-validated performance by subgroup{corrected}", frame)
    method = {
        "folds": len(done),
        "bootstrap": bootstrap,
        "grouped": sample.groups is not None,
        "weighted": sample_weight is not None,
    }
    return Validation(
        card,
        breakdowns.cohort_of(card, sample),
        sections,
        caveats_of(card),
        Predictions.of(risks, card, sample),
        method,
    )


def _baselines(
    card: Card, train: Sample, test: Sample, reader: CohortReader, names: list[str]
) -> dict[str, FloatArray]:
    models = baseline_risks(card, reader, train, test)
    return {name: with_spread(Predictions.of(risks, card, test), test, names) for name, risks in models}


def _over_folds(by_fold: list[FloatArray]) -> tuple[FloatArray, FloatArray]:
    """From each fold's `[row, value or variance, figure]`, the figures' means and the variances of those."""
    values, variances = np.moveaxis(np.array(by_fold), 2, 0)
    return mean_over_folds(values), mean_over_folds(variances) / np.maximum(np.isfinite(variances).sum(axis=0), 1)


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


def _stability(cards: list[Card]) -> pd.DataFrame:
    chosen = [[rule for question in card.questions[: card.default_stage] for rule in question.rules] for card in cards]
    columns = Counter(column for rules in chosen for column in dict.fromkeys(rule.column for rule in rules))
    conditions = Counter(rule.condition for rules in chosen for rule in rules)
    rows = []
    for column, count in columns.most_common():
        top = [(condition, times) for condition, times in conditions.most_common() if condition.column == column][:3]
        rows.append(
            (
                column,
                count / len(cards),
                "; ".join(f"{condition.text('').strip()} ({times / len(cards):.0%})" for condition, times in top),
            )
        )
    return pd.DataFrame(rows, columns=["column", "chosen", "usual conditions"]).set_index("column")
