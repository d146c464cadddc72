"""The samplers around any scikit-learn classifier."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from pslpipe import FloatArray
from pslpipe.pipeline import ComponentParameters, as_seed, remember_inputs
from pslpipe.table import CohortReader
from pslpipe_plugins.features import matrix_encoder
from pslpipe_plugins.pu.errors import PriorError
from pslpipe_plugins.pu.outcome import Unlabelled
from pslpipe_plugins.pu.unlabelled import sample_labels, unlabelled_ranking


class PUClassifier(ComponentParameters, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The probability of the true class, learned from labelled positives and unlabelled rows.

    It assumes that the labelled positives are a random sample of all positives.

    Parameters
    ----------
    estimator : the base classifier. None is the sampler's own choice of trees.
    sampler : a registered name or an instance. Its options are nested parameters, as in `sampler__tolerance`.
    prior : the share of true positives among all rows. None estimates it, or raises a `PriorError` if the data do
        not determine it.
    positive : the label of the known positives, if it is not the last of two or the only one.
    encode : turn text columns and gaps into numbers. False hands the table on as it is, to a pipeline of your own.
    n_jobs, random_state : for the sampler.

    Attributes
    ----------
    prior_ : the prior that was given or estimated.
    unlabelled_proba_ : each unlabelled training row's probability of being a positive, highest first.
    """

    _families: ClassVar = {"sampler": "pu_samplers"}

    def __init__(
        self,
        estimator: Any = None,
        sampler: Any = "two-step",
        prior: float | None = None,
        *,
        positive: Any = None,
        encode: bool = True,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.sampler = sampler
        self.prior = prior
        self.positive = positive
        self.encode = encode
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """`y` marks the known positives: 1 and 0, 1 and -1, true and false, or one label with blanks."""
        planner = CohortReader(positive=self.positive, read_outcome=Unlabelled().read, typed=self.encode)
        cohort = planner.read(X, y)
        cohort.warn_of_columns()
        self._encoder = matrix_encoder(cohort) if self.encode else None
        features, labelled = self._encoder.encode(cohort.values) if self._encoder else X, cohort.labels == 1
        defaults = {"estimator": self.estimator, "random_state": as_seed(self.random_state), "n_jobs": self.n_jobs}
        labels = sample_labels(self.component("sampler"), features, labelled, self.prior, **defaults)
        self._risk, self._event_position = labels.risk, cohort.outcome.event_position
        self.classes_, self.prior_ = np.array(cohort.outcome.classes), self.prior or labels.prior
        self.unlabelled_proba_ = unlabelled_ranking(labels, labelled, cohort.table)
        remember_inputs(self, cohort.table.names, cohort.table.named)
        return self

    def predict_proba(self, X: Any) -> FloatArray:
        check_is_fitted(self)
        risk = self._risk(self._encoder.encode(self._encoder.read(X, type(self).__name__)) if self._encoder else X)
        return np.column_stack([1 - risk, risk] if self._event_position else [risk, 1 - risk])

    def predict(self, X: Any) -> np.ndarray[Any, Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.classifier_tags.multi_class = False
        return tags


def rank_unlabelled(X: Any, y: Any, **settings: Any) -> pd.Series[int]:
    """Each unlabelled row's rank, from 1 for the likeliest positive, under its label in `X` and in that order.

    It needs no prior. `y` and the `settings` are those of `PUClassifier`.
    """
    try:
        rows = PUClassifier(**settings).fit(X, y).unlabelled_proba_.index
    except PriorError as error:
        rows = X.index[error.order] if isinstance(X, pd.DataFrame | pd.Series) else pd.Index(error.order)
    return pd.Series(np.arange(1, len(rows) + 1), rows, name="rank")
