"""The pipeline, in order: table, bins, counts, search, card."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import attrs
import numpy as np
import pandas as pd

from pslpipe import limits
from pslpipe.arrays import FloatArray
from pslpipe.card.model import Card, Prior
from pslpipe.engine import objectives
from pslpipe.engine.binning import Bins
from pslpipe.engine.constraints import Constraints, as_required
from pslpipe.engine.costs import Costs
from pslpipe.engine.counting import CodedRows, InMemory
from pslpipe.engine.planning import Planner
from pslpipe.engine.problem import Problem
from pslpipe.engine.publishing import publish
from pslpipe.engine.unlabelled import sample_labels, unlabelled_ranking
from pslpipe.errors import PluginError, SettingError
from pslpipe.plugin.contracts import Backend, Counts
from pslpipe.plugin.options import name_of, require_number
from pslpipe.plugin.parameters import as_labels, as_list, as_mapping, as_seed
from pslpipe.plugin.registry import registry
from pslpipe.provenance import record_of

if TYPE_CHECKING:
    from pslpipe.estimator import ProbabilisticScoringList


class Fit(NamedTuple):
    card: Card
    bins: Bins
    unlabelled_proba: pd.Series[float] | None


class Prepared(NamedTuple):
    """The counts to search on. With unlabelled rows, also the labelled counts and what the sampler found."""

    data: Counts
    labelled: Counts | None = None
    prior: Prior | None = None
    ranking: Callable[[FloatArray], pd.Series[float]] | None = None  # from the card's risks


def fit_card(settings: ProbabilisticScoringList, X: Any, y: Any, sample_weight: Any) -> Fit:
    scores = _checked_scores(settings)
    prefix = [as_required(item) for item in as_list(settings.prefix)]
    binarizer, calibrator, search = map(settings.component, ("binarizer", "calibrator", "search"))
    loss, cascade = objectives.stage_loss(settings.stage_loss), objectives.cascade_loss(settings.cascade_loss)

    data, labelled, prior, ranking = _prepare(settings, X, y, sample_weight, planner_of(settings))
    constraints = Constraints(
        data.bins,
        scores,
        settings.max_stages,
        max_rules_per_column=settings.max_rules_per_column,
        prefix=prefix,
        prefix_ordered=settings.prefix_ordered,
        directions=as_mapping("directions", settings.directions),
        stop_loss=settings.stop_loss,
        costs=Costs.of(data.bins, settings.costs, settings.cost_weight, settings.budget),
    )
    problem = Problem(data, constraints, binarizer, calibrator, loss, cascade)
    rules = list(search(problem))
    if constraints.pending(rules):
        name = data.bins.columns[constraints.pending(rules)[0].columns[0]].name
        raise SettingError(f"No rule on the required column {name!r} fits the score set and the other settings.")
    if len(rules) > settings.max_stages:
        raise PluginError(f"{name_of(search)} returned {len(rules)} rules, but max_stages is {settings.max_stages}.")
    card = attrs.evolve(publish(problem, rules, prior, labelled), pipeline=record_of(settings))
    return Fit(card, data.bins, ranking(card.risks_of(card.answers(X))[:, 0]) if ranking else None)


def _prepare(settings: ProbabilisticScoringList, X: Any, y: Any, sample_weight: Any, planner: Planner) -> Prepared:
    backend = _backend_for(X)
    in_memory = isinstance(backend, InMemory)
    if settings.pu is None:
        if settings.prior is not None:
            raise SettingError("A prior is for positive-unlabelled data: choose a sampler too, with --pu (pu=).")
        return Prepared(backend.prepare(X, as_labels(y) if in_memory else y, sample_weight, planner))
    if not in_memory or sample_weight is not None:
        raise SettingError("A PU sampler needs all the rows in memory, and takes no sample weights.")
    cohort = planner.read(X, as_labels(y))
    rows, labelled = CodedRows.of(cohort, planner.plan(cohort), planner.n_jobs), cohort.labels == 1
    features, defaults = (
        cohort.matrix_encoder().encode(cohort.values),
        {"random_state": planner.random_state, "n_jobs": planner.n_jobs or -1},
    )
    labels = sample_labels(settings.component("pu"), features, labelled, settings.prior, **defaults)
    prior = Prior(float(settings.prior or labels.prior), estimated=settings.prior is None)
    ranking = functools.partial(unlabelled_ranking, labels, labelled, cohort.table)
    return Prepared(rows.with_soft_labels(labels.event_share), rows, prior, ranking)


def planner_of(settings: ProbabilisticScoringList) -> Planner:
    prefix = [as_required(item) for item in as_list(settings.prefix)]
    markers = settings.missing_values
    for item in prefix:
        if item.cut is not None:
            require_number(f"The cut for {item.column!r}", item.cut, -1e300, 1e300)
    rates = as_mapping("possibly_missing", settings.possibly_missing)
    for name, rate in rates.items():
        require_number(f"The rate at which {name!r} is possibly missing", rate, 0, 0.99)
    directed = as_mapping("directions", settings.directions)
    return Planner(
        include=[*as_list(settings.include), *(item.column for item in prefix), *directed],
        keep_duplicates=settings.costs is not None,
        ignore=as_list(settings.ignore),
        possibly_missing=rates,
        positive=settings.positive,
        max_bins=settings.max_bins,
        kinds={
            **dict.fromkeys(as_list(settings.numeric), "number"),
            **dict.fromkeys(as_list(settings.categorical), "category"),
        },
        missing_values={k: as_list(v) for k, v in markers.items()}
        if isinstance(markers, Mapping)
        else as_list(markers),
        fixed_cuts=[(item.column, item.cut) for item in prefix if item.cut is not None],
        unlabelled=settings.pu is not None,
        survey_weights=settings.survey_weights,
        group=settings.group,
        random_state=as_seed(settings.random_state),
        n_jobs=settings.n_jobs,
    )


def _checked_scores(settings: ProbabilisticScoringList) -> set[int]:
    require_number("max_stages", settings.max_stages, 0, whole=True)
    if settings.max_bins not in ("auto", None):
        require_number('max_bins, if not "auto" or None,', settings.max_bins, 2, limits.BINS, whole=True)
    if settings.max_rules_per_column is not None:
        require_number("max_rules_per_column", settings.max_rules_per_column, 1, whole=True)
    if settings.stop_loss is not None:
        require_number("stop_loss", settings.stop_loss, -np.inf)
    for score in as_list(settings.score_set):
        require_number("Each score in score_set", score, -limits.POINTS, limits.POINTS, whole=True)
    scores = {int(score) for score in as_list(settings.score_set)} - {0}
    if not scores:
        raise SettingError("score_set needs a score other than 0.")
    widest = max(map(abs, scores)) * settings.max_stages
    limits.require_within(widest, limits.TOTAL_RANGE, "The largest score times max_stages", "Lower one of them.")
    return scores


def _backend_for(X: Any) -> Backend:
    backends: list[Backend] = registry().family("backends").working()
    return next((own for own in backends if not isinstance(own, InMemory) and own.accepts(X)), InMemory())
