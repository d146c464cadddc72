"""Invented tables with a known truth, and other helpers that the tests share."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import expit

from pslpipe import CountTables, ProbabilisticScoringList

PAPER = {
    "max_bins": None,
    "max_rules_per_column": 1,
    "calibrator": "isotonic",
    "stage_loss": "entropy",
    "search": "greedy",
}


def true_risk(X):
    return expit(2.4 * (X.age > 60) + 1.8 * (X.marker > 1.5) + 1.4 * X.ward.isin(["north", "None"]) - 2.6).to_numpy()


def clinic(n=1200, seed=0, gaps=0.0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(20, 90, n),
            "marker": rng.lognormal(0, 1, n).round(2),
            "ward": rng.choice(["None", "north", "Süd", "east", "St Ann's"], n),
            "smoker": rng.choice(["yes", "no"], n),
            "noise": rng.normal(size=n).round(2),
        }
    )
    y = pd.Series((rng.random(n) < true_risk(X)).astype(int), name="outcome")
    for name in ("marker", "ward") if gaps else ():
        X[name] = X[name].mask(rng.random(n) < gaps)
    return X, y


def three_classes(n=1500, seed=0):
    X, _ = clinic(n, seed)
    logits = np.column_stack([3 * (X.age > 60), 3 * (X.marker > 1.5), np.ones(n)])
    picks = (logits + np.random.default_rng(seed + 1).gumbel(size=logits.shape)).argmax(axis=1)
    return X, pd.Series(np.array(["heart", "liver", "well"])[picks], name="outcome")


def fit(X, y, sample_weight=None, **settings):
    return ProbabilisticScoringList(**settings).fit(X, y, sample_weight)


def risk(model, X, **options):
    return model.predict_proba(X, **options)[:, 1]


def printed(model):
    return [
        (str(rule), rule.points, question.missing_points) for question in model.questions_ for rule in question.rules
    ]


@st.composite
def count_tables(draw, least=0):
    """One table that has both classes."""
    n = draw(st.integers(2, 9))
    events, non_events = draw(arrays(np.int64, (2, 1, n), elements=st.integers(least, 30), fill=st.nothing())).astype(
        float
    )
    events[0, draw(st.integers(0, n - 1))] += 1
    non_events[0, draw(st.integers(0, n - 1))] += 1
    return CountTables(np.arange(n) - draw(st.integers(0, 5)), events, non_events)


def as_rows(table, values):
    """The first table as (label, value) for each row that it counts."""
    counts = np.concatenate([table.non_events[0], table.events[0]]).astype(int)
    return np.repeat(np.repeat([0, 1], len(table.totals)), counts), np.repeat(np.tile(np.ravel(values), 2), counts)


SPECIAL = {"bureau": {-9999: "no hit", -9998: "thin file"}}


def applications(n=20_000, seed=0):
    """With two special values whose risks lie on either side of the average, and gaps."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "bureau": rng.normal(680, 60, n).round(),
            "income": rng.lognormal(3.5, 0.5, n).round(1),
            "age": rng.integers(18, 80, n),
            "home": rng.choice(["own", "Rent", "it's a \\ boat*", "Süd"], n),
            "phone": rng.random(n) < 0.7,
            "noise": rng.normal(size=n).round(2),
        }
    )
    code = rng.choice([0, -9999, -9998], n, p=[0.88, 0.06, 0.06])
    log_odds = np.select([code == -9999, code == -9998], [1.2, -1.5], (680 - X.bureau) / 60) - np.log(X.income / 30)
    log_odds += ((X.age - 45) / 25) ** 2 + 0.6 * (X.home == "Rent") - 0.5 * X.phone - 3
    X = X.assign(bureau=np.where(code, code, X.bureau), income=X.income.mask(rng.random(n) < 0.05))
    return X, pd.Series((log_odds + rng.logistic(size=n) > 0).astype(int), name="bad")
