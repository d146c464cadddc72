"""A card from questions that are given, not searched: an existing score, an edited card, or an old card on new data."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import attrs
import numpy as np

from pslpipe import limits
from pslpipe.card.card import Card
from pslpipe.card.questions import Question, answers_of, widest_total
from pslpipe.card.rules import YES
from pslpipe.counts.answers import Answered
from pslpipe.counts.patterns import Patterns
from pslpipe.pipeline.building import StageCounts, build_card
from pslpipe.pipeline.guides import SoftLabels
from pslpipe.pipeline.outcomes import Target
from pslpipe.plugin.registry import registry
from pslpipe.search import losses
from pslpipe.search.judging import Judge
from pslpipe.search.ordering import best_order
from pslpipe.table.cohort import Cohort
from pslpipe.table.columns import Column, typical_size

# As many orders as there are sets of 6 among 12 questions, so that the order of up to 12 is exact.
MOST_EXACT, EXACT_BEAM = 12, 924
BEAM = 20


def card_from_questions(
    questions: Sequence[Question],
    cohort: Cohort,
    target: Target | None = None,
    *,
    soft_labels: SoftLabels | None = None,
    reorder: bool = False,
    calibrator: Any = "smooth",
    stage_loss: Any = "log-loss",
    cascade_loss: Any = "sum",
) -> Card:
    """Calibrate each stage on the cohort, after finding the best order if asked. The last stage is the default.

    The risks rest on `soft_labels`, such as a guide's, or else on the target's, or else on the classes that were seen.
    """
    target, questions = target or Target(), [_sized(question, cohort) for question in questions]
    limits.require_within(widest_total(questions), limits.TOTAL_RANGE, "The range of the totals", "Divide the points.")
    seen, searched = _answered(questions, cohort, soft_labels or target.soft_labels)
    judge = Judge(
        registry().family("calibrators").create(calibrator),
        losses.stage_loss(stage_loss),
        searched.of_questions([]).stage_tables([]),
        balance=cohort.evidence.balance,
    )
    if reorder:
        order = _best_order(questions, searched.merged(), judge, cascade_loss)
        questions, seen, searched = (
            [questions[i] for i in order],
            seen.of_questions(order),
            searched.of_questions(order),
        )

    chosen = {"calibrator": calibrator, "stage_loss": stage_loss}
    settings = {parameter: {"name": registry().origin(choice)[0]} for parameter, choice in chosen.items()}
    record = {"settings": settings, "rules": "given", "versions": {"pslpipe": version("pslpipe")}}
    stages, last = StageCounts.of(questions, seen, searched, target), len(questions)
    if target.soft_labels is None:
        stages = stages.resting_on_seen(np.arange(last + 1) == 0)
    return build_card(cohort, stages, judge, n_searched=[0] * (last + 1), default_stage=last, record=record)


def _answered(questions: Sequence[Question], cohort: Cohort, labels: SoftLabels | None) -> tuple[Answered, Answered]:
    """The cohort's answers, weighted by the observed classes and by the soft labels."""
    answers, scored = answers_of(questions, cohort.values, len(cohort.labels)), np.array(cohort.outcome.scored)
    weights = cohort.evidence.balanced(cohort.weights, cohort.labels)
    seen = Answered.of_rows(answers, (cohort.labels == scored[:, None]).astype(float), weights)
    return seen, seen if labels is None else Answered.of_rows(answers, labels.shares.T[scored], weights)


def _best_order(questions: Sequence[Question], answered: Answered, judge: Judge, cascade_loss: Any) -> tuple[int, ...]:
    """The questions' positions in their best order. For the search, each answer is a rule of its own."""
    places = [(stage, answer) for stage, question in enumerate(questions) for answer in range(question.not_known + 1)]
    is_given = np.array([answered.answers[stage] == answer for stage, answer in places], np.uint8)
    points = np.zeros((len(answered.events), len(places), 3), np.int64)
    points[:, :, YES] = np.hstack([question.points_by_answer for question in questions])

    def unasked(asked: Sequence[int]) -> dict[int, float]:
        return {stage: 1.0 for stage in range(len(questions)) if stage not in asked}

    patterns, stage_of_rule = Patterns(is_given, answered.events, answered.non_events), np.array(places)[:, 0]
    beam = EXACT_BEAM if len(questions) <= MOST_EXACT else BEAM
    return best_order(patterns, points, stage_of_rule, judge, losses.cascade_loss(cascade_loss), beam, unasked)


def _sized(question: Question, cohort: Cohort) -> Question:
    """The question with its columns' range and typical size from the cohort, unless it has them from its own training."""

    def sized(column: Column) -> Column:
        if column.kind != "number" or column.range:
            return column
        values = cohort.values[column.name]
        finite = values[np.isfinite(values)].astype(float)
        extent = (float(finite.min()), float(finite.max())) if len(finite) else None
        return attrs.evolve(column, typical=typical_size(finite), range=extent, whole=not (finite % 1).any())

    return question.with_sources(sized)
