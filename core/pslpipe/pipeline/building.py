"""The one builder of cards: from questions and their counts to tables of risks."""

from collections.abc import Sequence
from typing import Any, Self

import attrs
import numpy as np

from pslpipe.arrays import BoolArray, FloatArray
from pslpipe.binning.bins import Bins
from pslpipe.card.card import Card
from pslpipe.card.questions import Question, reachable_totals
from pslpipe.card.risks import RiskTable
from pslpipe.counts.answers import Answered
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
    answered: Answered  # by the classes seen
    target: Target
    seen: list[CountTables]
    searched: list[CountTables]
    true: list[CountTables]

    @classmethod
    def of(cls, questions: Sequence[Question], answered: Answered, soft: Answered, target: Target) -> Self:
        seen = answered.stage_tables(questions)
        searched = seen if soft is answered else soft.stage_tables(questions)
        return cls(
            questions, answered, target, seen, searched, list(map(target.true_counts, seen, searched, strict=True))
        )

    def resting_on_seen(self, stages: BoolArray) -> Self:
        """A copy in which these stages' risks are fitted to the observed classes, not to soft labels."""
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
        tables, risk = seen.in_population(final_risks(true, judge.calibrator, n_searched), balance)
        by_class.append(risk_tables(tables, risk, stages.questions, k))
    card = Card(
        outcome=training.outcome,
        inputs=training.inputs,
        named_inputs=training.named_inputs,
        questions=tuple(stages.questions),
        stages=tuple(zip(*by_class, strict=True)),
        default_stage=default_stage,
        stage_losses=tuple(judge.summed(stages.searched if stages.target.soft_labels else stages.seen)[0].tolist()),
        answer_counts=stages.answered.answer_counts(stages.questions, balance),
        prior=stages.target.prior,
        effective_rows=training.evidence.effective_rows,
        pipeline=record,
    )
    return stages.target.finished(card, judge.calibrator)


def final_risks(tables: CountTables, calibrator: Calibrator, n_searched: Sequence[int]) -> FloatArray:
    """The risks that go on a card."""
    finalize = getattr(calibrator, "finalize", None)
    risk = finalize(tables, np.array(n_searched)) if finalize else calibrator.fit(tables)
    if not (risk.min() >= -ROUNDING and risk.max() <= 1 + ROUNDING and np.diff(risk).min(initial=0) >= -ROUNDING):
        raise PluginError(f"{name_of(calibrator)} gave risks that fall as the total rises, or lie outside 0..1.")
    return np.asarray(risk.clip(0, 1))


def risk_tables(tables: CountTables, risk: FloatArray, questions: Sequence[Question], k: int) -> list[RiskTable]:
    """Each stage's table of risks, for column `k` of the points."""
    fields = np.stack([tables.events, tables.non_events, np.maximum.accumulate(risk, axis=1)], axis=1)
    return [
        RiskTable(tuple(totals), *map(tuple, stage.take(totals - tables.totals[0], axis=1).tolist()))
        for stage, totals in zip(fields, reachable_totals(questions, k), strict=True)
    ]
