"""Held-out figures for a table that stays on a cluster: one more fit on four fifths of it, judged on the rest."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from pslpipe import Learner, PslpipeWarning
from pslpipe_plugins.validation.external import evaluate
from pslpipe_plugins.validation.results import Validation

PARTS = 5
LOT = "pslpipe lot"
MOST_JUDGED = 500_000  # rows, which are brought to one place


def held_out(fitted: Learner, frame: Any, target: str, weight: str | None) -> Validation:
    """The figures of a refit on the rows that it did not see. One person's rows stay on one side."""
    group = fitted.group_
    marked = frame.map_partitions(
        _with_lots, group, fitted.settings().random_state, meta=frame._meta.assign(**{LOT: 0.0})
    )
    train = marked[marked[LOT] >= 1 / PARTS].drop(columns=LOT)
    special = list(filter(None, (target, weight)))
    with warnings.catch_warnings(action="ignore", category=PslpipeWarning):  # the whole fit has said it
        card = fitted.with_params().fit(train.drop(columns=special), *(train[name] for name in special)).card_
    test = (
        marked[marked[LOT] < min(1 / PARTS, MOST_JUDGED / len(frame))]
        .drop(columns=LOT)
        .compute()
        .reset_index(drop=True)
    )
    source = f"on {len(test):,} held-out rows, for a card from four fifths of the table"
    return evaluate(card, test, *(test[name] for name in special), groups=group and test[group], source=source)


def _with_lots(part: pd.DataFrame, group: str | None, seed: int, partition_info: Any = None) -> pd.DataFrame:
    """A number from 0 to 1 for each row, the same for all rows of a group."""
    lots = np.random.default_rng([seed, (partition_info or {}).get("number", 0), len(part)]).random(len(part))
    if group is not None:
        names = part[group].astype(str).str.removesuffix(".0")
        lots = np.where(part[group].isna(), lots, pd.util.hash_pandas_object(names, index=False) / 2**64)
    return part.assign(**{LOT: lots})
