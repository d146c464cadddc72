from collections.abc import Sequence

import attrs

from pslpipe import PADDING, YES_NO_SPELLINGS, Card, Column, Rule, format_number

INDENT = "\n        "


@attrs.frozen
class Sql:
    """One SELECT that gives `points` and `probability` for each row of `table`, after the columns in `keep`."""

    table: str = attrs.field(default="data", converter=str)
    keep: str | Sequence[str] = ()

    def __call__(self, card: Card, stage: int) -> str:
        card.require_two_classes("SQL export")
        rules, (risks,) = card.rules[:stage], card.stages[stage]
        alias = {name: f"value_{i}" for i, name in enumerate(dict.fromkeys(rule.column for rule in rules), 1)}
        kept = {
            f"kept_{i}": _name(str(name))
            for i, name in enumerate(self.keep if isinstance(self.keep, list | tuple) else [self.keep], 1)
        }
        # Qualified, because SQLite reads a quoted name that matches no column as a string.
        cleaned = [f"source.{name} AS {short}" for short, name in kept.items()]
        for name, short in alias.items():
            column = card.column_named[name]
            cleaned.append(f"{_number_in(column) if column.kind == 'number' else _key_in(column)} AS {short}")
            if column.codes:
                cleaned.append(f"{_number_in(column)} AS {short}_code")
        points = f"{INDENT}+ ".join(_points(rule, card.column_named[rule.column], alias[rule.column]) for rule in rules)
        lookup = "".join(
            f"{INDENT}WHEN {total} THEN {_number(risk)}" for total, risk in zip(risks.totals, risks.risks, strict=True)
        )
        return (
            f"SELECT\n    {''.join(f'{short} AS {name}, ' for short, name in kept.items())}points AS points,\n"
            f"    CASE points{lookup}\n    END AS probability\n"
            f"FROM (\n    SELECT {''.join(f'{short}, ' for short in kept)}{INDENT}{points or 0} AS points\n"
            f"    FROM (SELECT{INDENT}{f',{INDENT}'.join(cleaned) or '1 AS one'}\n"
            f"    FROM {'.'.join(map(_name, self.table.split('.')))} AS source) AS cleaned\n) AS scored\n"
        )


def _key_in(column: Column) -> str:
    """The cell as it is looked up among a column's categories."""
    key = f"TRIM(CAST(source.{_name(column.name)} AS VARCHAR), {_text(PADDING)})"
    if column.case_matters:
        return key
    key = f"LOWER({key})"
    # SQLite lowers only ASCII.
    for letter in sorted({letter for spelling in column.spellings for letter in spelling if not letter.isascii()}):
        for capital in {letter.upper(), letter.title()} - {letter}:
            key = f"REPLACE({key}, {_text(capital)}, {_text(letter)})" if capital.lower() == letter else key
    return key


def _number_in(column: Column) -> str:
    """The cell as a number. NULL or anything else is not known."""
    cell = f"source.{_name(column.name)}"
    key = f"LOWER(TRIM(CAST({cell} AS VARCHAR), {_text(PADDING)}))"
    number = f"CAST({cell} AS DOUBLE PRECISION)"
    markers = ", ".join(map(_number, column.missing_numbers))
    special = f" WHEN {number} IN ({markers}) THEN NULL" if markers else ""
    words = "".join(
        f" WHEN {_text(word)} THEN {value:g}"
        for word, value in YES_NO_SPELLINGS.items()
        if word.isalpha() and len(word) > 1
    )
    # SQLite casts any text to a number, and reads "<5" as 0 and "1-2" as 1.
    unsigned = f"REPLACE(REPLACE(LTRIM({key}, '+-'), 'e-', 'e'), 'e+', 'e')"
    is_text = f"TRIM({unsigned}, '0123456789.e') NOT IN ('', 'inf') OR TRIM({key}, '.+-e') = '' OR {key} LIKE '%.%.%'"
    return f"CASE WHEN {is_text}{INDENT}    THEN CASE {key}{words} END{INDENT}   {special} ELSE {number} END"


def _points(rule: Rule, column: Column, value: str) -> str:
    condition = rule.condition
    if column.kind != "number":
        met, unmet = (", ".join(map(_text, keys)) for keys in condition.divide(column.written_forms, column))
        cases = [f"WHEN {value} IN ({keys}) THEN {points}" for keys, points in ((met, rule.points), (unmet, 0)) if keys]
        met, unmet = (", ".join(map(_number, codes)) for codes in condition.divide(column.codes, column))
        cases += [f"WHEN {value}_code IN ({c}) THEN {points}" for c, points in ((met, rule.points), (unmet, 0)) if c]
        return f"CASE {' '.join(cases)} ELSE {rule.missing_points} END"
    cases = [f"WHEN {value} IS NULL THEN {rule.missing_points}"]
    if condition.float32_twin is not None:
        cases.append(
            f"WHEN {value} = {_number(condition.float32_twin)} THEN {rule.points * ('=' in condition.operator)}"
        )
    if condition.cut is not None:
        cases.append(f"WHEN {value} {condition.operator} {_number(condition.cut)} THEN {rule.points}")
    return f"CASE {' '.join(cases)} ELSE 0 END"


def _number(value: float) -> str:
    """With an exponent, a literal is a double. Without, DuckDB takes it for a decimal, and converts that inexactly."""
    text = format_number(value)
    return text if "e" in text or (value % 1 == 0 and abs(value) < 1e9) else f"{text}e0"


def _name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
