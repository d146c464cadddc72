"""A card from rules that are given, not searched: an existing score, or an old card on new data."""

import functools
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import attrs

from pslpipe import limits
from pslpipe.card.model import Card
from pslpipe.card.rules import Rule, points_array
from pslpipe.engine import objectives
from pslpipe.engine.judging import Judge
from pslpipe.engine.ordering import best_order
from pslpipe.engine.patterns import Grouping
from pslpipe.engine.planning import Cohort
from pslpipe.engine.publishing import risk_tables
from pslpipe.plugin.registry import registry
from pslpipe.table.columns import typical_size

# As many orders as there are sets of 6 among 12 rules, so that the order of up to 12 is exact.
BEAM = 924


def card_from_rules(
    rules: Sequence[Rule],
    cohort: Cohort,
    *,
    reorder: bool = False,
    calibrator: Any = "smooth",
    stage_loss: Any = "log-loss",
    cascade_loss: Any = "sum",
) -> Card:
    """Calibrate each stage of the rules on the cohort, after finding their best order if asked. The last is the default."""
    points = points_array(rules, len(cohort.outcome.scored))
    widest = int(abs(points).max(axis=2).sum(axis=1).max())
    limits.require_within(widest, limits.TOTAL_RANGE, "The range of the totals", "Divide the points by one factor.")
    answers = (rule.condition.answers(cohort.values[rule.column], cohort.columns[rule.column]) for rule in rules)
    grouping = functools.reduce(Grouping.split, answers, Grouping.of(len(cohort.labels)))
    patterns = grouping.weighed(cohort.labels, cohort.weights, cohort.outcome.scored)
    base = [patterns.tables(0 * own[None], k) for k, own in enumerate(points)]
    judge = Judge(registry().family("calibrators").create(calibrator), objectives.stage_loss(stage_loss), base)

    order: Sequence[int] = range(len(rules))
    if reorder:
        beam = BEAM if len(rules) <= 12 else 20
        cascade = objectives.cascade_loss(cascade_loss)
        order = best_order(
            patterns, points, judge, cascade, beam, lambda asked: {i: 1.0 for i in range(len(rules)) if i not in asked}
        )
    ordered = tuple(rules[i] for i in order)
    stages = patterns.of_rules(order).stage_tables(points[:, order])
    columns = tuple(
        attrs.evolve(column, typical=typical_size(cohort.values[name]) if column.kind == "number" else None)
        for name, column in cohort.columns.items()
        if any(rule.column == name for rule in rules)
    )
    settings = {
        "calibrator": {"name": registry().origin(calibrator)[0]},
        "stage_loss": {"name": registry().origin(stage_loss)[0]},
    }
    return Card(
        cohort.outcome,
        tuple(cohort.table.names),
        cohort.table.named,
        columns,
        ordered,
        risk_tables(ordered, columns, stages, judge.calibrator, searched=False),
        len(rules),
        tuple(judge.summed(stages)[0].tolist()),
        patterns.of_rules(order).answer_counts(),
        effective_rows=cohort.evidence.effective_rows,
        pipeline={"settings": settings, "rules": "given", "versions": {"pslpipe": version("pslpipe")}},
    )
