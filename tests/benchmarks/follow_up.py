"""The default card for follow-up times beside a Cox model on every column."""

import numpy as np
import pandas as pd
from harness import publish, training_rows
from models import encoder
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sources import FOLLOW_UP

from pslpipe import SurvivalScoringList


def cox_risks(X, y, new, horizon):
    """With a ridge penalty that is chosen by cross-validation."""
    from sksurv.linear_model import CoxPHSurvivalAnalysis

    numbers, folds = encoder(X).fit(X), list(StratifiedKFold(3).split(X, y["event"]))
    search = GridSearchCV(CoxPHSurvivalAnalysis(), {"alpha": [1, 3, 10, 30]}, cv=folds)
    model = search.fit(numbers.transform(X), y).best_estimator_
    survival = model.predict_survival_function(numbers.transform(new), return_array=True)
    return 1 - survival[:, np.searchsorted(model.unique_times_, horizon, side="right") - 1]


def card_risks(X, y, new, horizon):
    return SurvivalScoringList(horizon=horizon).fit(X, y).predict_proba(new)[:, 1]


def follow_up(options):
    from sksurv.metrics import brier_score, concordance_index_censored
    from sksurv.util import Surv

    runs = []
    for name, source in FOLLOW_UP.items():
        X = source.read()
        y = Surv.from_arrays(X.pop("outcome"), X.pop(source.time))
        horizon = float(np.median(y["time"]))
        for size, train in training_rows(y["event"] & (y["time"] <= horizon)):
            for model, risks in {"card": card_risks, "Cox": cox_risks}.items():
                risk, seen = risks(X[train], y[train], X[~train], horizon), y[~train]
                # What happens after the horizon is nothing to the Brier score, and may lie beyond its weights.
                cut = Surv.from_arrays(seen["event"], np.minimum(seen["time"], horizon + 0.5))
                brier = brier_score(y, cut, 1 - risk, horizon)[1].item()
                concordance = concordance_index_censored(seen["event"], seen["time"], risk)[0]
                runs.append({"size": size, "table": name, "model": model, "brier": brier, "concordance": concordance})
    by_table = pd.DataFrame(runs).groupby(["size", "table", "model"], sort=False).mean()

    def row(title, figures):
        means = figures.groupby("model", sort=False).mean()
        return {"": title} | {model: f"{brier:.4f}, {c:.3f}" for model, (brier, c) in means.iterrows()}

    sizes = [row(f"{size}, {len(part) // 2} tables", part) for size, part in by_table.groupby("size", sort=False)]
    tables = [row(name, part) for name, part in by_table.loc["whole table"].groupby("table")]
    publish("follow-up", sizes + tables)
