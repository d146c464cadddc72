"""The default guide: a Bayesian additive logistic model on the columns' bins."""

from collections.abc import Sequence

import attrs
import numpy as np

from pslpipe import FloatArray, IntArray, SoftLabels, number_option
from pslpipe.counts import CodedRows
from pslpipe_plugins.guides.backfitting import Model, Refresh, Response, backfit, marginal_evidence
from pslpipe_plugins.guides.design import Design, design_of
from pslpipe_plugins.guides.directions import directions_of
from pslpipe_plugins.guides.priors import density_of, prior_for
from pslpipe_plugins.guides.shapes import TINY

# Figures that agree to so many decimals are tied, so that rounding errors cannot reorder the columns.
DECIMALS = 6
# A little below even odds, since an empty card on a real table is the worse mistake. About one noise table in ten
# passes. With few cases and columns, noise does less to lower the evidence, so the bar rises.
LEAST_EVIDENCE, MOST_EVIDENCE, FEW_VALUES = -0.45, 0.3, 70


@attrs.frozen
class Additive:
    """Each column's effect is an average of lines, smooth curves and single steps, weighted by their evidence.

    The model holds the `max_fitted` columns that say most when taken alone, and names the `max_columns` with the
    largest effects. An effect has a direction if making it monotone costs at most `monotone_within` nats. With several
    classes, each is fitted against the rest.
    """

    max_columns: int = number_option(15, 1, whole=True)
    max_fitted: int = number_option(150, 1, whole=True)
    monotone_within: float = number_option(3.0, 0.0)

    def __call__(self, rows: CodedRows, required: Sequence[int] = ()) -> SoftLabels:
        """The `required` columns are fitted and named whatever their evidence. Without signal, only they are."""
        models, _, columns, directions = self.fit(rows, _responses(rows), required)
        return SoftLabels(_shares(models), columns, directions)

    def fit(
        self,
        rows: CodedRows,
        responses: Sequence[Response],
        required: Sequence[int] = (),
        refresh: Refresh | None = None,
        least_evidence: float = 0.0,
    ) -> tuple[list[Model], Design, IntArray, IntArray]:
        """A model of each response, their design, the columns worth asking for, and each column's direction.

        With `least_evidence`, nothing is fitted unless one column alone has so much.
        """
        n_columns = len(rows.codes)
        weights = responses[0].weights
        design = design_of(rows, weights, np.arange(n_columns))
        evidence = np.array([marginal_evidence(response, design, prior_for(n_columns)) for response in responses])
        prior = prior_for(n_columns, density_of(evidence.max(axis=0)))

        is_evident = evidence.max() > least_evidence if least_evidence else has_signal(evidence, responses)
        n_fitted = self.max_fitted if is_evident else 0
        fitted = _largest(evidence.max(axis=0), n_fitted, required)
        if len(fitted) < n_columns:
            design = design_of(rows, weights, fitted)
        # The strongest columns go first, so that a weaker stand-in finds little left to explain.
        orders = [_descending(by_column[fitted]) for by_column in evidence]
        models = [
            backfit(response, design, prior, order, refresh) for response, order in zip(responses, orders, strict=True)
        ]

        importance = np.zeros(n_columns)
        for model in models:
            importance[fitted] += explained(model, design)
        columns = np.intersect1d(_largest(importance, self.max_columns, required), fitted)
        return models, design, columns, self._directions(rows, models, design)

    def _directions(self, rows: CodedRows, models: Sequence[Model], design: Design) -> IntArray:
        """Categories have no order, and of several classes one's risk falls where another's rises."""
        directions = np.zeros(len(rows.codes), np.int64)
        if len(models) == 1:
            tolerance = float(self.monotone_within)
            directions[design.columns] = directions_of(
                models[0].effects, models[0].curvatures, design.starts, tolerance
            )
            directions[rows.bins.is_category] = 0
        return directions


def has_signal(evidence: FloatArray, responses: Sequence[Response]) -> bool:
    """Whether the Bayes factor against pure noise is large enough, given `evidence[class, column]`.

    It averages two alternatives for each class: that every column has an effect, and that just one has.
    """
    every_column = evidence.sum(axis=1)
    one_column = np.logaddexp.reduce(evidence, axis=1) - np.log(evidence.shape[1])
    alternatives = np.append(every_column, one_column)
    events = [response.weights @ response.is_event for response in responses]
    n_cases = min(*events, responses[0].weights.sum() - max(events))
    bar = min(LEAST_EVIDENCE + FEW_VALUES / (n_cases * evidence.shape[1] + TINY), MOST_EVIDENCE)
    return bool(np.logaddexp.reduce(alternatives) - np.log(len(alternatives)) > bar)


def _responses(rows: CodedRows) -> list[Response]:
    """One response for the event, or one for each of several classes."""
    n_classes = len(rows.bins.outcome.classes)
    weights = np.ones(len(rows.labels)) if rows.weights is None else np.ascontiguousarray(rows.weights, dtype=float)
    events = [1] if n_classes == 2 else range(n_classes)
    return [Response(rows.codes, (rows.labels == event).astype(float), weights) for event in events]


def _descending(values: FloatArray) -> IntArray:
    return np.argsort(-values.round(DECIMALS), kind="stable")


def _largest(values: FloatArray, n: int, required: Sequence[int]) -> IntArray:
    """The positions of the `n` largest values together with the required ones, rising."""
    return np.union1d(_descending(values)[:n], np.array(required, np.int64))


def explained(model: Model, design: Design) -> FloatArray:
    """About the nats that each column's effect gains: half its sum of squares about its mean, under the curvatures."""
    firsts = design.starts[:-1]
    curvature = np.add.reduceat(model.curvatures, firsts)
    sums = np.add.reduceat(model.curvatures * model.effects, firsts)
    squares = np.add.reduceat(model.curvatures * model.effects**2, firsts)
    return np.asarray((squares - sums**2 / (curvature + TINY)) / 2)


def _shares(models: Sequence[Model]) -> FloatArray:
    """Each row's probabilities at `[row, class]`."""
    risks = [model.odds / (1 + model.odds) for model in models]
    if len(risks) == 1:
        return np.column_stack([1 - risks[0], risks[0]])
    against_rest = np.column_stack(risks)
    return np.asarray(against_rest / against_rest.sum(axis=1, keepdims=True))
