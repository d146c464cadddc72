"""The pipeline, in order: table, bins, soft labels, search, questions, card."""

from typing import Any, NamedTuple

import numpy as np

from pslpipe.binning.bins import Bins
from pslpipe.binning.planning import Planner
from pslpipe.card.card import Card
from pslpipe.counts.answers import Answered
from pslpipe.counts.backends import Counts, backend_for
from pslpipe.counts.counting import CodedRows
from pslpipe.counts.rules import CodedRule, points_array
from pslpipe.errors import PluginError, SettingError
from pslpipe.pipeline import special_values
from pslpipe.pipeline.building import StageCounts, build_card
from pslpipe.pipeline.default_stage import count_required, default_stage, last_beyond_chance
from pslpipe.pipeline.guides import SoftLabels, guided, within_guidance
from pslpipe.pipeline.not_known import with_missing_points
from pslpipe.pipeline.outcomes import Target
from pslpipe.pipeline.provenance import record_of, with_weights_noted
from pslpipe.pipeline.questions import by_column, from_safest_band, question_of, raised_to_zero
from pslpipe.pipeline.settings import Settings
from pslpipe.pipeline.sharpening import sharpened
from pslpipe.plugin.options import name_of
from pslpipe.search.constraints import Constraints
from pslpipe.search.judging import Judge, StageLoss
from pslpipe.search.losses import cascade_loss, stage_loss
from pslpipe.search.policy import SearchPolicy
from pslpipe.search.problem import Problem, Search
from pslpipe.table.cohort import Cohort
from pslpipe.table.frames import Table


class Fit(NamedTuple):
    card: Card
    bins: Bins
    attributes: dict[str, Any]  # those of the outcome's kind


class Task(NamedTuple):
    """What the search is given: the counts that it works on, and the terms that suit them."""

    data: Counts
    constraints: Constraints
    policy: SearchPolicy
    is_guided: bool
    labels: SoftLabels | None


def fit_card(settings: Settings, X: Any, y: Any, sample_weight: Any = None) -> Fit:
    loss, cascade = stage_loss(settings.stage_loss), cascade_loss(settings.cascade_loss)
    seen, target = _binned(settings, X, y, sample_weight)
    task = _task(settings, seen, target)
    judge = _judge(settings, task, loss)
    searching = judge if (other := _search_loss(loss, task)) is loss else _judge(settings, task, other)
    problem = Problem(task.data, task.constraints, searching, settings.component("binarizer"), task.policy, cascade)
    rules = _checked_rules(settings.component("search"), problem, task.constraints)
    if task.is_guided:
        rules = sharpened(rules, seen.patterns(rules), task.constraints.scores, task.policy.sharpen_nats)
    groups, stages = _counted_questions(by_column(rules), settings, task, problem, seen, target)
    card = _card(groups, stages, settings, task, judge)
    card = with_weights_noted(card, sample_weight).with_choices(
        settings.threshold, settings.min_sensitivity, settings.risk_groups
    )
    return Fit(card, seen.bins, target.attributes(card))


def _binned(settings: Settings, X: Any, y: Any, sample_weight: Any) -> tuple[Counts, Target]:
    planner, kind = settings.planner(), settings.outcome_kind()
    if kind is None:
        return backend_for(X).prepare(X, y, sample_weight, planner), Target()
    Table(X)  # a partitioned frame is refused before its outcome is computed
    return _binned_in_memory(settings, planner, planner.read(X, y, sample_weight))


def _binned_in_memory(settings: Settings, planner: Planner, cohort: Cohort) -> tuple[CodedRows, Target]:
    kind = settings.outcome_kind()
    rows = CodedRows.of(cohort, planner.plan(cohort), planner.n_jobs)
    return rows, Target() if kind is None else kind.target(cohort, rows, settings)


def prepare_fit(settings: Settings, planner: Planner, cohort: Cohort) -> tuple[CodedRows, Target, SoftLabels | None]:
    """The fit up to its search: the binned rows, their target, and the soft labels that it would search on, if any."""
    rows, target = _binned_in_memory(settings, planner, cohort)
    return rows, target, _task(settings, rows, target).labels


def _task(settings: Settings, seen: Any, target: Target) -> Task:
    constraints, policy = settings.constraints(seen.bins), settings.policy()
    guide = settings.guide_for(seen)
    if guide is None:
        data = seen if target.soft_labels is None else seen.with_mixed_labels(target.soft_labels.shares)
        return Task(data, constraints, policy, False, target.soft_labels)
    rows, required = seen.gathered(), [int(slot.columns[0]) for slot in constraints.prefix]
    labels, share = guided(guide, rows, target.soft_labels, target.guidance, required, policy)
    data = rows.with_soft_labels(labels.shares)
    return Task(data, within_guidance(constraints, labels), policy.under_guide(share), True, labels)


