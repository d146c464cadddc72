"""One job for one library, printed as JSON. It runs in the peers' environments too: worker.py LIBRARY JOB ARGUMENT..."""

import json
import re
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from harness import read, seconds
from scorecards import scorecard_folds, scorecard_large
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score


def as_numbers(X, like):
    return (
        pd.get_dummies(X, dtype=float)
        .reindex(columns=pd.get_dummies(like).columns, fill_value=0)
        .fillna(like.median(numeric_only=True))
    )


def fitted(library, X, y, rules, **settings):
    """A function from rows to risks. Peers that take only numbers get indicators and medians.

    pslpipe gets as many questions as the peers get rules, and the further `settings`.
    """
    if library == "fasterrisk":
        from fasterrisk.fasterrisk import RiskScoreOptimizer

        deciles = [
            (name, cut)
            for name, values in as_numbers(X, X).items()
            for cut in np.unique(values.quantile(np.arange(1, 10) / 10))
            if cut < values.max()
        ]

        def binary(rows):
            numbers = as_numbers(rows, X)
            return np.column_stack([numbers[name] > cut for name, cut in deciles]).astype(float)

        optimizer = RiskScoreOptimizer(binary(X), 2.0 * y - 1, rules)
        optimizer.optimize()
        multiplier, intercept, points = (models[0] for models in optimizer.get_models())
        return lambda rows: 1 / (1 + np.exp(-(intercept + binary(rows) @ points) / multiplier))
    if library == "scikit-psl":
        from skpsl import ProbabilisticScoringList as Peer

        model = Peer({-3, -2, -1, 1, 2, 3}).fit(as_numbers(X, X).to_numpy(), y)
        return lambda rows: model.predict_proba(as_numbers(rows, X).to_numpy(), k=min(rules, len(model) - 1))[:, 1]
    if library == "imodels":
        from imodels import FastRiskScoreClassifier

        model = FastRiskScoreClassifier(k=rules, time_limit=600).fit(X, y)
    else:
        from pslpipe import ProbabilisticScoringList

        model = ProbabilisticScoringList(max_stages=rules, **settings).fit(X, y)
    return lambda rows: model.predict_proba(rows)[:, 1]


def fold_of(y):
    """Five stratified folds that do not depend on a library's version."""
    fold = np.empty(len(y), int)
    fold[np.lexsort((np.random.default_rng(0).random(len(y)), y))] = np.arange(len(y)) % 5
    return fold


def cross_validate(library, rules, *paths):
    found = []
    for X, y in map(read, paths):
        runs = []
        for test in (fold_of(y) == k for k in range(5)):
            train, start = X[~test], time.perf_counter()
            risk_of = fitted(library, train, y[~test], int(rules), max_rules=int(rules))
            took, risk = time.perf_counter() - start, np.clip(risk_of(X[test]), 1e-6, 1 - 1e-6)
            runs.append((took, roc_auc_score(y[test], risk), log_loss(y[test], risk)))
        found.append([float(np.median(np.array(runs)[:, 0])), *np.mean(runs, axis=0)[1:]])
    return found


def simulated(n_rows, n_columns, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((n_rows, n_columns), dtype=np.float32)
    y = values[:, :15] @ np.linspace(0.9, 0.2, 15, dtype=np.float32) + rng.logistic(size=n_rows) > 1
    return pd.DataFrame(values, columns=[f"x{i}" for i in range(n_columns)], copy=False), y.astype(np.int8)


def large(library, n_rows, n_columns, rules=10, categories=0):
    """The fit's seconds and added megabytes, and the seconds to predict all rows and one row."""
    X, y = simulated(int(n_rows), int(n_columns))
    X = (
        X.assign(code=pd.Series(np.random.default_rng(1).integers(0, int(categories), len(X))).astype(str).radd("c"))
        if int(categories)
        else X
    )
    fitted(library, X.iloc[:20_000, :20], y[:20_000], 3)
    Path("/proc/self/clear_refs").write_text("5")  # starts the peak of memory anew
    before, fits, row = peak_megabytes(), [], X[:1]
    took = seconds(lambda: fits.append(fitted(library, X, y, int(rules))), 2)
    added, risk_of = peak_megabytes() - before, fits[0]
    return [took, added, seconds(lambda: risk_of(X)), seconds(lambda: risk_of(row), 200)]


def peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def unlabelled(library, path):
    """With 70% of the training positives hidden: each method's AUC, Brier score and seconds, at equal base classifiers."""
    from sklearn.ensemble import ExtraTreesClassifier
    from sklearn.tree import DecisionTreeClassifier

    forest, tree = (
        ExtraTreesClassifier(100, min_samples_leaf=5, bootstrap=True, random_state=0),
        DecisionTreeClassifier(random_state=0),
    )
    if library == "pulearn":
        import pulearn

        models = {
            "pulearn elkan-noto, forest": pulearn.ElkanotoPuClassifier(forest),
            "pulearn bagging, tree": pulearn.BaggingPuClassifier(tree, n_estimators=100),
        }
    else:
        from pslpipe import PUClassifier

        models = {"naive forest": forest} | {
            f"{name}, default": PUClassifier(sampler=name) for name in ("two-step", "spies", "bagging", "elkan-noto")
        }
        models |= {"elkan-noto, forest": PUClassifier(forest, "elkan-noto")} | {
            f"{name}, tree": PUClassifier(tree, name) for name in ("bagging", "spies")
        }
    X, y = read(path)
    X, found = as_numbers(X, X).to_numpy(), {name: [] for name in models}
    for k in range(3):
        test = fold_of(y) == k
        labelled = y[~test] * (np.random.default_rng(k).random((~test).sum()) < 0.3)
        for name, model in models.items():
            start = time.perf_counter()
            model.fit(X[~test], labelled)
            took, risk = time.perf_counter() - start, model.predict_proba(X[test])[:, 1]
            found[name].append((roc_auc_score(y[test], risk), brier_score_loss(y[test], risk.clip(0, 1)), took))
    return {name: [*np.mean(runs, axis=0)[:2], min(run[2] for run in runs)] for name, runs in found.items()}


if __name__ == "__main__":
    library, job, *arguments = sys.argv[1:]
    warnings.showwarning = lambda *_, **__: None  # a peer overrides the filters
    jobs = {one.__name__: one for one in (cross_validate, large, unlabelled, scorecard_folds, scorecard_large)}
    print(json.dumps(jobs[job](library, *arguments)))
