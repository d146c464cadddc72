"""Risks beside outcomes, and their scores."""

from typing import Self

import attrs
import numpy as np
import pandas as pd

from pslpipe import Card, CountTables, FloatArray, IntArray, registry
from pslpipe.search import ScorerLoss
from pslpipe_plugins.validation.kinds import kind_of, risks_for
from pslpipe_plugins.validation.sample import Sample

HEADLINE_SCORERS = ("auc", "brier", "log-loss")


@attrs.frozen(eq=False)
class Predictions:
    """Risks at `[case, column of points]` with their outcome codes and weights, where equal rows are one case.

    `merged` gives each row's case. With unlabelled rows, each labelled one stands for 1 / `label_frequency` events.
    """

    risks: FloatArray
    labels: IntArray
    weights: FloatArray
    merged: IntArray
    sample: Sample  # as it is judged
    label_frequency: float = 1.0
    own_figures: dict[str, tuple[float, float]] = attrs.field(
        factory=dict
    )  # those of the kind of outcome, with variances
    _own_tables: dict[int, tuple[CountTables, FloatArray]] = attrs.field(factory=dict, init=False)

    @classmethod
    def of(cls, risks: FloatArray, card: Card, sample: Sample, whole: Sample | None = None) -> Self:
        """Predictions from each row's risks.

        The card's prior holds for the `whole` that the sample is part of, or else for the sample.
        """
        kind, judged, own = kind_of(card), sample.for_judging(card), {}
        if kind and not sample.as_classes:
            parts = kind.figures(sample.y, risks, sample.row_weights())
            own = {name: sample.mean_and_variance(values) for name, values in parts.items()}
        risks, labels = risks[:, : len(card.outcome.scored)], sample.labels(card)
        merged = labels.astype(np.int64)
        for of_class in risks.T:
            merged = pd.factorize(merged * len(merged) + pd.factorize(of_class)[0])[0]
        example = np.empty(merged.max() + 1, np.int64)
        example[merged] = np.arange(len(merged))
        weights = np.bincount(merged, judged.row_weights()).astype(float)
        return cls(
            risks[example], labels[example], weights, merged, judged, label_frequency(card, whole or sample), own
        )

    def tables(self, k: int = 0, weights: FloatArray | None = None) -> tuple[CountTables, FloatArray]:
        """A table with a total for each distinct risk, for each weighting of the cases, and those risks.

        The events that hide among unlabelled rows are moved over from the non-events, which may go negative at a total.
        Any figure that is a sum over rows or pairs is then unbiased.
        """
        if weights is None:
            if k not in self._own_tables:
                self._own_tables[k] = self.tables(k, self.weights[None])
            return self._own_tables[k]
        order = np.argsort(self.risks[:, k], kind="stable")
        distinct, starts = np.unique(self.risks[order, k], return_index=True)
        is_event = self.labels[order] == (k if self.risks.shape[1] > 1 else 1)
        rows, events = (
            np.ascontiguousarray(np.add.reduceat(weights[:, order] * counted, starts, axis=1))
            for counted in (1, is_event)
        )
        events /= self.label_frequency
        return CountTables(np.arange(len(distinct)), events, rows - events), np.broadcast_to(distinct, rows.shape)

    def scores(self, name: str, weights: FloatArray | None = None) -> FloatArray:
        """A registered scorer's figure for each weighting. For several classes, the mean over each against the rest."""
        if name in self.own_figures:
            return np.full(1 if weights is None else len(weights), self.own_figures[name][0])
        if name == "log-loss" and self.risks.shape[1] > 1:
            weights = self.weights[None] if weights is None else weights
            surprise = -np.log(np.maximum(self.risks[np.arange(len(self.labels)), self.labels], 1e-15))
            return np.asarray(weights @ surprise / weights.sum(axis=1))
        scorer = ScorerLoss(registry().family("scorers").create(name))
        classes = np.unique(self.labels).tolist() if self.risks.shape[1] > 1 else [0]
        return np.asarray(scorer.sign * np.mean([scorer(*self.tables(k, weights)) for k in classes], axis=0))

    def score(self, name: str) -> float:
        return float(self.scores(name)[0])


def headline_names(card: Card) -> list[str]:
    kind = kind_of(card)
    return [
        *(kind.figure_names if kind else ()),
        *card.extensions.get("validation", {}).get("scorers", ()),
        *HEADLINE_SCORERS,
    ]


def label_frequency(card: Card, sample: Sample) -> float:
    """The share of the events that are labelled as such."""
    if not (card.prior and sample.unlabelled):
        return 1.0
    return float(np.average(sample.labels(card), weights=sample.row_weights())) / card.prior.share or 1.0


def predictions_by_stage(card: Card, sample: Sample) -> list[Predictions]:
    """The sample's predictions at stage 0 and at each later one."""
    answers = card.answers(sample.X, -1)
    if card.multiclass or kind_of(card):
        return [Predictions.of(risks_for(card, answers[:stage]), card, sample) for stage in range(len(card.stages))]
    # With one total and two classes, a row's case is its place in the stage's count table.
    cells, weights, frequency = sample.labels(card).astype(np.intp), sample.row_weights(), label_frequency(card, sample)
    found = []
    for stage, (table,) in enumerate(card.stages):
        if stage:
            cells += (2 * card.questions[stage - 1].points_by_answer[0]).take(answers[stage - 1])
        places = cells - 2 * table.totals[0]
        sums = np.bincount(places, weights).astype(float)
        used = np.flatnonzero(sums)
        risks, merged = table.risk_at(used // 2 + table.totals[0])[:, None], (np.cumsum(sums > 0) - 1)[places]
        found.append(Predictions(risks, used % 2, sums[used], merged, sample, frequency))
    return found
