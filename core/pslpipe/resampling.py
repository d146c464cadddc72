"""Honest figures: the whole pipeline refitted on some rows, and scored on others."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.card.model import Card
from pslpipe.engine.objectives import weighted
from pslpipe.errors import DataError, PslpipeWarning
from pslpipe.estimator import ProbabilisticScoringList
from pslpipe.fitting import as_labels
from pslpipe.plugin.registry import registry
from pslpipe.table.frames import take_rows
from pslpipe.table.weights import read_weights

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

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Any) -> Self:
        y = self.y.iloc[rows] if isinstance(self.y, pd.Series) else self.y[rows]
        weights, groups = (None if part is None else np.asarray(part)[rows] for part in (self.weights, self.groups))
        return type(self)(take_rows(self.X, rows), y, weights, groups, self.unlabelled)

    def row_weights(self) -> FloatArray:
        return np.ones(len(self)) if self.weights is None else read_weights(self.weights, len(self))

    def counted(self) -> Self:
        """Without the rows of weight 0."""
        return self if (weights := self.row_weights()).all() else self.take(weights > 0)


@attrs.frozen(eq=False)
class Predictions:
    """One stage's predictions, with equal rows merged: `probabilities[row, column of points]`, outcome codes, weights."""

    probabilities: FloatArray
    labels: IntArray
    weights: FloatArray

    def corrected(self, prior: float) -> Self:
        """For positive-unlabelled rows: weights under which any figure estimates that of the true classes.

        Each labelled row stands for 1 / label frequency events. Those that hide among the unlabelled rows are taken
        off the non-events again, by a negative weight (du Plessis et al., 2015).
        """
        labelled = self.labels == 1
        events = self.weights[labelled] * prior * self.weights.sum() / max(self.weights[labelled].sum(), 1e-300)
        return type(self)(
            np.vstack([self.probabilities, self.probabilities[labelled]]),
            np.append(np.zeros_like(self.labels), self.labels[labelled]),
            np.append(self.weights - np.bincount(np.flatnonzero(labelled), events, len(labelled)), events),
        )

    def score(self, name: str) -> float:
        """A registered scorer's figure. For several classes, the mean over each against the rest, except log loss."""
        scorer = weighted(registry().family("scorers").create(name))
        if self.probabilities.shape[1] == 1:
            return scorer(self.labels, self.probabilities[:, 0], self.weights)
        if name == "log-loss":
            own = self.probabilities[np.arange(len(self.labels)), self.labels]
            return scorer(np.ones(len(own), int), own, self.weights)
        classes = np.unique(self.labels)
        return float(
            np.mean([scorer((self.labels == k).astype(int), self.probabilities[:, k], self.weights) for k in classes])
        )


def predictions_by_stage(card: Card, sample: Sample) -> list[Predictions]:
    """For stage 0 and each later one. Unlabelled rows are allowed for, if the sample says that it has them."""
    labels, weights = card.outcome.encode(sample.y).astype(np.int64), sample.row_weights()
    answers, found = card.answers(sample.X, -1), []
    totals = np.zeros((len(card.stages[0]), len(labels)), np.int64)
    for stage in range(len(card.stages)):
        if stage:
            totals += card.rules[stage - 1].by_answer.take(answers[stage - 1], axis=1)
        merged = labels
        for own in totals:
            merged = pd.factorize(merged * (np.ptp(own) + 1) + own - own.min())[0]
        example = np.empty(merged.max() + 1, np.int64)
        example[merged] = np.arange(len(merged))
        probabilities = card.probabilities_of(answers[:stage, example])
        risks = probabilities if card.multiclass else probabilities[:, [card.outcome.event_position]]
        found.append(Predictions(risks, labels[example], np.bincount(merged, weights).astype(float)))
    return [stage.corrected(card.prior.share) for stage in found] if card.prior and sample.unlabelled else found


def folds_of(sample: Sample, labels: IntArray, n_folds: int, seed: int) -> list[Split]:
    """Stratified folds: fewer than asked for if a class is too rare to appear in each."""
    groups = None if sample.groups is None else pd.factorize(np.asarray(sample.groups), use_na_sentinel=False)[0]
    units = np.arange(len(labels)) if groups is None else groups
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


def stage_scores(card: Card, sample: Sample, scorers: Sequence[str], n_rules: int) -> FloatArray:
    """`[stage, scorer]` for stages 0 to `n_rules`, then for the card's own default stage. A short card stays at its end."""
    scores = np.array([[stage.score(name) for name in scorers] for stage in predictions_by_stage(card, sample)])
    return scores[[*np.minimum(np.arange(n_rules + 1), len(card.rules)), card.default_stage]]


def stage_index(n_rules: int) -> "pd.Index[Any]":
    return pd.Index([*range(n_rules + 1), "default"], name="stage")
