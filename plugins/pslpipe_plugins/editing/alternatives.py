"""Other cards for the same rows: the same fit, without some of the columns that it chose."""

import heapq
import warnings
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pslpipe import Card, PslpipeWarning, SettingError
from pslpipe.plugin import require_number
from pslpipe.table import find_name
from pslpipe_plugins.validation.predictions import Predictions
from pslpipe_plugins.validation.recipes import refit_template
from pslpipe_plugins.validation.sample import Sample

# So many more cards are found than were asked for, since the order in which they are tried is only a guess.
SPARE_CARDS = 2
MOST_FITS_A_CARD = 4


class Option(NamedTuple):
    """A card, the columns that it had to do `without`, and its log loss on the training rows."""

    card: Card
    without: frozenset[str]
    loss: float

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self.card.columns_by_stage[self.card.default_stage]]


class Options:
    """The cards around a fitted list. Each is fitted once."""

    def __init__(self, estimator: Any, sample: Sample) -> None:
        if not hasattr(estimator, "card_"):
            raise SettingError("Other cards come from a list that has been fitted on these rows, with its settings.")
        self._template, self._sample = refit_template(estimator), sample
        self._required = {
            estimator.card_.inputs[find_name(estimator.card_.inputs, item.column)]
            for item in estimator.settings().prefix
        }
        self._n_columns = len(estimator.columns_)
        self.own = self._judged(estimator.card_, frozenset())
        self._fitted = {self.own.without: self.own}

    def learner_without(self, columns: frozenset[str]) -> Any:
        directions = {name: way for name, way in dict(self._template.directions or {}).items() if name not in columns}
        return self._template.with_params(ignore=[*self._template.ignore, *columns], directions=directions)

    def without(self, columns: frozenset[str]) -> Option:
        if columns not in self._fitted:
            with warnings.catch_warnings(action="ignore", category=PslpipeWarning):  # the first fit has said it
                card = self.learner_without(columns).fit(self._sample.X, self._sample.y, self._sample.weights).card_
            self._fitted[columns] = self._judged(card, columns)
        return self._fitted[columns]

    def best(self, n: int) -> list[Option]:
        """The `n` best options, each with other columns than the rest. It tries first what promises to lose least."""
        require_number("The number of alternatives", n, 0, whole=True)
        queue, tried = sorted(self._leads(self.own)), set[frozenset[str]]()
        found = {frozenset(self.own.columns): self.own}
        while n and queue and len(found) <= n + SPARE_CARDS and len(tried) < MOST_FITS_A_CARD * (n + 1):
            if (without := frozenset(heapq.heappop(queue)[1])) not in tried:
                tried.add(without)
                option = self.without(without)
                if option.columns:
                    found.setdefault(frozenset(option.columns), option)
                for lead in self._leads(option):
                    heapq.heappush(queue, lead)
        return sorted(list(found.values())[1:], key=lambda option: option.loss)[:n]

    def stand_ins(self) -> pd.DataFrame:
        rows = {}
        for _, (name,) in self._leads(self.own):
            option = self.without(frozenset([name]))
            new = [
                option.card.column_named[column].title for column in option.columns if column not in self.own.columns
            ]
            rows[self.own.card.column_named[name].title] = "; ".join(new) or "nothing", option.loss / self.own.loss - 1
        return pd.DataFrame.from_dict(rows, "index", columns=["stand-in", "extra log loss"]).rename_axis("question")

    def _leads(self, option: Option) -> Iterator[tuple[float, list[str]]]:
        """Each further column to do without, with a guess at the loss from its share of the points' variance."""
        card = option.card
        questions, spreads = card.questions[: card.default_stage], []
        for question, counts in zip(questions, card.answer_counts, strict=False):
            spreads.append(float(np.trace(np.atleast_2d(np.cov(question.points_by_answer, aweights=counts, ddof=0)))))
        gain = max(self._base_loss - option.loss, 0)
        for question, spread in zip(questions, spreads, strict=True):
            if question.column not in self._required and len(option.without) + 1 < self._n_columns:
                yield (
                    option.loss + gain * spread / max(sum(spreads), 1e-300) / 2,
                    sorted({*option.without, question.column}),
                )

    @cached_property
    def _base_loss(self) -> float:
        return self._loss(self.own.card, 0)

    def _judged(self, card: Card, without: frozenset[str]) -> Option:
        return Option(card, without, self._loss(card, card.default_stage))

    def _loss(self, card: Card, stage: int) -> float:
        return Predictions.of(
            card.risks_of(card.answers(self._sample.X, stage)), card, self._sample.for_judging(card)
        ).score("log-loss")


def alternatives(estimator: Any, X: Any, y: Any, sample_weight: Any = None, *, n: int = 4) -> list[Card]:
    """Up to `n` other cards for a list that was fitted on these rows, best first. No two ask for the same columns."""
    return [option.card for option in _options(estimator, X, y, sample_weight).best(n)]


def stand_ins(estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> pd.DataFrame:
    """For each question, the columns that a fit without it asks for instead, and the share by which its log loss is higher.

    The losses are those on these rows, which the list must have been fitted on.
    """
    return _options(estimator, X, y, sample_weight).stand_ins()


def _options(estimator: Any, X: Any, y: Any, sample_weight: Any) -> Options:
    return Options(estimator, Sample(X, y, sample_weight, unlabelled=getattr(estimator, "pu", None) is not None))
