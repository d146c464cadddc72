"""A card as PMML's `Scorecard` model, with reason codes."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, indent, tostring

import attrs

from pslpipe import Card, CardError, number_option
from pslpipe.card import Lookup, ScoringTable, format_number, mean_points
from pslpipe_plugins.layout import card_text
from pslpipe_plugins.layout.words import printable

MET, NOT_MET, NOT_KNOWN = "met", "not met", "not known"


def _node(tag: str, *children: Element, **attributes: Any) -> Element:
    node = Element(
        tag,
        {name: format_number(value) if isinstance(value, float) else str(value) for name, value in attributes.items()},
    )
    node.extend(children)
    return node


@attrs.frozen
class Pmml:
    """It gives `points`, `probability`, the other results of `pslpipe predict`, and so many `reasons`."""

    reasons: int = number_option(3, 0, whole=True)
    suffix = ".pmml"

    def __call__(self, card: Card, stage: int) -> str:
        card.require_two_classes("PMML export")
        scoring = ScoringTable.of(card, stage)
        cells = {part.column: part for lookup in scoring.lookups for part in lookup.either or [lookup]}
        for column in card.columns_by_stage[stage]:
            if column.kind == "number" and any(isinstance(special.code, str) for special in column.special_values):
                raise CardError(
                    f"A PMML field holds numbers or text, and {column.name!r} has special values that are text."
                )
        characteristics = [
            _node(
                "Characteristic",
                *_attributes(place, lookup, card.questions[place].reasons),
                name=f"question {place + 1}",
                reasonCode=card.questions[place].reasons[0],
                baselineScore=mean_points(card, place) * card.step,
            )
            for place, lookup in enumerate(scoring.lookups)
        ]
        nothing = _node(
            "Characteristic", _node("Attribute", _node("True"), partialScore=0), reasonCode="none", baselineScore=0
        )
        words = [_word_field(name, lookup) for name, lookup in cells.items() if not lookup.is_number]
        words += [_part_field(place, part) for place, lookup in enumerate(scoring.lookups) for part in lookup.either]
        model = _node(
            "Scorecard",
            _node("MiningSchema", *(_node("MiningField", name=name) for name in cells)),
            _node("Output", *self._outputs(scoring, card.inputs)),
            _node("LocalTransformations", *words),
            _node("Characteristics", *characteristics or [nothing]),
            functionName="regression",
            initialScore=0,
            useReasonCodes="true",
            reasonCodeAlgorithm="pointsBelow" if card.step < 0 else "pointsAbove",
            baselineMethod="mean",
        )
        header = _node("Header", _node("Application", name="pslpipe"), description=printable(card_text.title(card)))
        fields = _node("DataDictionary", *(_field(card, name, lookup) for name, lookup in cells.items()))
        indent(document := _node("PMML", header, fields, model, xmlns="http://www.dmg.org/PMML-4_4", version="4.4"))
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(document, "unicode")}\n'

    def _outputs(self, scoring: ScoringTable, inputs: Iterable[str]) -> Iterable[Element]:
        def free(name: str) -> str:
            return f"{name} (result)" if name in inputs else name

        yield _node(
            "OutputField", name=free("points"), feature="predictedValue", dataType="double", optype="continuous"
        )
        for name, by_total in {"probability": scoring.risks[0], **scoring.results}.items():
            is_number = isinstance(next(iter(by_total.values())), float)
            kind = (
                {"dataType": "double", "optype": "continuous"}
                if is_number
                else {"dataType": "string", "optype": "categorical"}
            )
            steps = _node("Discretize", *_steps(by_total), field=free("points"), dataType=kind["dataType"])
            yield _node("OutputField", steps, name=free(name), feature="transformedValue", **kind)
        for rank in range(1, min(self.reasons, len(scoring.lookups)) + 1):
            yield _node(
                "OutputField",
                name=free(f"reason_{rank}"),
                feature="reasonCode",
                rank=rank,
                dataType="string",
                optype="categorical",
            )


def _steps(by_total: Mapping[Any, Any]) -> Iterable[Element]:
    for value, run in groupby(by_total, key=by_total.__getitem__):
        totals = list(run)
        yield _node(
            "DiscretizeBin",
            _node("Interval", closure="closedClosed", leftMargin=totals[0], rightMargin=totals[-1]),
            binValue=value,
        )


def _field(card: Card, name: str, lookup: Lookup) -> Element:
    if not lookup.is_number:
        return _node("DataField", name=name, optype="categorical", dataType="string")
    gaps = (_node("Value", value=text, property="missing") for text in card.column_named[name].missing_text)
    return _node("DataField", *gaps, name=name, optype="continuous", dataType="double")


def _word_field(name: str, lookup: Lookup) -> Element:
    word = _node("Apply", _node("FieldRef", field=name), function="trimBlanks")
    word = word if lookup.case_matters else _node("Apply", word, function="lowercase")
    return _node("DerivedField", word, name=f"{name} (word)", optype="categorical", dataType="string")


class Case(NamedTuple):
    """An `answer`, if the `field` stands in this relation to any of the `values`. The first case that is met counts."""

    field: str
    operator: str
    values: Sequence[Any]
    answer: int


def _cases(lookup: Lookup) -> list[Case]:
    """The tests for a known value. If none is met, the answer is the lookup's `above`."""
    name = lookup.column
    if lookup.is_number:
        exact = [Case(name, "equal", [number], answer) for number, answer in lookup.numbers.items()]
        return exact + [
            Case(name, "lessOrEqual" if up_to else "lessThan", [cut], answer) for cut, up_to, answer in lookup.ranges
        ]
    # An engine writes a numeric code as 3 or as 3.0.
    words = {text: answer for code, answer in lookup.numbers.items() for text in (format_number(code), repr(code))}
    words |= lookup.words
    return [
        Case(f"{name} (word)", "equal", [w for w in words if words[w] == answer], answer)
        for answer in sorted(set(words.values()))
    ]


