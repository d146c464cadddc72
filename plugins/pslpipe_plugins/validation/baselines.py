"""The price of simplicity: ordinary models on the card's folds."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit, logit
from threadpoolctl import threadpool_limits

from pslpipe import Card, FloatArray
from pslpipe.table import CohortReader
from pslpipe_plugins.features import matrix_encoder
from pslpipe_plugins.validation.kinds import kind_of
from pslpipe_plugins.validation.ridge import chosen_ridge
from pslpipe_plugins.validation.sample import Sample


def baseline_risks(card: Card, planner: CohortReader, train: Sample, test: Sample) -> Iterator[tuple[str, FloatArray]]:
    """Each model's name, and its risks for the test rows at `[row, column of points]`."""
    # Only here, so that the workers that refit a card do not wait for them.
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    cohort = planner.read(train.X, train.y, train.weights)
    encoder = matrix_encoder(cohort)
    scaler = StandardScaler().fit(known := encoder.encode(cohort.values))
    known, new = scaler.transform(known), scaler.transform(encoder.encode(encoder.read(test.X, "A baseline")))
    if kind := kind_of(card):
        yield from kind.baselines(known, train.y, train.row_weights(), new)
        return
    # Small trees that stop early, since the library's defaults overfit a small table and would flatter the card.
    enough = np.bincount(cohort.labels).min() >= 20
    boosting = HistGradientBoostingClassifier(
        max_leaf_nodes=8, max_iter=200 if enough else 20, early_stopping=enough, random_state=0
    )
    regression, weights = LogisticRegression(max_iter=500, warm_start=True), cohort.row_weights()

    def slopes_at(ridge: float) -> FloatArray:
        # Lighter rows are a stronger penalty, and scikit-learn's own parameter for it is being renamed.
        return np.asarray(regression.fit(known, cohort.labels, weights / ridge).coef_)

    sizes = np.bincount(cohort.labels, weights)
    with threadpool_limits(1):  # folds run side by side, and OpenMP crawls when it must share cores
        slopes_at(chosen_ridge(slopes_at, known, np.mean(sizes * (1 - sizes / sizes.sum()))))
        boosting.fit(known, cohort.labels, sample_weight=cohort.weights)
        risks = {"logistic regression": regression.predict_proba(new), "gradient boosting": boosting.predict_proba(new)}
    for name, by_class in risks.items():
        # Rounded a hair, so that equal risks merge and the intervals' cost does not grow with the rows.
        yield name, expit(logit(by_class[:, list(card.outcome.scored)]).round(2))
