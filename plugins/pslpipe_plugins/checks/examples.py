"""Small tables with a known truth, and the checks that a fit finds it."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from pslpipe import FloatArray, IntArray, ProbabilisticScoringList, Required
from pslpipe.testing import require

# In log odds. The classes overlap, so a component must weigh the evidence and cannot merely separate them.
DOSE_EFFECT, WARD_EFFECT, LEVEL_EFFECT = 4.0, 2.0, -1.5


def planted_table(n_rows: int = 2500) -> tuple[pd.DataFrame, IntArray]:
    """A table whose risk rises with `dose > 6` and with `ward` b, and falls with `level > 2`."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "noise": np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(size=n_rows)),
            "dose": rng.integers(0, 12, n_rows),
            "ward": rng.choice(["a", "b", "c"], n_rows),
            "level": rng.integers(0, 6, n_rows),
        }
    )
    return X, np.asarray(planted_log_odds(X) + rng.logistic(size=n_rows) > 0, dtype=int)


def planted_log_odds(X: pd.DataFrame) -> FloatArray:
    effects = DOSE_EFFECT * (X["dose"] > 6) + WARD_EFFECT * (X["ward"] == "b") + LEVEL_EFFECT * (X["level"] > 2)
    return np.asarray(effects - 4)


def check_learns(labelled_share: float = 1.0, **settings: Any) -> None:
    """Check that a list with these settings finds the three planted effects, in the right direction, and their risks.

    A loss at one threshold may have no use for the weaker two, and must then come near its value at the planted rules.
    With a `labelled_share` below 1, the other events lose their label.
    """
    X, y = planted_table()
    labels = y * (np.random.default_rng(1).random(len(y)) < labelled_share)
    psl = ProbabilisticScoringList(max_stages=4).set_params(**settings).fit(X, labels)
    require(psl.best_stage_ > 0, "the planted rules must be told from chance")
    case = {"noise": 0.0, "dose": 4, "ward": "a", "level": 1}
    total = psl.total_points(case, stage=-1)[0]
    planted = {"dose": (9, DOSE_EFFECT), "ward": ("b", WARD_EFFECT), "level": (4, LEVEL_EFFECT)}
    for name, (value, effect) in planted.items():
        change = psl.total_points(case | {name: value}, stage=-1)[0] - total
        if change * effect <= 0:
            is_needless = name != "dose" and _nears_planted_loss(psl, X, labels)
            require(is_needless, f"the planted rule on {name!r} is not among {list(map(str, psl.rules_))}")
            return
    error = np.abs(psl.predict_proba(X, stage=-1)[:, 1] - expit(planted_log_odds(X))).mean()
    require(error < 0.1, f"the risks are {error:.2f} from the planted rules' on average")


def _nears_planted_loss(psl: ProbabilisticScoringList, X: pd.DataFrame, labels: IntArray) -> bool:
    prefix = [
        Required("dose", 6, points=8),
        Required("ward", categories=["b"], points=4),
        Required("level", 2, points=-3),
    ]
    settings: dict[str, Any] = psl.get_params(deep=False) | {"prefix": prefix, "max_stages": 3, "search": "greedy"}
    base, *_, planted = ProbabilisticScoringList(**settings).fit(X, labels).stage_losses_
    return bool(psl.stage_losses_[psl.best_stage_] - planted < 0.05 * (base - planted))
