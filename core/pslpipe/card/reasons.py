"""Reason codes: the rules that moved a case furthest from the average one."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pslpipe.arrays import IntArray
from pslpipe.plugin.options import require_number

if TYPE_CHECKING:
    from pslpipe.card.model import Card


def reasons(card: Card, answers: IntArray, top: int) -> pd.DataFrame:
    card.require_two_classes("Reason codes")
    require_number("The number of reasons", top, 1, whole=True)
    moves, texts = np.empty((len(answers), 3)), np.empty((len(answers), 3), dtype=object)
    for i, (rule, counts) in enumerate(zip(card.rules[: len(answers)], card.answer_counts, strict=False)):
        moves[i] = rule.by_answer[0] - np.average(rule.by_answer[0], weights=counts)
        texts[i] = [
            f"{rule}: {answer} ({move:+.1f})" for answer, move in zip(("no", "yes", "not known"), moves[i], strict=True)
        ]
    ranked = np.argsort(-np.abs(np.take_along_axis(moves, answers, axis=1)), axis=0, kind="stable")[:top]
    chosen = texts[ranked, np.take_along_axis(answers, ranked, axis=0)]
    return pd.DataFrame({f"reason_{place}": own for place, own in enumerate(chosen, 1)}, index=range(answers.shape[1]))
