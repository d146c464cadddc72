"""A card's JSON file. `docs/reference/card-format.md` describes it."""

from __future__ import annotations

import json
import math
import os
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs
import cattrs
import cattrs.strategies
import numpy as np

from pslpipe import limits
from pslpipe.card.rules import COMPARISONS, Rule, reachable_totals
from pslpipe.errors import CardError
from pslpipe.files import atomic_write
from pslpipe.table.columns import Column, typical_size

if TYPE_CHECKING:
    from pslpipe.card.model import Card

FORMAT = "pslpipe-card"
VERSION = 2
COMPONENTS = ("binarizer", "calibrator", "stage_loss", "search", "pu")


def _exactly(value: Any, expected: Any) -> Any:
    # cattrs would round 2.5 points to 2, and read "no" as true.
    if type(value) is expected or (expected is float and type(value) is int):
        return expected(value)
    raise TypeError(f"{value!r} is not of type {expected.__name__}")


_converter = cattrs.Converter(forbid_extra_keys=True)
cattrs.strategies.configure_union_passthrough(bool | int | float | str | None, _converter)
for _kind in (bool, int, float, str):
    _converter.register_structure_hook(_kind, _exactly)


def to_dict(card: Card) -> dict[str, Any]:
    return {"format": FORMAT, "version": VERSION, **_converter.unstructure(card)}


def save(card: Card, path: str | os.PathLike[str]) -> None:
    with atomic_write(path) as stream:
        stream.write(json.dumps(to_dict(card), indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def load(card_type: type[Card], path: str | os.PathLike[str]) -> Card:
    try:
        content = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise CardError(f"{path} is not a card, or is damaged: it is not valid JSON ({error}).") from error
    if not isinstance(content, dict) or content.pop("format", None) != FORMAT:
        raise CardError(f"{path} is not a pslpipe card.")
    version = content.pop("version", None)
    if isinstance(version, int) and version > VERSION:
        raise CardError(
            f"{path} has card format {version}, from a newer pslpipe. This one reads {VERSION}: upgrade it."
        )
    if not _is_a_record(content.get("pipeline", {})):
        raise CardError(f"{path} is damaged: its pipeline is no record of settings and versions.")
    try:
        card = _converter.structure(content, card_type)
    except cattrs.BaseValidationError as error:
        raise CardError(f"{path} is damaged: {cattrs.transform_error(error)[0]}.") from error
    if fault := (_fault_in(card) if version in (1, VERSION) else "its format version is unreadable"):
        raise CardError(f"{path} is damaged: {fault}.")
    return card if version == VERSION else _from_format_1(card)


def _from_format_1(card: Card) -> Card:
    """Its cuts stand in for the columns' typical sizes, and only counts that are not whole show survey weights."""
    columns = []
    for column in card.columns:
        cuts = [rule.condition.cut for rule in card.rules if rule.column == column.name]
        columns.append(attrs.evolve(column, typical=typical_size(np.array(cuts, float))))
    sizes = [table.events[0] for table in card.stages[0]]
    sizes = sizes if card.multiclass else [card.stages[0][0].non_events[0], *sizes]
    effective_rows = tuple(sizes) if any(size % 1 for size in sizes) else None
    return attrs.evolve(card, columns=tuple(columns), effective_rows=effective_rows)


def _is_a_record(pipeline: Any) -> bool:
    """Whether the record of the fit has the shape that reports rely on."""
    if not isinstance(pipeline, dict):
        return False
    settings = pipeline.get("settings", {})
    if not (isinstance(settings, dict) and isinstance(pipeline.get("versions", {}), dict)):
        return False
    components = (settings.get(parameter) for parameter in COMPONENTS)
    return all(component is None or (isinstance(component, dict) and "name" in component) for component in components)


def _fault_in(card: Card) -> str | None:
    outcome, width = card.outcome, len(card.outcome.scored)
    if len(outcome.classes) < 2 or card.multiclass != (len(outcome.classes) > 2):
        return "its classes do not fit its event"
    if not (card.multiclass or outcome.against_rest or outcome.event in outcome.classes):
        return "its event is not among its classes"
    sizes = card.effective_rows
    if sizes is not None and not (len(sizes) == len(outcome.classes) and all(0 < size < math.inf for size in sizes)):
        return "its effective rows do not fit its classes"
    if card.prior and not 0 < card.prior.share <= 1:
        return "its prior is no share"
    if not len(card.stages) == len(card.stage_losses) == len(card.rules) + 1 > card.default_stage >= 0:
        return "its stages do not match its rules"
    if len(card.answer_counts) != len(card.rules) or any(
        min(own) < 0 or not 0 < sum(own) < math.inf for own in card.answer_counts
    ):
        return "its counts of answers do not match its rules"
    if any(len(stage) != width for stage in card.stages):
        return "its stages do not match its classes"
    for number, rule in enumerate(card.rules, 1):
        if rule.column not in card.inputs or not _fits(rule, card.column_named.get(rule.column), width):
            return f"rule {number} does not fit its column or the classes"
    for k in range(width):
        if sum(max(abs(rule.class_points[k]), abs(rule.class_missing[k])) for rule in card.rules) > limits.TOTAL_RANGE:
            return "its totals are out of range"
        for number, totals in enumerate(reachable_totals(card.rules, card.column_named, k)):
            table = card.stages[number][k]
            if list(table.totals) != totals or {len(table.risks), len(table.events), len(table.non_events)} != {
                len(totals)
            }:
                return f"the table of stage {number} does not hold the totals that the rules give"
            if not all(low <= high for low, high in pairwise([0, *table.risks, 1])):
                return f"the risks of stage {number} fall, or lie outside 0..1"
            if not all(0 <= count < math.inf for count in table.events + table.non_events):
                return f"a count of stage {number} is negative or not finite"
    return None


def _fits(rule: Rule, column: Column | None, width: int) -> bool:
    condition = rule.condition
    if column is None or not len(rule.class_points) == len(rule.class_missing) == width:
        return False
    if column.kind == "yes/no" and column.categories != ("no", "yes"):
        return False
    if condition.operator in COMPARISONS:
        return column.kind == "number" and condition.cut is not None and math.isfinite(condition.cut)
    if condition.cut is not None:
        return False
    return condition.operator == "missing" or set() < set(condition.categories) <= set(column.categories)
