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