def _attributes(place: int, lookup: Lookup, reasons: Sequence[str]) -> list[Element]:
    if lookup.either:
        fields = [_part_name(place, part) for part in lookup.either]
        states = {MET: lookup.words["yes"], NOT_KNOWN: -1}
        tests = [(_any([_test(field, "equal", state) for field in fields]), answer) for state, answer in states.items()]
    else:
        tests = [(_node("SimplePredicate", field=lookup.column, operator="isMissing"), -1)]
        tests += [
            (_any([_test(field, operator, v) for v in values]), answer)
            for field, operator, values, answer in _cases(lookup)
        ]
    tests.append((_node("True"), lookup.words["no"] if lookup.either else lookup.above))
    return [
        _node("Attribute", test, partialScore=lookup.points[answer][0], reasonCode=reasons[answer])
        for test, answer in tests
    ]


def _part_name(place: int, part: Lookup) -> str:
    return f"{part.column} (question {place + 1})"


def _part_field(place: int, part: Lookup) -> Element:
    """Whether one part of a question with `either` is met, by a chain of ifs."""
    states = [*(MET if points else NOT_MET for (points,) in part.points[:-1]), NOT_KNOWN]
    chain = _constant(states[part.above])
    for field, operator, values, answer in reversed(_cases(part)):
        for value in values:
            test = _node("Apply", _node("FieldRef", field=field), _constant(value), function=operator)
            chain = _node("Apply", test, _constant(states[answer]), chain, function="if")
    is_missing = _node("Apply", _node("FieldRef", field=part.column), function="isMissing")
    chain = _node("Apply", is_missing, _constant(NOT_KNOWN), chain, function="if")
    return _node("DerivedField", chain, name=_part_name(place, part), optype="categorical", dataType="string")


def _constant(value: str | float) -> Element:
    node = _node("Constant", dataType="string" if isinstance(value, str) else "double")
    node.text = value if isinstance(value, str) else format_number(value)
    return node


def _test(field: str, operator: str, value: Any) -> Element:
    return _node("SimplePredicate", field=field, operator=operator, value=value)


def _any(tests: list[Element]) -> Element:
    return tests[0] if len(tests) == 1 else _node("CompoundPredicate", *tests, booleanOperator="or")
