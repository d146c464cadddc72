import keyword
import textwrap

import attrs
import numpy as np

from pslpipe import Card
from pslpipe.card import Lookup, ScoringTable, Stopping
from pslpipe.table import PADDING

# Users' text enters the code only through repr(). The steps are those that `Lookup` describes.
FUNCTION = '''def {name}(row):
    """Score one case, given as a mapping from column name to value.

    Returns its points, the probability of the event, and the columns whose value was not known.
    """
    questions = [
{questions}
    ]
    risks = {{
{risks}
    }}

    def number_in(text):
        digits = text.lower().removesuffix("%").removesuffix(" ")
        try:
            return float(digits) if not digits.strip("0123456789+-.e") else None
        except ValueError:
            return None

    def answer_to(question, cell):
        if cell is None or str(cell) in ("nan", "<NA>"):
            return len(question["points"]) - 1
        text = (cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)).strip({padding!r})
        word = text if question["case_matters"] else text.lower()
        if word in question["words"]:
            return question["words"][word]
        number = number_in(text)
        if number is None and question["is_number"]:
            raise ValueError(f"{{question['column']!r}} holds numbers, not {{cell!r}}.")
        if number in question["numbers"]:
            return question["numbers"][number]
        for cut, inclusive, answer in question["ranges"]:
            if number < cut or (inclusive and number == cut):
                return answer
        return question["above"]

    points, unknown = 0, []
    for question in questions:
        answer = answer_to(question, row[question["column"]])
        points += question["points"][answer]
        if answer == len(question["points"]) - 1 and question["column"] not in unknown:
            unknown.append(question["column"])
    return {{"points": points, "probability": risks[points], "unknown": unknown{prediction}}}
'''


def _is_a_name(_: object, field: "attrs.Attribute[str]", name: str) -> None:
    if not str(name).isidentifier() or keyword.iskeyword(name):
        raise ValueError(f"{field.name} must be a name that Python allows, not {name!r}.")


@attrs.frozen
class Python:
    """One function that imports nothing."""

    name: str = attrs.field(default="score", validator=_is_a_name)
    suffix = ".py"

    def __call__(self, card: Card, stage: int) -> str:
        card.require_two_classes("Python export")
        lookups, (risks,) = ScoringTable.of(card, stage)
        return FUNCTION.format(
            name=self.name,
            prediction=_prediction(card, stage) + _group(card, risks),
            padding=PADDING,
            questions=textwrap.indent("\n".join(map(_literal, lookups)), " " * 8),
            risks="\n".join(f"        {total}: {risk!r}," for total, risk in risks.items()),
        )


def _prediction(card: Card, stage: int) -> str:
    """A further entry of the result, if the card has a threshold."""
    if card.threshold is None:
        return ""
    stopping = Stopping(card, last=stage)
    other, event = stopping.labels_of(np.array([False, True])).tolist()
    choice = repr(other) if stopping.high[-1] is None else f"{event!r} if points >= {stopping.high[-1]} else {other!r}"
    return f', "prediction": {choice}'


def _group(card: Card, risks: dict[int, float]) -> str:
    if card.risk_groups is None:
        return ""
    return f', "group": {dict(zip(risks, card.risk_groups.names_of(list(risks.values())), strict=True))!r}[points]'


def _literal(lookup: Lookup) -> str:
    fields = lookup._asdict() | {"points": [points for (points,) in lookup.points]}
    return "\n".join(["{", *(f"    {name!r}: {value!r}," for name, value in fields.items()), "},"])