def _search_loss(loss: StageLoss, task: Task) -> StageLoss:
    """The loss that the search follows. With a `stop_loss`, that must be the loss that it is stated in."""
    under_guide = getattr(loss, "under_guide", None)
    may_differ = task.is_guided and task.constraints.stop_loss is None
    return under_guide(task.constraints.max_rules) if under_guide and may_differ else loss


def _judge(settings: Settings, task: Task, loss: StageLoss) -> Judge:
    bins = task.data.bins
    return Judge(
        settings.component("calibrator"),
        loss,
        task.data.patterns(()).stage_tables(points_array((), len(bins.outcome.scored))),
        likelihood_breaks_ties=not task.policy.paper,
        balance=bins.evidence.balance,
    )


def _checked_rules(search: Search, problem: Problem, constraints: Constraints) -> list[CodedRule]:
    """The search's rules, up to the first that reaches `stop_loss`."""
    rules = list(search(problem))
    if not all(isinstance(rule, CodedRule) for rule in rules):
        raise PluginError(f"{name_of(search)} must return rules: of each choice, its `rule`.")
    if pending := constraints.pending(rules):
        name = problem.bins.columns[pending[0].columns[0]].name
        raise SettingError(f"No rule on the required column {name!r} fits the score set and the other settings.")
    n_columns = constraints.n_stages([rule.column for rule in rules])
    if len(rules) > problem.max_rules or n_columns > problem.max_stages:
        raise PluginError(
            f"{name_of(search)} returned {len(rules)} rules on {n_columns} columns, but max_rules is "
            f"{problem.max_rules} and max_stages is {problem.max_stages}."
        )
    if constraints.stop_loss is not None:
        for length in range(len(constraints.prefix), len(rules)):
            if problem.has_prefix(rules[:length]) and problem.loss(rules[:length]) <= constraints.stop_loss:
                return rules[:length]
    return rules


def _counted_questions(
    groups: list[list[CodedRule]], settings: Settings, task: Task, problem: Problem, seen: Counts, target: Target
) -> tuple[list[list[CodedRule]], StageCounts]:
    """Each column's rules as they go on the card, and the counts of the questions that they make."""
    bins, starts_at_zero = seen.bins, settings.score_set is None
    if starts_at_zero and problem.width == 1:
        groups = [group if any(map(problem.has_fixed_points, group)) else from_safest_band(group) for group in groups]
    asked = special_values.by_question(groups, bins)
    rules = [rule for _, own, _ in asked for rule in own]
    questions = [question_of(c, own, bins, task.constraints.costs) for c, own, _ in asked]
    if any(question.source.special_values for question in questions):
        questions = [
            special_values.with_special_bands(q, on_special)
            for q, (*_, on_special) in zip(questions, asked, strict=True)
        ]
        searched, real = (special_values.answered(questions, rules, data) for data in (task.data, seen))
        questions = special_values.with_fitted_points(questions, searched)
    else:
        searched = Answered.of_patterns(questions, problem.patterns(rules))
        real = searched if seen is task.data else Answered.of_patterns(questions, seen.patterns(rules))
    questions = with_missing_points(questions, real, settings.missing_choices(bins), task.policy.outlying_missing)
    groups = [own + on_special for _, own, on_special in asked]
    # A question that only tests for a gap says nothing once that has the points of its one band.
    useful = [
        group for group, q in zip(groups, questions, strict=True) if group[0].is_required or np.ptp(q.points_by_answer)
    ]
    if len(useful) < len(groups):
        return _counted_questions(
            by_column([rule for group in useful for rule in group]), settings, task, problem, seen, target
        )
    if starts_at_zero:
        questions = [raised_to_zero(q) if problem.width > 1 or q.class_special else q for q in questions]
    return groups, StageCounts.of(questions, real, searched, target)


def _card(groups: list[list[CodedRule]], stages: StageCounts, settings: Settings, task: Task, judge: Judge) -> Card:
    bins, prefix = task.data.bins, task.constraints.prefix
    is_given = [[rule.is_required and prefix[rule.place].is_fully_fixed for rule in group] for group in groups]
    n_searched = np.cumsum([0, *(flags.count(False) for flags in is_given)])
    if task.is_guided and stages.target.soft_labels is None:
        stages = stages.resting_on_seen(n_searched == 0)
    if task.is_guided and stages.target.follows_guide:  # smoothed labels need no stage penalty or shrinkage
        last, n_searched = len(groups), 0 * n_searched
    else:
        last = last_beyond_chance(stages, groups, settings.policy(), len(bins.columns))
    default = default_stage(judge.summed(stages.searched)[0], count_required(groups), last)
    record = record_of(settings, guided=task.is_guided)
    return build_card(bins, stages, judge, n_searched=n_searched.tolist(), default_stage=default, record=record)
