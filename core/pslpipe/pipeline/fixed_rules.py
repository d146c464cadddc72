"""A card from questions that are given, not searched: an existing score, or an old card on new data."""

import functools
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import attrs
import numpy as np

from pslpipe import limits
from pslpipe.card.card import Card
from pslpipe.card.questions import Question, answers_to
from pslpipe.counts.patterns import Grouping, Patterns
from pslpipe.pipeline.building import StageCounts, build_card, rule_points
from pslpipe.pipeline.outcomes import Target
from pslpipe.plugin.registry import registry
from pslpipe.search import losses
from pslpipe.search.judging import Judge
from pslpipe.search.ordering import best_order
from pslpipe.table.cohort import Cohort
from pslpipe.table.columns import typical_size

# As many orders as there are sets of 6 among 12 questions, so that the order of up to 12 is exact.
MOST_EXACT, EXACT_BEAM = 12, 924
BEAM = 20


def card_from_questions(
    questions: Sequence[Question],
    cohort: Cohort,
    *,
    reorder: bool = False,
    calibrator: Any = "smooth",
    stage_loss: Any = "log-loss",
    cascade_loss: Any = "sum",
) -> Card:
    """Calibrate each stage on the cohort, after finding the best order if asked. The last stage is the default."""
    width = len(cohort.outcome.scored)
    points = rule_points(questions, width)
    widest = int(np.abs(points).max(axis=2).sum(axis=1).max())
    limits.require_within(widest, limits.TOTAL_RANGE, "The range of the totals", "Divide the points by one factor.")
    patterns = _patterns(questions, cohort)
    base = patterns.of_rules([]).stage_tables(points[:, :0])
    judge = Judge(registry().family("calibrators").create(calibrator), losses.stage_loss(stage_loss), base)
    if reorder:
        stage_of_rule = np.repeat(np.arange(len(questions)), [len(question.rules) for question in questions])
        beam = EXACT_BEAM if len(questions) <= MOST_EXACT else BEAM

        def unasked(asked: Sequence[int]) -> dict[int, float]:
            return {stage: 1.0 for stage in range(len(questions)) if stage not in asked}

        order = best_order(patterns, points, stage_of_rule, judge, losses.cascade_loss(cascade_loss), beam, unasked)
        questions = [questions[stage] for stage in order]
        patterns = patterns.of_rules([int(rule) for stage in order for rule in np.flatnonzero(stage_of_rule == stage)])

    stages = StageCounts.of([_sized(question, cohort) for question in questions], patterns, patterns, Target())
    chosen = {"calibrator": calibrator, "stage_loss": stage_loss}
    settings = {parameter: {"name": registry().origin(choice)[0]} for parameter, choice in chosen.items()}
    record = {"settings": settings, "rules": "given", "versions": {"pslpipe": version("pslpipe")}}
    last = len(questions)
    return build_card(cohort, stages, judge, n_searched=[0] * (last + 1), default_stage=last, record=record)


def _patterns(questions: Sequence[Question], cohort: Cohort) -> Patterns:
    answers = (
        answers_to(rule.condition, question.source, cohort.values[question.column])
        for question in questions
        for rule in question.rules
    )
    grouping = functools.reduce(Grouping.split, answers, Grouping.of(len(cohort.labels)))
    return grouping.weighed(cohort.labels, cohort.weights, cohort.outcome.scored)


def _sized(question: Question, cohort: Cohort) -> Question:
    """With what the cohort says of its column's values."""
    values = cohort.values[question.column]
    finite = values[np.isfinite(values)].astype(float)
    if question.source.kind != "number" or not len(finite):
        return question
    extent = float(finite.min()), float(finite.max())
    source = attrs.evolve(question.source, typical=typical_size(finite), range=extent, whole=not (finite % 1).any())
    return attrs.evolve(question, source=source)
