"""Cards of format 1, in which a stage is one rule. Each becomes a question, so every stage keeps its totals and risks."""

from typing import Any

import attrs
import numpy as np

from pslpipe.card.data import Prior
from pslpipe.card.questions import Question
from pslpipe.card.risks import RiskTable
from pslpipe.card.rules import NO, UNKNOWN, YES, Condition, Rule
from pslpipe.errors import CardError
from pslpipe.table.columns import Column, typical_size
from pslpipe.table.outcome import Outcome


@attrs.frozen
class SavedRule:
    condition: Condition
    class_points: tuple[int, ...]
    class_missing: tuple[int, ...]


@attrs.frozen
class Format1:
    outcome: Outcome
    inputs: tuple[str, ...]
    named_inputs: bool
    columns: tuple[Column, ...]
    rules: tuple[SavedRule, ...]
    stages: tuple[tuple[RiskTable, ...], ...]
    default_stage: int
    stage_losses: tuple[float, ...]
    answer_counts: tuple[tuple[float, float, float], ...]
    prior: Prior | None = None
    pipeline: dict[str, Any] = attrs.field(factory=dict)

    def migrated(self) -> dict[str, Any]:
        """The fields of today's card."""
        fields = attrs.asdict(self, recurse=False, filter=lambda field, _: field.name not in ("columns", "rules"))
        questions = tuple(map(self._question, self.rules))
        counts = tuple(map(_band_counts, questions, self.answer_counts, strict=False))
        return fields | {"questions": questions, "answer_counts": counts, "effective_rows": self._effective_rows()}

    def _question(self, rule: SavedRule) -> Question:
        name = rule.condition.column
        column = next((column for column in self.columns if column.name == name), None)
        if column is None:
            raise CardError(f"a rule on {name!r} does not fit its columns")
        cuts = [other.condition.cut for other in self.rules if other.condition.column == name]
        column = attrs.evolve(column, typical=typical_size(np.array(cuts, float)))
        if_missing = rule.class_points if rule.condition.operator == "missing" else rule.class_missing
        return Question(column, (Rule(rule.condition, rule.class_points),), if_missing)

    def _effective_rows(self) -> tuple[float, ...] | None:
        """Each class's effective size, if the fit had survey weights. Only counts that are not whole show that."""
        tables = [table for stage in self.stages[:1] for table in stage]
        sizes = [sum(table.events) for table in tables]
        if len(tables) == 1:
            sizes.insert(0, sum(tables[0].non_events))
        return tuple(sizes) if any(size % 1 for size in sizes) else None


def _band_counts(question: Question, by_answer: tuple[float, float, float]) -> tuple[float, ...]:
    if question.rules[0].condition.operator == "missing":
        return (by_answer[NO], by_answer[YES]) if question.bands else (by_answer[YES],)
    counts = [0.0] * len(question.bands)
    for (is_met,), band in dict(zip(question.rules_met, question.band_of_level, strict=True)).items():
        counts[band] += by_answer[YES if is_met else NO]
    return *counts, by_answer[UNKNOWN]
