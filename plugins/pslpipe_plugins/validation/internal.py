"""Validation on the training table: cross-validation and the bootstrap, each of the whole pipeline."""

import functools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import pslpipe
from pslpipe import Card, FloatArray, IntArray, Planner, Predictions, Sample, predictions_by_stage, stage_rows
from pslpipe_plugins.validation import breakdowns
from pslpipe_plugins.validation.baselines import baseline_risks
from pslpipe_plugins.validation.figures import class_sizes, figure_names, figures, with_intervals, with_spread
from pslpipe_plugins.validation.results import CORRECTED, Section, Validation, caveats_of

# Below this many rows over all resamples, starting processes costs more than it saves.
PARALLEL_ROWS = 300_000
CARD = "this card"


class Fold(NamedTuple):
    card: Card
    stages: FloatArray  # [stage, value or variance, figure]
    baselines: dict[str, FloatArray]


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
    pslpipe.require_number("folds", folds, 2, whole=True)
    pslpipe.require_number("bootstrap", bootstrap, 0, whole=True)
    if not hasattr(estimator, "card_"):
        raise pslpipe.SettingError("Fit the list before validating it.")
    card: Card = estimator.card_
    sample = (
        Sample(X, y, sample_weight, groups, card.prior is not None, estimator.survey_weights)
        .grouped_by(estimator.group_)
        .counted(card)
        .unfolded(estimator.columns_)
    )
    names, seed, n_rules = figure_names(card, scorers), pslpipe.as_seed(estimator.random_state), len(card.rules)
    subgroups = None if by is None else breakdowns.subgroups_of(sample, by, estimator.columns_)
    labels, bootstrap = card.outcome.encode(sample.y), 0 if card.prior else bootstrap
    n_jobs = n_jobs or (-1 if (folds + bootstrap) * len(sample) > PARALLEL_ROWS else None)

    def refitted(splits: Any, measure: Any, **options: Any) -> Iterator[Any]:
        job = functools.partial(measure, names=names, n_rules=n_rules, **options)
        for result in pslpipe.refits(estimator, sample, splits, job, n_jobs):
            on_refit()
            yield result

    splits = pslpipe.folds_of(sample, labels, folds, seed)
    done: list[Fold] = list(
        refitted(
            splits, _judge_fold, planner=None if card.prior else pslpipe.planner_of(pslpipe.refit_template(estimator))
        )
    )
    index, corrected = pslpipe.stage_index(n_rules), CORRECTED if card.prior else ""
    (values, variances), sizes = _over_folds([fold.stages for fold in done]), class_sizes(card, sample)
    sections = {
        "stages": Section(
            f"Cross-validated performance by stage{corrected}, with 95% intervals",
            with_intervals(values, variances, index, names, sizes),
        )
    }

    cards = [fold.card for fold in done]
    if bootstrap:
        draws = list(refitted(_resamples(sample, labels, bootstrap, seed), _optimism))
        cards, apparent = [own for own, _ in draws], _stage_figures(card, sample, names, n_rules)
        frame = with_intervals(apparent - np.mean([own for _, own in draws], axis=0), variances, index, names, sizes)
        sections["bootstrap"] = Section(
            f"Training performance, less the optimism of {bootstrap} bootstrap refits", frame
        )
    if not card.prior:
        models = [np.array([fold.stages[-1], *fold.baselines.values()]) for fold in done]
        frame = with_intervals(*_over_folds(models), pd.Index([CARD, *done[0].baselines], name="model"), names, sizes)
        sections["baselines"] = Section("The price of simplicity: other models on the same folds", frame)
    sections["stability"] = Section(f"Stability: the default stage's rules over {len(cards)} refits", _stability(cards))

    risks = np.empty((len(sample), len(card.outcome.scored)))
    for fold, (_, test) in zip(done, splits, strict=True):
        risks[test] = fold.card.risks_of(fold.card.answers(sample.take(test).X))
    if not card.multiclass:
        sections["totals"] = Section(
            f"Acting at a total or above, on the training rows{corrected}", breakdowns.at_each_total(card, sample)
        )
    if subgroups is not None:
        frame = breakdowns.by_subgroup(card, sample, risks, subgroups, names)
        sections["subgroups"] = Section(f"Cross-validated performance by subgroup{corrected}", frame)
    method = {
        "folds": len(splits),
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


def _judge_fold(
    card: Card, train: Sample, test: Sample, names: list[str], n_rules: int, planner: Planner | None
) -> Fold:
    stages = np.array([with_spread(stage, test, names) for stage in predictions_by_stage(card, test)])
    others = baseline_risks(card, planner, train, test) if planner else ()
    baselines = {name: with_spread(Predictions.of(risks, card, test), test, names) for name, risks in others}
    return Fold(card, stages[stage_rows(card, n_rules)], baselines)


def _over_folds(by_fold: list[FloatArray]) -> tuple[FloatArray, FloatArray]:
    """The mean of the folds' figures, and its variance. A fold in which a figure is undefined is passed over."""
    values, variances = np.ma.masked_invalid(np.moveaxis(np.array(by_fold), 2, 0))
    return values.mean(axis=0).filled(np.nan), (variances.mean(axis=0) / np.maximum(variances.count(axis=0), 1)).filled(
        np.nan
    )


def _stage_figures(card: Card, sample: Sample, names: list[str], n_rules: int) -> FloatArray:
    return np.vstack([figures(stage, names) for stage in predictions_by_stage(card, sample)])[stage_rows(card, n_rules)]


def _optimism(card: Card, drawn: Sample, whole: Sample, names: list[str], n_rules: int) -> tuple[Card, FloatArray]:
    return card, _stage_figures(card, drawn, names, n_rules) - _stage_figures(card, whole, names, n_rules)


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
    chosen = [card.rules[: card.default_stage] for card in cards]
    columns = Counter(column for rules in chosen for column in dict.fromkeys(rule.column for rule in rules))
    conditions = Counter(rule.condition for rules in chosen for rule in rules)
    rows = []
    for column, count in columns.most_common():
        top = [(condition, times) for condition, times in conditions.most_common() if condition.column == column][:3]
        rows.append(
            (
                column,
                count / len(cards),
                "; ".join(f"{own.text('').strip()} ({times / len(cards):.0%})" for own, times in top),
            )
        )
    return pd.DataFrame(rows, columns=["column", "chosen", "usual conditions"]).set_index("column")
