"""Ranking by a polynomial in normalised scores. Nothing here knows what a candidate is."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pslpipe import DataError, FloatArray, IntArray, SettingError
from pslpipe.errors import no_such

# A frame, or any mapping from a score's name to its value for each candidate.
Scores = Any


class Case(NamedTuple):
    """One list of candidates: their scores, and the loss of choosing each. Cases of one `group` are held out together."""

    scores: Scores
    losses: Sequence[float]
    group: Any = None


def aggregate_score(scores: Mapping[str, Any], weights: Mapping[str, float]) -> Any:
    """The polynomial for one candidate's normalised scores. A term is a score's name, or a product such as `a*b`."""
    try:
        return sum(
            weight * math.prod(scores[name] for name in term.split("*")) for term, weight in weights.items() if weight
        )
    except KeyError as error:
        raise SettingError(no_such("score", error.args[0], scores)) from None


def normalised(scores: Scores) -> dict[str, FloatArray]:
    """Each score from 0 for the lowest candidate to 1 for the highest, and 1 where all are level."""
    found = {}
    for name in scores:
        values = np.asarray(scores[name], dtype=float)
        if not np.isfinite(values).all():
            raise DataError(f"The score {name!r} is not a finite number for every candidate.")
        found[name] = (values - values.min()) / np.ptp(values) if len(set(values)) > 1 else np.ones(len(values))
    return found


def cycle_eval(scores: Scores, weights: Mapping[str, float]) -> FloatArray:
    """The aggregate score of every candidate."""
    columns = normalised(scores)
    return np.asarray(np.zeros(max(map(len, columns.values()))) + aggregate_score(columns, weights))


def cycle_rank(scores: Scores, weights: Mapping[str, float], top: int | None = None) -> IntArray:
    """The positions of the best candidates, best first. Of equals, the earlier comes first."""
    return _best_first(cycle_eval(scores, weights))[:top]


def objective(cases: Sequence[Case], weights: Mapping[str, float], top: int = 1) -> float:
    """The mean loss of the top candidates, over the cases. A case without candidates counts as 1."""
    return Stack(cases).objective(weights, top)


class Stack:
    """Cases normalised once and padded to one length, so that a trial's weights are judged in a few array operations."""

    def __init__(self, cases: Sequence[Case]) -> None:
        width = max(1, *(len(case.losses) for case in cases))

        def padded(rows: Sequence[Any], fill: float) -> FloatArray:
            return np.array([np.append(row, np.full(width - len(row), fill)) for row in rows])

        columns = [normalised(case.scores) for case in cases]
        self.scores = {name: padded([scores[name] for scores in columns], 0) for name in columns[0]}
        self.losses = padded([case.losses if len(case.losses) else [1.0] for case in cases], np.nan)

    def objective(self, weights: Mapping[str, float], top: int) -> float:
        return self.loss_by(aggregate_score(self.scores, weights), top)

    def loss_by(self, merit: Any, top: int) -> float:
        chosen = _best_first(np.where(np.isnan(self.losses), -np.inf, merit))[:, :top]
        return float(np.nanmean(np.take_along_axis(self.losses, chosen, axis=1), axis=1).mean())


def _best_first(merit: FloatArray) -> IntArray:
    return np.argsort(-merit.round(12), axis=-1, kind="stable")
