"""A card as plain lookups, from which exported code and the calculator score a case exactly as the card does."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from pslpipe.card.data import CardData, of_each_grade
from pslpipe.card.questions import Question
from pslpipe.card.rules import stepped
from pslpipe.card.stopping import Stopping
from pslpipe.table.spelling import INFINITIES, MISSING_SPELLINGS, YES_NO_SPELLINGS


class Lookup(NamedTuple):
    """The way from one cell to its answer, which is a position in `points`. The last is "not known".

    1. Take the cell's text without padding, in lower case unless `case_matters`. If it is among the `words`, stop.
    2. Read it as a plain decimal number, perhaps with a percent sign. If that is among the `numbers`, stop.
    3. A category is now not known. Text in a column of numbers is an error, and gets no score.
    4. A number has the answer of the first of the `ranges` that it lies in: `(cut, inclusive, answer)` holds those
       below the cut, or up to it. Any other has the answer `above`.

    With `either`, there is no such cell. The answer is that of the word "yes" if any of those lookups gives points, or else
    "not known" if any of them gives that, or else that of "no".
    """

    column: str
    is_number: bool
    case_matters: bool
    words: dict[str, int]
    numbers: dict[float, int]
    ranges: list[tuple[float, bool, int]]
    above: int
    points: list[list[Any]]  # as people see them, at [answer][column of points]
    either: list[Any]

    @classmethod
    def of(cls, question: Question) -> Self:
        column = question.source
        if column.kind == "number":
            # The column itself says what each of these spells.
            spelt = sorted(
                {*MISSING_SPELLINGS, *column.missing_text, *filter(str.isalpha, YES_NO_SPELLINGS), *INFINITIES}
            )
            values = {word: value for word in spelt if (value := column.value_of(word)) is not None}
            numbers = question.float32_cuts | dict.fromkeys(column.missing_numbers, question.not_known)
        else:
            values = dict(column.written_forms)
            numbers = {code: question.answer(position) for code, position in column.codes.items()}
        words = {word: question.answer(value) for word, value in values.items()}
        for answer, special in enumerate(column.special_values, question.n_ordinary):
            if isinstance(special.code, str):
                words |= dict.fromkeys([special.code, column.key(special.value)], answer)
            else:
                numbers |= dict.fromkeys([special.code, float(np.float32(special.code))], answer)
        return cls(
            column.name,
            column.kind == "number",
            column.case_matters,
            words,
            numbers,
            [(*limit, band) for limit, band in zip(question.limits, question.band_of_level, strict=False)],
            question.band_of_level[-1] if column.kind == "number" else question.not_known,
            [list(stepped(points, question.step)) for points in question.points_by_answer.T.tolist()],
            list(map(cls.of, question.either)),
        )


class ScoringTable(NamedTuple):
    """Add up the points of the `lookups`, and find the total among the `risks`. Both go by column of points.

    `results` holds all else that a total tells, by the name of its column in `pslpipe predict`. Totals rise in each.
    """

    lookups: list[Lookup]
    risks: list[dict[Any, float]]
    results: dict[str, dict[Any, Any]]

    @classmethod
    def of(cls, card: CardData, stage: int) -> Self:
        def by_total(values: Sequence[Any], k: int = 0) -> dict[Any, Any]:
            return dict(sorted(zip(stepped(card.stages[stage][k].totals, card.step), values, strict=True)))

        risks = np.array(card.stages[stage][0].risks)
        curves = card.curves_at(stage, np.array(card.stages[stage][0].totals))
        if card.grades:
            chances = of_each_grade(curves)
            results = {
                f"probability_{grade}": by_total(values)
                for grade, values in zip(card.grades, chances.T.tolist(), strict=True)
            }
            results["prediction"] = by_total(card.classes_[chances.argmax(axis=1)].tolist())
        else:
            results = {
                curve.column: by_total(values) for curve, values in zip(card.curves, curves.T.tolist(), strict=True)
            }
        if card.threshold is not None:
            results["prediction"] = by_total(Stopping(card, last=stage).predictions(risks).tolist())
        if card.risk_groups:
            results["group"] = by_total(card.risk_groups.names_of(risks).tolist())
        by_class = [by_total(table.risks, k) for k, table in enumerate(card.stages[stage])]
        return cls(list(map(Lookup.of, card.questions[:stage])), by_class, results)
