"""Any scikit-learn classifier as a guide, so that it can be distilled into a card."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from pslpipe import FloatArray, IntArray, SettingError, SoftLabels, number_option
from pslpipe.counts import CodedRows
from pslpipe_plugins.features import ColumnEncoder

# What the classifier must gain over the base rate, in nats, before there is held to be any signal.
LEAST_GAIN = 2.0
# The shares that are tried for drawing its risks toward the base rate.
TRUSTS = np.linspace(0.1, 1, 10)
MOST_SCALINGS = 200


def _gives_probabilities(_: object, field: attrs.Attribute[Any], value: Any) -> None:
    if value is not None and not hasattr(value, "predict_proba"):
        raise SettingError(f"{field.name} must be a classifier with predict_proba, not {value!r}.")


@attrs.frozen
class Classifier:
    """Each row's risks come from a copy of `estimator` that did not see it. The default is a random forest.

    The classifier sees each number at the precision of its bin, and a flag for each frequent category and for gaps. If
    it is too sure of itself, its risks are drawn toward the base rate.
    """

    estimator: Any = attrs.field(default=None, validator=_gives_probabilities)
    folds: int = number_option(5, 2, whole=True)
    random_state: int = number_option(0, 0, whole=True)

    def __call__(self, rows: CodedRows, required: Sequence[int] = ()) -> SoftLabels:
        weights = rows.row_weights()
        base = np.bincount(rows.labels, weights, len(rows.bins.outcome.classes)) / weights.sum()
        risks = _at_base_rates(self._out_of_sample(_features(rows), rows, weights), weights, base)
        of_label = risks[np.arange(len(weights)), rows.labels] / base[rows.labels]
        gains = [weights @ np.log(np.maximum(trust * of_label + 1 - trust, 1e-12)) for trust in TRUSTS]
        trust = TRUSTS[np.argmax(gains)]
        columns = None if max(gains) > LEAST_GAIN else np.unique(np.array(required, np.int64))
        return SoftLabels(trust * risks + (1 - trust) * base, columns)

    def _out_of_sample(self, X: FloatArray, rows: CodedRows, weights: FloatArray) -> FloatArray:
        # Rows with the same values share a fold, since soft labels and repeated people bring one row several times.
        twins = np.unique(X, axis=0, return_inverse=True)[1].ravel()
        fold = np.random.default_rng(self.random_state).permutation(twins.max() + 1)[twins] % self.folds
        if twins.max() < self.folds**2:  # few combinations of values, which every fold must see
            fold = np.random.default_rng(self.random_state).permutation(len(X)) % self.folds
        risks = np.zeros((len(X), len(rows.bins.outcome.classes)))
        for held_out in np.unique(fold):
            train, test = fold != held_out, np.flatnonzero(fold == held_out)
            model = self._fitted(X[train], rows.labels[train], None if rows.weights is None else weights[train])
            risks[np.ix_(test, model.classes_)] = model.predict_proba(X[test])
        return np.asarray(risks / risks.sum(axis=1, keepdims=True))

    def _fitted(self, X: FloatArray, labels: IntArray, weights: FloatArray | None) -> Any:
        model = RandomForestClassifier(50, min_samples_leaf=5) if self.estimator is None else clone(self.estimator)
        unseeded = [
            name for name, value in model.get_params().items() if name.endswith("random_state") and value is None
        ]
        model.set_params(**dict.fromkeys(unseeded, self.random_state))
        if weights is None:
            return model.fit(X, labels)
        step, last = model.steps[-1] if isinstance(model, Pipeline) else (None, model)
        if not has_fit_parameter(last, "sample_weight"):
            raise SettingError(f"These rows have weights, and the guide {type(last).__name__} takes none.")
        return model.fit(X, labels, **{f"{step}__sample_weight" if step else "sample_weight": weights})


def _at_base_rates(risks: FloatArray, weights: FloatArray, base: FloatArray) -> FloatArray:
    """The risks, with each class's odds scaled until their mean is its share of the rows.

    Class weights would shift them.
    """
    for _ in range(MOST_SCALINGS):
        factors = base / np.maximum(weights @ risks / weights.sum(), 1e-12)
        if np.abs(factors - 1).max() < 1e-4:
            break
        risks = risks * factors
        risks /= risks.sum(axis=1, keepdims=True)
    return risks


def _features(rows: CodedRows) -> FloatArray:
    blocks = []
    for column, cuts, codes in zip(rows.bins.columns, rows.bins.cuts, rows.codes, strict=True):
        by_bin = _middles(cuts) if column.kind == "number" else np.arange(len(cuts) + 1.0)
        values = np.append(by_bin, np.nan)[codes]
        blocks.append(ColumnEncoder.learn(column, values)(values))
    return np.hstack(blocks)


def _middles(cuts: FloatArray) -> FloatArray:
    """A value for each bin. The two outer ones are taken to be as wide as the average."""
    if not len(cuts):
        return np.zeros(1)
    width = np.ptp(cuts) / (len(cuts) - 1) if len(cuts) > 1 else 1.0
    edges = np.concatenate([[cuts[0] - width], cuts, [cuts[-1] + width]])
    return np.asarray((edges[:-1] + edges[1:]) / 2)
