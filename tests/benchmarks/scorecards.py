"""`CreditScorecard` beside optbinning's scorecard. The jobs run in either library's environment, through `worker.py`."""

import time

import numpy as np
import pandas as pd
from harness import fold_of, in_worker, publish, read, seconds
from models import scorecard
from sklearn.metrics import log_loss, roc_auc_score

LIBRARIES = ("pslpipe", "optbinning")


def judged(library, X, y, is_test, special=None):
    start = time.perf_counter()
    risk_of, n_bands = scorecard(library, X[~is_test], y[~is_test], special)
    took, risk = time.perf_counter() - start, risk_of(X[is_test])
    return [took, 2 * roc_auc_score(y[is_test], risk) - 1, log_loss(y[is_test], risk), n_bands]


def scorecard_folds(library, *paths):
    tables = list(map(read, paths))
    scorecard(library, *tables[0])
    return [np.mean([judged(library, X, y, fold_of(y) == k) for k in range(5)], axis=0).tolist() for X, y in tables]


def applications(n=200_000):
    """Invented, with two special codes in one column, and about 2% bad."""
    rng = np.random.default_rng(7)
    X = pd.DataFrame(rng.normal(size=(n, 10)) + rng.normal(size=(n, 1)) / 2).add_prefix("x").round(2)
    X["home"], code = rng.choice(["own", "rent", "other"], n), rng.choice([0, -9998, -9999], n, p=[0.93, 0.04, 0.03])
    log_odds = X.iloc[:, 1:9] @ np.linspace(0.4, 0.05, 8) + 0.4 * (X.home == "rent") - 4.9
    log_odds += np.select([code == -9998, code == -9999], [-0.7, 1.5], np.tanh(X.x0))
    return X.assign(x0=np.where(code, code, X.x0)), (log_odds + rng.logistic(size=n) > 0).to_numpy(int)


def scorecard_large(library):
    X, y = applications()
    is_test, special = np.arange(len(y)) >= 150_000, {"x0": [-9999, -9998]}
    return [
        seconds(lambda: scorecard(library, X[~is_test], y[~is_test], special)),
        *judged(library, X, y, is_test, special)[1:],
    ]


def scorecards(options):
    found = {library: in_worker(options, library, "scorecard_folds", *options.paths) for library in LIBRARIES}
    names = [*(path.stem for path in options.paths), "mean", "150,000 invented applications"]
    for library, runs in found.items():
        runs += [np.mean(runs, axis=0), in_worker(options, library, "scorecard_large")]
    cell = "{:.2f} s, {:.3f}, {:.3f}, {:.0f}".format
    publish(
        "scorecards",
        [
            {"table": name} | {library: cell(*found[library][i]) for library in LIBRARIES}
            for i, name in enumerate(names)
        ],
    )
