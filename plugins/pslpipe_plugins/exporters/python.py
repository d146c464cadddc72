import keyword
import pprint
import textwrap
from typing import Any

import attrs

from pslpipe import Card
from pslpipe.card import Lookup, ScoringTable
from pslpipe.table import PADDING

# Users' text enters the code only through repr(). The steps are those that `Lookup` describes.
FUNCTION = '''def {name}(row):
    """Score one case, given as a mapping from column name to value.

    Returns what `pslpipe predict` gives under the same names, with the columns whose value was not known as a list.
    """
    questions = {questions}
    risks = {risks}
    results = {results}
    unknown = []

    def number_in(text):
        digits = text.lower().removesuffix("%").removesuffix(" ")
        try:
            return float(digits) if not digits.strip("0123456789+-.e") else None
        except ValueError:
            return None

    def look_up(question, cell):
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

    def answer_to(question):
        if parts := [(part["points"], answer_to(part)) for part in question["either"]]:
            is_met = any(points[answer][0] for points, answer in parts)
            is_open = any(answer == len(points) - 1 for points, answer in parts)
            return look_up(question, "yes" if is_met else None if is_open else "no")
        answer = look_up(question, row[question["column"]])
        if answer == len(question["points"]) - 1 and question["column"] not in unknown:
            unknown.append(question["column"])
        return answer

    scored = [question["points"][answer_to(question)] for question in questions]
{ending}'''
ONE_TOTAL = """    total = sum(points for (points,) in scored)
    found = {name: by_total[total] for name, by_total in results.items()}
    return {"points": total, "probability": risks[0][total], "unknown": unknown, **found}
"""
A_TOTAL_FOR_EACH_CLASS = """    classes = {classes!r}
    totals = [sum(points[k] for points in scored) for k in range(len(classes))]
    shares = [max(by_total[total], 1e-300) for by_total, total in zip(risks, totals)]
    found = {{f"points_{{label}}": total for label, total in zip(classes, totals)}}
    found |= {{f"probability_{{label}}": share / sum(shares) for label, share in zip(classes, shares)}}
    return {{**found, "prediction": classes[shares.index(max(shares))], "unknown": unknown}}
"""


def _is_a_name(_: object, field: attrs.Attribute[str], name: str) -> None:
    if not str(name).isidentifier() or keyword.iskeyword(name):
        raise ValueError(f"{field.name} must be a name that Python allows, not {name!r}.")


@attrs.frozen
class Python:
    """One function that imports nothing."""

    name: str = attrs.field(default="score", validator=_is_a_name)
    suffix = ".py"

    def __call__(self, card: Card, stage: int) -> str:
        lookups, risks, results = ScoringTable.of(card, stage)
        return FUNCTION.format(
            name=self.name,
            padding=PADDING,
            questions=_literal(list(map(_fields, lookups))),
            risks=_literal(risks),
            results=_literal(results),
            ending=A_TOTAL_FOR_EACH_CLASS.format(classes=card.outcome.classes) if card.multiclass else ONE_TOTAL,
        )


def _fields(lookup: Lookup) -> dict[str, Any]:
    return lookup._asdict() | {"either": list(map(_fields, lookup.either))}


def _literal(value: Any) -> str:
    lines = pprint.pformat(value, width=112, compact=True, sort_dicts=False)
    return f"(\n{textwrap.indent(lines, ' ' * 8)}\n    )" if "\n" in lines else lines
