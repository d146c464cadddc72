"""Honest figures: the whole pipeline refitted on some rows, and scored on others."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.card.model import Card
from pslpipe.engine.objectives import ScorerLoss
from pslpipe.engine.tables import CountTables
from pslpipe.errors import DataError, PslpipeWarning
from pslpipe.estimator import ProbabilisticScoringList
from pslpipe.fitting import as_labels
from pslpipe.plugin.registry import registry
from pslpipe.table.frames import take_rows
from pslpipe.table.weights import effective_scale, read_weights, weight_sums

HEADLINE_SCORERS = ("auc", "brier", "log-loss")
Split = tuple[IntArray, IntArray]


@attrs.frozen(eq=False)
class Sample:
    """Rows with their outcomes. Rows that share a group, such as one patient's visits, are never split up."""

    X: Any
    y: Any = attrs.field(converter=as_labels)
    weights: Any = None
    groups: Any = None
    unlabelled: bool = False  # whether rows that are not marked as events may be events all the same
    survey: bool = False  # whether even whole weights are sampling weights
    _encoded: dict[Any, IntArray] = attrs.field(factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Any) -> Self:
        y = self.y.iloc[rows] if isinstance(self.y, pd.Series) else self.y[rows]
        weights, groups = (None if part is None else np.asarray(part)[rows] for part in (self.weights, self.groups))
        return type(self)(take_rows(self.X, rows), y, weights, groups, self.unlabelled, self.survey)

    def row_weights(self) -> FloatArray:
        return np.ones(len(self)) if self.weights is None else read_weights(self.weights, len(self))

    def labels(self, card: Card) -> IntArray:
        if card.outcome not in self._encoded:
            self._encoded[card.outcome] = card.outcome.encode(self.y)
        return self._encoded[card.outcome]

    @property
    def units(self) -> IntArray:
        """Each row's group, counted from 0. Without groups, each row is its own."""
        return (
            np.arange(len(self))
            if self.groups is None
            else pd.factorize(np.asarray(self.groups), use_na_sentinel=False)[0]
        )

    @property
    def frequencies(self) -> bool:
        return effective_scale(weight_sums(self.row_weights()), self.survey) is None

    def evidence(self) -> FloatArray:
        """Weights whose sum says how many rows' worth of evidence there is."""
        return self.row_weights() * (effective_scale(weight_sums(self.row_weights()), self.survey) or 1.0)

    def counted(self) -> Self:
        """Without the rows of weight 0."""
        return self if (weights := self.row_weights()).all() else self.take(weights > 0)


