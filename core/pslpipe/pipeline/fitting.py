"""The pipeline, in order: table, bins, soft labels, search, card."""

from typing import Any, NamedTuple

from pslpipe.binning.bins import Bins
from pslpipe.card.card import Card
from pslpipe.counts.backends import Counts, backend_for
from pslpipe.counts.counting import CodedRows
from pslpipe.counts.rules import CodedRule, points_array
from pslpipe.errors import PluginError, SettingError
from pslpipe.pipeline.building import StageCounts, build_card
from pslpipe.pipeline.default_stage import default_stage
from pslpipe.pipeline.guides import Guide, SoftLabels
from pslpipe.pipeline.outcomes import Target
from pslpipe.pipeline.provenance import record_of
from pslpipe.pipeline.questions import questions_of
from pslpipe.pipeline.settings import Settings
from pslpipe.plugin.options import name_of
from pslpipe.search.constraints import Constraints
from pslpipe.search.judging import Judge
from pslpipe.search.losses import cascade_loss, stage_loss
from pslpipe.search.problem import Problem, Search


class Fit(NamedTuple):
    card: Card
    bins: Bins
    attributes: dict[str, Any]  # those of the outcome's kind


def fit_card(settings: Settings, X: Any, y: Any, sample_weight: Any = None) -> Fit:
    policy = settings.policy()
    loss, cascade = stage_loss(settings.stage_loss), cascade_loss(settings.cascade_loss)

    seen, target = _binned(settings, X, y, sample_weight)
    bins, constraints = seen.bins, settings.constraints(seen.bins)
    true = _softened(seen, target.soft_labels)
    searched = _guided(true, settings.component("guide"), constraints)

    judge = Judge(
        settings.component("calibrator"),
        loss,
        searched.patterns(()).stage_tables(points_array((), len(bins.outcome.scored))),
        likelihood_breaks_ties=not policy.paper,
        balance=bins.evidence.balance,
    )
    problem = Problem(searched, constraints, judge, settings.component("binarizer"), policy, cascade)
    rules = _checked_rules(settings.component("search"), problem, constraints)

    questions = questions_of(rules, bins, constraints.costs)
    true_patterns = problem.patterns(rules) if searched is true else true.patterns(rules)
    seen_patterns = true_patterns if true is seen else seen.patterns(rules)
    stages = StageCounts.of(questions, seen_patterns, true_patterns, target)
    default = default_stage(stages, rules, judge, policy, len(bins.columns))
    card = build_card(
        bins, stages, judge, n_searched=range(len(questions) + 1), default_stage=default, record=record_of(settings)
    )
    return Fit(card, bins, target.attributes(card))


def _binned(settings: Settings, X: Any, y: Any, sample_weight: Any) -> tuple[Counts, Target]:
    backend, planner, kind = backend_for(X), settings.planner(), settings.outcome_kind()
    if kind is None:
        return backend.prepare(X, y, sample_weight, planner), Target()
    cohort = planner.read(X, y, sample_weight)
    return CodedRows.of(cohort, planner.plan(cohort), planner.n_jobs), kind.target(cohort, settings)


def _softened(rows: Any, labels: SoftLabels | None) -> Any:
    return rows if labels is None else rows.with_soft_labels(labels.shares)


def _guided(rows: Counts, guide: Guide | None, constraints: Constraints) -> Counts:
    if guide is None:
        return rows
    if not isinstance(rows, CodedRows):
        raise SettingError("A guide needs all the rows in one place.")
    return rows.with_soft_labels(guide(rows, [int(slot.columns[0]) for slot in constraints.prefix]).shares)


def _checked_rules(search: Search, problem: Problem, constraints: Constraints) -> list[CodedRule]:
    """The search's rules, up to the first stage that reaches `stop_loss`."""
    rules = list(search(problem))
    if pending := constraints.pending(rules):
        name = problem.bins.columns[pending[0].columns[0]].name
        raise SettingError(f"No rule on the required column {name!r} fits the score set and the other settings.")
    if len(rules) > problem.max_stages:
        raise PluginError(f"{name_of(search)} returned {len(rules)} rules, but max_stages is {problem.max_stages}.")
    if constraints.stop_loss is not None:
        for length in range(len(constraints.prefix), len(rules)):
            if problem.loss(rules[:length]) <= constraints.stop_loss:
                return rules[:length]
    return rules
