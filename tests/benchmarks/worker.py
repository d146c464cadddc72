"""One job for one library, printed as JSON. It runs in the peers' environments too: worker.py LIBRARY JOB ARGUMENT..."""

import json
import re
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from harness import fold_of, read, seconds, training_rows
from models import as_numbers, fitted, full_model, scorecard
from scipy.special import logit
from scorecards import scorecard_folds, scorecard_large
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score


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


def study_runs(library, model, *paths):
    """The test figures of each study of each table. The peers' cards have ten rules."""
    runs = []
    for path in map(Path, paths):
        X, y = read(path)
        for size, train in training_rows(y):
            if model in ("ridge", "boosted trees"):
                risk_of = full_model(model, X[train], y[train])
            elif model == "optbinning":
                risk_of, _ = scorecard(library, X[train], y[train])
            else:
                risk_of = fitted(library, X[train], y[train], 10, **({"guide": None} if "no guide" in model else {}))
            risk, seen = np.clip(risk_of(X[~train]), 1e-6, 1 - 1e-6), y[~train]
            slope = LogisticRegression(C=1e9).fit(logit(risk)[:, None], seen).coef_.item() if np.ptp(risk) else np.nan
            figures = {"log loss": log_loss(seen, risk), "AUC": roc_auc_score(seen, risk), "slope": slope}
            runs.append({"size": size, "table": path.stem, **figures})
    return runs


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
    jobs = {
        one.__name__: one for one in (cross_validate, study_runs, large, unlabelled, scorecard_folds, scorecard_large)
    }
    print(json.dumps(jobs[job](library, *arguments)))
