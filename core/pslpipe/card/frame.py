"""A card as a frame."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pslpipe.card.data import CardData
from pslpipe.card.questions import Question
from pslpipe.card.rules import stepped


def stage_frame(card: CardData, last: int, names: Mapping[str, str]) -> pd.DataFrame:
    """A row for each stage up to `last` and each column of points, with the question and the risk at each total."""
    rows: list[dict[Any, Any]] = []
    for stage, question in enumerate([None, *card.questions[:last]]):
        for k, table in enumerate(card.stages[stage]):
            row: dict[Any, Any] = {"stage": stage} | ({"class": card.outcome.classes[k]} if card.multiclass else {})
            row |= _question_cells(question, k, names) | {"default": stage == card.default_stage}
            rows.append(row | dict(zip(stepped(table.totals, card.step), table.risks, strict=True)))
    totals = sorted(
        {total for stage in card.stages[: last + 1] for table in stage for total in stepped(table.totals, card.step)}
    )
    return pd.DataFrame(rows, columns=[*(name for name in rows[0] if isinstance(name, str)), *totals])


def _question_cells(question: Question | None, k: int, names: Mapping[str, str]) -> dict[str, Any]:
    if question is None:
        return {"question": "", "bands": (), "points": (), "missing": 0}
    return {
        "question": names.get(question.column, question.title),
        "bands": tuple(map(str, question.bands)),
        "points": tuple(band.class_points[k] for band in question.bands),
        "missing": stepped(question.class_missing, question.step)[k],
    }
