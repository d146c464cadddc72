"""Reasons: the questions that moved a case furthest from the average one."""

from typing import Any

import numpy as np
import pandas as pd

from pslpipe.arrays import IntArray
from pslpipe.card.data import CardData
from pslpipe.plugin.options import require_number


def mean_points(card: CardData, place: int) -> float:
    """One question's mean points in training, in whole steps that rise with the risk."""
    return float(np.average(card.questions[place].points_by_answer[0], weights=card.answer_counts[place]))


def reasons(card: CardData, answers: IntArray, top: int, adverse: bool | None) -> pd.DataFrame:
    card.require_two_classes("Giving reasons")
    require_number("The number of reasons", top, 1, whole=True)
    if card.step < 0 if adverse is None else adverse:
        sizes, texts = _adverse(card, answers)
    else:
        sizes, texts = _either_way(card, answers)
    ranked = np.argsort(-sizes.round(9), axis=0, kind="stable")[:top]
    chosen = np.take_along_axis(texts, ranked, axis=0)
    return pd.DataFrame({f"reason_{place}": row for place, row in enumerate(chosen, 1)}, range(answers.shape[1]))


def _either_way(card: CardData, answers: IntArray) -> tuple[np.ndarray[Any, Any], np.ndarray[Any, Any]]:
    moves, texts = np.empty(answers.shape), np.empty(answers.shape, dtype=object)
    for i, question in enumerate(card.questions[: len(answers)]):
        move_of = (question.points_by_answer[0] - mean_points(card, i)) * card.step
        bands = [*map(str, question.bands), "not known"]
        text_of = [f"{question.title}: {band} ({move:+.1f})" for band, move in zip(bands, move_of, strict=True)]
        moves[i], texts[i] = move_of[answers[i]], np.array(text_of, dtype=object)[answers[i]]
    return np.abs(moves), texts


def _adverse(card: CardData, answers: IntArray) -> tuple[np.ndarray[Any, Any], np.ndarray[Any, Any]]:
    """Answers that have the same reason count together. One that does not raise the risk gives the empty text."""
    lost: dict[str, Any] = {}
    for i, (question, given) in enumerate(zip(card.questions, answers, strict=False)):
        moves, texts = question.points_by_answer[0] - mean_points(card, i), np.array(question.reasons)
        for text in dict.fromkeys(question.reasons):
            lost[text] = lost.get(text, 0) + (moves * (texts == text))[given]
    sizes = np.reshape(list(lost.values()), (len(lost), answers.shape[1]))
    return sizes, np.where(sizes > 1e-9, np.array(list(lost), dtype=object)[:, None], "")
