"""The one builder of cards: from questions and their counts to tables of risks."""

import operator
from collections.abc import Sequence
from typing import Any, Self

import attrs
import numpy as np

from pslpipe.arrays import BoolArray, FloatArray, IntArray
from pslpipe.binning.bins import Bins
from pslpipe.card.card import Card
from pslpipe.card.questions import Question, reachable_totals
from pslpipe.card.risks import RiskTable
from pslpipe.counts.patterns import Patterns
from pslpipe.counts.tables import CountTables
from pslpipe.errors import PluginError
from pslpipe.pipeline.outcomes import Target
from pslpipe.plugin.options import name_of
from pslpipe.search.judging import Calibrator, Judge
from pslpipe.table.cohort import Cohort

ROUNDING = 1e-9


@attrs.frozen(eq=False)
class StageCounts:
    """For each column of points, the count tables of stage 0 and each question.

    The card shows the classes that were `seen`, its default stage is the best for the labels that were `searched`, and
    its risks rest on the `true` counts. With plain classes and no guide, all three are the same.
    """

    questions: Sequence[Question]
    patterns: Patterns  # of the classes seen, by the answers to all the questions' rules
    target: Target
    seen: list[CountTables]
    searched: list[CountTables]
    true: list[CountTables]

    @classmethod
    def of(cls, questions: Sequence[Question], patterns: Patterns, soft_patterns: Patterns, target: Target) -> Self:
        points, sizes = rule_points(questions, len(patterns.events)), [len(question.rules) for question in questions]
        seen = patterns.stage_tables(points, sizes)
        searched = seen if soft_patterns is patterns else soft_patterns.stage_tables(points, sizes)
        return cls(questions, patterns, target, seen, searched, list(map(target.true_counts, seen, searched)))

    def resting_on_seen(self, stages: BoolArray) -> Self:
        """With the classes that were seen as the true counts of these stages."""
        true = [
            CountTables(
                seen.totals,
                np.where(stages[:, None], seen.events, other.events),
                np.where(stages[:, None], seen.non_events, other.non_events),
            )
            for seen, other in zip(self.seen, self.true, strict=True)
        ]
        return attrs.evolve(self, true=true)


def build_card(
    training: Bins | Cohort,
    stages: StageCounts,
    judge: Judge,
    *,
    n_searched: Sequence[int],
    default_stage: int,
    record: dict[str, Any],
) -> Card:
    """`n_searched` says for each stage how many of its rules were searched for on these rows, and so owe to chance."""
    balance = judge.balance
    by_class = []
    for k, (seen, true) in enumerate(zip(stages.seen, stages.true, strict=True)):
        tables, risk = seen.in_population(_risks(true, judge.calibrator, n_searched), balance)
        by_class.append(_risk_tables(tables, risk, stages.questions, k))
    return Card(
        outcome=training.outcome,
        inputs=training.inputs,
        named_inputs=training.named_inputs,
        questions=tuple(stages.questions),
        stages=tuple(zip(*by_class, strict=True)),
        default_stage=default_stage,
        stage_losses=tuple(judge.summed(stages.searched if stages.target.soft_labels else stages.seen)[0].tolist()),
        answer_counts=answer_counts(stages.questions, stages.patterns, balance),
        prior=stages.target.prior,
        effective_rows=training.evidence.effective_rows,
        pipeline=record,
    )


def rule_points(questions: Sequence[Question], width: int) -> IntArray:
    """At `[column of points, rule, answer]`. A question's first rule carries all its points for a missing value.

    The questions' base points are left out, since they only shift a stage's totals.
    """
    by_rule = []
    for question in questions:
        for place, rule in enumerate(question.rules):
            if_missing = (
                tuple(map(operator.sub, question.class_missing, question.class_base)) if place == 0 else (0,) * width
            )
            if_met = if_missing if rule.condition.operator == "missing" else rule.class_points
            by_rule.append([(0, *pair) for pair in zip(if_met, if_missing, strict=True)])
    return np.array(by_rule, np.int64).reshape(len(by_rule), width, 3).transpose(1, 0, 2)


def _risks(tables: CountTables, calibrator: Calibrator, n_searched: Sequence[int]) -> FloatArray:
    finalize = getattr(calibrator, "finalize", None)
    risk = finalize(tables, np.array(n_searched)) if finalize else calibrator.fit(tables)
    if not (risk.min() >= -ROUNDING and risk.max() <= 1 + ROUNDING and np.diff(risk).min(initial=0) >= -ROUNDING):
        raise PluginError(f"{name_of(calibrator)} gave risks that fall as the total rises, or lie outside 0..1.")
    return np.asarray(risk.clip(0, 1))


def _risk_tables(tables: CountTables, risk: FloatArray, questions: Sequence[Question], k: int) -> list[RiskTable]:
    lowest_totals = np.cumsum([tables.totals[0], *(question.class_base[k] for question in questions)]).tolist()
    fields = np.stack([tables.events, tables.non_events, np.maximum.accumulate(risk, axis=1)], axis=1)
    return [
        RiskTable(tuple(totals), *map(tuple, stage.take([total - lowest for total in totals], axis=1).tolist()))
        for stage, lowest, totals in zip(fields, lowest_totals, reachable_totals(questions, k), strict=True)
    ]


def answer_counts(
    questions: Sequence[Question], patterns: Patterns, balance: tuple[float, float] | None = None
) -> tuple[tuple[float, ...], ...]:
    """Each question's weight in each band, and last at "not known"."""
    non_event_factor, event_factor = balance or (1, 1)
    rows = patterns.events[0] / event_factor + patterns.non_events[0] / non_event_factor
    counts, first = [], 0
    for question in questions:
        answers = _answers(question, patterns.answers[first : first + len(question.rules)])
        counts.append(tuple(np.bincount(answers, rows, question.not_known + 1).tolist()))
        first += len(question.rules)
    return tuple(counts)


def _answers(question: Question, rule_answers: IntArray) -> IntArray:
    """Each pattern's band, from its answers to the question's rules. Those of no band are a gap's."""
    answers = np.full(rule_answers.shape[1], question.not_known)
    for met, band in dict(zip(question.rules_met, question.band_of_level, strict=True)).items():
        answers[(rule_answers == np.array(met)[:, None]).all(axis=0)] = band
    return answers
