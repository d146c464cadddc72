"""What the samplers share: their options, and scores for rows from models that did not see them."""

import warnings
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from joblib import Parallel, delayed
from scipy.special import expit
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import StratifiedKFold

from pslpipe import BoolArray, FloatArray, SettingError, number_option
from pslpipe.table import take_rows


def forest(n_trees: int, leaf: int) -> Any:
    """The default classifier. A model of labelled against unlabelled needs large leaves, since most labels are absent."""
    return ExtraTreesClassifier(n_trees, min_samples_leaf=leaf, bootstrap=True)


def is_classifier(_: object, field: attrs.Attribute[Any], value: Any) -> None:
    if value is not None and not (hasattr(value, "predict_proba") or hasattr(value, "decision_function")):
        raise SettingError(f"{field.name} must be a classifier with predict_proba or decision_function, not {value!r}.")


def scores_of(model: Any, X: Any) -> FloatArray:
    return np.asarray(
        model.predict_proba(X)[:, 1] if hasattr(model, "predict_proba") else expit(model.decision_function(X))
    )


@attrs.frozen(eq=False)
class Committee:
    """The mean score of some fitted classifiers."""

    models: Sequence[Any]

    def __call__(self, X: Any) -> FloatArray:
        return np.asarray(np.asarray(sum(scores_of(model, X) for model in self.models)) / len(self.models))


@attrs.frozen(kw_only=True)
class Sampler:
    """Options that are None take the value of the estimator that the sampler serves."""

    estimator: Any = attrs.field(default=None, validator=is_classifier)
    random_state: int | None = number_option(None, 0, whole=True)
    n_jobs: int | None = number_option(None, -64, whole=True)

    def classifier(self, chosen: Any, default: Any, offset: int = 0) -> Any:
        """A fresh copy, seeded unless the user has seeded it."""
        model = clone(default if chosen is None else chosen)
        unseeded = [
            name for name, value in model.get_params().items() if name.endswith("random_state") and value is None
        ]
        return model.set_params(**dict.fromkeys(unseeded, ((self.random_state or 0) + offset) % 2**31))

    def in_parallel(self, jobs: Any) -> list[Any]:
        """Threads suit scikit-learn's trees. `joblib.parallel_config` can send the jobs elsewhere."""
        return list(Parallel(n_jobs=self.n_jobs, prefer="threads")(jobs))


@attrs.frozen(kw_only=True)
class CrossFittingSampler(Sampler):
    folds: int = number_option(3, 2, whole=True)

    def cross_fit(
        self, model: Any, X: Any, y: BoolArray, used: BoolArray | None = None
    ) -> tuple[FloatArray, Committee]:
        """Every row's out-of-sample score, from models fitted on the `used` rows, and those models."""
        used = np.ones(len(y), bool) if used is None else used
        rows, scores = np.flatnonzero(used), np.empty(len(y))
        if getattr(model, "bootstrap", False) and hasattr(model, "oob_score"):
            models = [model.set_params(oob_score=True, n_jobs=model.n_jobs or self.n_jobs)]
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
                out_of_bag = model.fit(take_rows(X, rows), y[rows].astype(int)).oob_decision_function_
            model.set_params(n_jobs=None)  # threads would add up the trees' votes in any order
            # A row that was in every bag has no score, and gets the mean.
            scores[rows] = np.where(out_of_bag.sum(axis=1) > 0, out_of_bag[:, 1], y[rows].mean())
        else:
            folds = StratifiedKFold(
                min(self.folds, *np.bincount(y[rows])), shuffle=True, random_state=self.random_state or 0
            )
            splits = [(rows[train], rows[test]) for train, test in folds.split(rows, y[rows])]
            results = self.in_parallel(delayed(fit_and_score)(clone(model), X, y, *split) for split in splits)
            models = [fitted for fitted, _ in results]
            scores[np.concatenate([test for _, test in splits])] = np.concatenate([of_fold for _, of_fold in results])
        if not used.all():
            scores[~used] = Committee(models)(take_rows(X, ~used))
        return scores, Committee(models)


def fit_and_score(model: Any, X: Any, y: BoolArray, train: Any, test: Any) -> tuple[Any, FloatArray]:
    model.fit(take_rows(X, train), y[train].astype(int))
    return model, scores_of(model, take_rows(X, test))