@attrs.frozen(eq=False)
class Predictions:
    """Risks at `[case, column of points]` with their outcome codes and weights, where equal rows are one case.

    `merged` gives each row's case. With unlabelled rows, each labelled one stands for 1 / `label_frequency` events.
    """

    risks: FloatArray
    labels: IntArray
    weights: FloatArray
    merged: IntArray
    label_frequency: float = 1.0

    @classmethod
    def of(cls, risks: FloatArray, card: Card, sample: Sample, whole: Sample | None = None) -> Self:
        """From each row's risks. The card's prior holds for the `whole` that the sample is a part of, or else for the sample."""
        labels = sample.labels(card)
        merged = labels.astype(np.int64)
        for own in risks.T:
            merged = pd.factorize(merged * len(merged) + pd.factorize(own)[0])[0]
        example = np.empty(merged.max() + 1, np.int64)
        example[merged] = np.arange(len(merged))
        frequency, whole = 1.0, whole or sample
        if card.prior and sample.unlabelled:
            frequency = float(np.average(whole.labels(card), weights=whole.row_weights())) / card.prior.share
        weights = np.bincount(merged, sample.row_weights()).astype(float)
        return cls(risks[example], labels[example], weights, merged, frequency or 1.0)

    def tables(self, k: int = 0, weights: FloatArray | None = None) -> tuple[CountTables, FloatArray]:
        """A table with a total for each distinct risk, for each weighting of the cases, and those risks.

        The events that hide among unlabelled rows are moved over from the non-events, which may go negative at a total.
        Any figure that is a sum over rows or pairs is then unbiased.
        """
        weights = self.weights[None] if weights is None else weights
        order = np.argsort(self.risks[:, k], kind="stable")
        distinct, starts = np.unique(self.risks[order, k], return_index=True)
        is_event = self.labels[order] == (k if self.risks.shape[1] > 1 else 1)
        rows, events = (
            np.ascontiguousarray(np.add.reduceat(weights[:, order] * own, starts, axis=1)) for own in (1, is_event)
        )
        events /= self.label_frequency
        return CountTables(np.arange(len(distinct)), events, rows - events), np.broadcast_to(distinct, rows.shape)

    def scores(self, name: str, weights: FloatArray | None = None) -> FloatArray:
        """A registered scorer's figure for each weighting. For several classes, the mean over each against the rest."""
        if name == "log-loss" and self.risks.shape[1] > 1:
            weights = self.weights[None] if weights is None else weights
            surprise = -np.log(np.maximum(self.risks[np.arange(len(self.labels)), self.labels], 1e-15))
            return np.asarray(weights @ surprise / weights.sum(axis=1))
        scorer = ScorerLoss(registry().family("scorers").create(name))
        classes = np.unique(self.labels).tolist() if self.risks.shape[1] > 1 else [0]
        return np.asarray(scorer.sign * np.mean([scorer(*self.tables(k, weights)) for k in classes], axis=0))

    def score(self, name: str) -> float:
        return float(self.scores(name)[0])


def predictions_by_stage(card: Card, sample: Sample) -> list[Predictions]:
    """For stage 0 and each later one."""
    answers = card.answers(sample.X, -1)
    return [Predictions.of(card.risks_of(answers[:stage]), card, sample) for stage in range(len(card.stages))]


def folds_of(sample: Sample, labels: IntArray, n_folds: int, seed: int) -> list[Split]:
    """Stratified folds: fewer than asked for if a class is too rare to appear in each."""
    units = sample.units
    groups = None if sample.groups is None else units
    rarest = min(len(pd.unique(units[labels == label])) for label in pd.unique(labels))
    if rarest < 2:
        raise DataError(f"Cross-validation needs at least two {'rows' if groups is None else 'groups'} of each class.")
    splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
    return list(splitter(min(n_folds, rarest), shuffle=True, random_state=seed).split(labels, labels, groups))


def refits(
    fitted: ProbabilisticScoringList,
    sample: Sample,
    splits: Iterable[Split],
    measure: Callable[[Card, Sample, Sample], Any],
    n_jobs: int | None = None,
) -> Iterator[Any]:
    """For each split, `measure(card, training rows, test rows)` with a card that knows only the training rows.

    Only the columns' types carry over from the whole fit, so that a rare code is not taken for a number in one fold.
    """
    kinds = {
        kind: [column.name for column in fitted.columns_ if column.kind == kind] for kind in ("category", "number")
    }
    template = clone(fitted).set_params(
        categorical=kinds["category"], numeric=kinds["number"], ignore=list(fitted.left_out_)
    )
    jobs = (delayed(_refit)(template, sample, split, measure) for split in splits)
    yield from Parallel(n_jobs=n_jobs, return_as="generator")(jobs)


def _refit(template: Any, sample: Sample, split: Split, measure: Callable[[Card, Sample, Sample], Any]) -> Any:
    train, test = map(sample.take, split)
    with warnings.catch_warnings(action="ignore", category=PslpipeWarning):  # the whole fit has said it
        card = clone(template).fit(train.X, train.y, train.weights).card_
    return measure(card, train, test)


def stage_rows(card: Card, n_rules: int) -> list[int]:
    """A refitted card's stage for each entry of `stage_index`. A card that is too short stays at its end."""
    return [*(min(stage, len(card.rules)) for stage in range(n_rules + 1)), card.default_stage]


def stage_index(n_rules: int) -> "pd.Index[Any]":
    return pd.Index([*range(n_rules + 1), "default"], name="stage")
