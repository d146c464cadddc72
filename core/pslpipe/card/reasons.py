"""Reason codes: the questions that moved a case furthest from the average one."""

import numpy as np
import pandas as pd

from pslpipe.arrays import IntArray
from pslpipe.card.data import CardData
from pslpipe.plugin.options import require_number


def reasons(card: CardData, answers: IntArray, top: int) -> pd.DataFrame:
    card.require_two_classes("Giving reasons")
    require_number("The number of reasons", top, 1, whole=True)
    moves, texts = np.empty(answers.shape), np.empty(answers.shape, dtype=object)
    for i, question in enumerate(card.questions[: len(answers)]):
        points = question.points_by_answer[0] * card.step
        move_of = points - np.average(points, weights=card.answer_counts[i])
        bands = [*map(str, question.bands), "not known"]
        text_of = [f"{question.title}: {band} ({move:+.1f})" for band, move in zip(bands, move_of, strict=True)]
        moves[i], texts[i] = move_of[answers[i]], np.array(text_of, dtype=object)[answers[i]]
    ranked = np.argsort(-np.abs(moves), axis=0, kind="stable")[:top]
    chosen = np.take_along_axis(texts, ranked, axis=0)
    return pd.DataFrame({f"reason_{place}": row for place, row in enumerate(chosen, 1)}, range(answers.shape[1]))
