import keyword

import attrs

from pslpipe import MISSING_SPELLINGS, PADDING, YES_NO_SPELLINGS, Card, Column, Rule

# Users' text enters the code only through repr().
HEAD = '''def {name}(row):
    """Score one case, given as a mapping from column name to value.

    Returns its points, the probability of the event, and the columns whose value was not known.
    """
    unknown = []

    def text(cell):
        return (cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)).strip({padding!r})

    def not_known(column):
        if column not in unknown:
            unknown.append(column)

    def number(column, markers):
        cell = row[column]
        if cell is None or text(cell).lower() in markers or text(cell).lower() in {missing!r}:
            return not_known(column)
        value = {yes_no!r}.get(text(cell).lower())
        value = float(text(cell).rstrip("%") if isinstance(cell, (str, bytes)) else cell) if value is None else value
        return not_known(column) if value != value or value in markers else value

    def is_one_of(column, met, unmet, case_matters):
        cell = row[column]
        key = text(cell) if case_matters else text(cell).lower()
        if key not in met + unmet and key.lstrip("+-")[:1].isdigit():
            try:
                key = float(key)
            except ValueError:
                pass
        return not_known(column) if cell is None or key not in met + unmet else key in met

    points = 0
'''


def _is_a_name(_: object, field: "attrs.Attribute[str]", name: str) -> None:
    if not str(name).isidentifier() or keyword.iskeyword(name):
        raise ValueError(f"{field.name} must be a name that Python allows, not {name!r}.")


@attrs.frozen
class Python:
    """One function that imports nothing."""

    name: str = attrs.field(default="score", validator=_is_a_name)

    def __call__(self, card: Card, stage: int) -> str:
        card.require_two_classes("Python export")
        (table,) = card.stages[stage]
        head = HEAD.format(
            name=self.name,
            padding=PADDING,
            missing=sorted(MISSING_SPELLINGS),
            yes_no={word: value for word, value in YES_NO_SPELLINGS.items() if len(word) > 1},
        )
        lines = [line for rule in card.rules[:stage] for line in _lines(rule, card.column_named[rule.column])]
        lines += [
            "risks = {",
            *(f"    {total}: {risk!r}," for total, risk in zip(table.totals, table.risks, strict=True)),
            "}",
        ]
        lines.append('return {"points": points, "probability": risks[points], "unknown": unknown}')
        return head + "".join(f"    {line}\n" for line in lines)


def _lines(rule: Rule, column: Column) -> list[str]:
    condition = rule.condition
    if column.kind != "number":
        met, unmet = condition.divide({**column.written_forms, **column.codes}, column)
        value, test = f"is_one_of({column.name!r}, {met!r}, {unmet!r}, {column.case_matters})", "value"
    else:
        value, test = f"number({column.name!r}, {[*column.missing_numbers, *column.missing_text]!r})", "False"
        if condition.cut is not None:
            test = f"value {'==' if condition.operator == '=' else condition.operator} {condition.cut!r}"
        if condition.float32_twin is not None:
            test += f" {'or value ==' if '=' in condition.operator else 'and value !='} {condition.float32_twin!r}"
    return [f"value = {value}", f"points += {rule.missing_points} if value is None else {rule.points} if {test} else 0"]
