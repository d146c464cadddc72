"""The default card beside a ridge logistic regression on every column, from small studies to whole tables."""

import numpy as np
import pandas as pd
from harness import publish, read
from scipy.special import logit
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from worker import fold_of

from pslpipe import ProbabilisticScoringList

DRAWS = 10


def ridge(X):
    numbers = list(X.select_dtypes("number"))
    encoder = make_column_transformer(
        (SimpleImputer(strategy="median", add_indicator=True), numbers),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), X.columns.difference(numbers)),
    )
    regression = LogisticRegressionCV(Cs=np.logspace(-3, 2, 10), scoring="neg_log_loss", max_iter=300)
    return make_pipeline(encoder, StandardScaler(), regression)


def training_rows(y):
    """Each study's size, and a mask of its rows. The other rows test it."""
    rarer = min(y.mean(), 1 - y.mean())
    for cases in (30, 100):
        n_rows = round(cases / rarer)
        for seed in range(DRAWS if n_rows < 0.7 * len(y) else 0):
            yield f"{cases} cases", np.random.default_rng(seed).permutation(len(y)) < n_rows
    for k in range(5):
        yield "whole table", fold_of(y) != k


def figures(y, risk):
    log_odds = logit(risk.clip(1e-6, 1 - 1e-6))[:, None]
    slope = LogisticRegression(C=1e9).fit(log_odds, y).coef_.item() if np.ptp(risk) else np.nan
    return {"log loss": log_loss(y, risk), "AUC": roc_auc_score(y, risk), "slope": slope}


def studies(options):
    runs = []
    for path in options.paths:
        X, y = read(path)
        models = {
            "card": ProbabilisticScoringList(),
            "no guide": ProbabilisticScoringList(guide=None),
            "ridge": ridge(X),
        }
        for size, train in training_rows(y):
            for name, model in models.items():
                risk = model.fit(X[train], y[train]).predict_proba(X[~train])[:, 1]
                runs.append({"size": size, "table": path.stem, "model": name, **figures(y[~train], risk)})
    runs = pd.DataFrame(runs)
    by_table = runs.groupby(["size", "model", "table"], sort=False).mean()
    rows = {}
    for (size, name), of_model in runs.groupby(["size", "model"], sort=False):
        means = by_table.loc[size, name].mean()
        cell = f"{means['log loss']:.3f}, {means['AUC']:.3f}, {of_model['slope'].median():.2f}"
        rows.setdefault(size, {"training rows": size, "tables": of_model["table"].nunique()})[name] = cell
    publish("studies", list(rows.values()))
