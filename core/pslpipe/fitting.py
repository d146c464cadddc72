"""The pipeline, in order: table, bins, counts, search, card."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, NamedTuple

import attrs
import numpy as np
import pandas as pd
from sklearn.utils import check_random_state, column_or_1d

from pslpipe import limits
from pslpipe.card.model import Card, Prior
from pslpipe.engine import objectives
from pslpipe.engine.binning import Bins
from pslpipe.engine.constraints import Constraints, Required, as_required
from pslpipe.engine.costs import Costs
from pslpipe.engine.counting import CodedRows, InMemory
from pslpipe.engine.planning import Planner
from pslpipe.engine.problem import Problem
from pslpipe.engine.publishing import publish
from pslpipe.engine.unlabelled import sample_labels, unlabelled_ranking
from pslpipe.errors import DataError, PluginError, SettingError
from pslpipe.plugin.contracts import Backend, Counts
from pslpipe.plugin.options import name_of, options_of, require_number
from pslpipe.plugin.registry import registry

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
    unlabelled_proba: pd.Series[float] | None = None


def fit_card(settings: ProbabilisticScoringList, X: Any, y: Any, sample_weight: Any) -> Fit:
    scores = _checked_scores(settings)
    prefix = [as_required(item) for item in as_list(settings.prefix)]
    binarizer, calibrator, search = map(settings.component, ("binarizer", "calibrator", "search"))
    loss, cascade = objectives.stage_loss(settings.stage_loss), objectives.cascade_loss(settings.cascade_loss)

    data, labelled, prior, unlabelled_proba = _prepare(settings, X, y, sample_weight, _planner(settings, prefix))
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
    problem = Problem(data, constraints, binarizer, calibrator, loss, cascade, labelled)
    rules = list(search(problem))
    if constraints.pending(rules):
        name = data.bins.columns[constraints.pending(rules)[0].columns[0]].name
        raise SettingError(f"No rule on the required column {name!r} fits the score set and the other settings.")
    if len(rules) > settings.max_stages:
        raise PluginError(f"{name_of(search)} returned {len(rules)} rules, but max_stages is {settings.max_stages}.")
    return Fit(attrs.evolve(publish(problem, rules, prior), pipeline=_record(settings)), data.bins, unlabelled_proba)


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
    return Prepared(
        rows.with_soft_labels(labels.event_share), rows, prior, unlabelled_ranking(labels, labelled, cohort.table)
    )


def as_list(setting: Any) -> list[Any]:
    """A setting that holds several items, where one alone needs no brackets."""
    if setting is None:
        return []
    return list(setting) if isinstance(setting, Iterable) and not isinstance(setting, str | Mapping) else [setting]


def as_mapping(name: str, setting: Any) -> dict[Any, Any]:
    if setting is not None and not isinstance(setting, Mapping | pd.Series):
        raise SettingError(f"{name} must be a mapping from column to value, not {setting!r}.")
    return {} if setting is None else dict(setting)


def as_labels(y: Any) -> Any:
    """The outcome as a Series or a 1-D array."""
    if y is None:
        raise DataError("Fitting requires y to be passed, but the target y is None.")
    if isinstance(y, pd.Series):
        return y
    # As objects, so that numpy does not turn a NaN among text labels into the label "nan".
    array = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if array.ndim != 1:
        array = column_or_1d(array, warn=True)
    return pd.Series(array, name=name) if isinstance(name := getattr(y, "name", None), str) else array


def as_seed(random_state: Any) -> int:
    return int(random_state if isinstance(random_state, int) else check_random_state(random_state).randint(2**31 - 1))


def _planner(settings: ProbabilisticScoringList, prefix: list[Required]) -> Planner:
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
    backends = registry().family("backends")
    for name in backends.usable():
        backend: Backend = backends.create(name)
        if not isinstance(backend, InMemory) and backend.accepts(X):
            return backend
    return InMemory()


def _record(settings: ProbabilisticScoringList) -> dict[str, Any]:
    """The settings and versions behind a card, as plain JSON."""
    record = {
        name: _plain(value) for name, value in vars(settings).items() if not name.endswith("_") and name != "n_jobs"
    }
    owners = ["pslpipe", "numpy", "numba", "scikit-learn"]
    for parameter in settings._families:
        if (choice := getattr(settings, parameter)) is not None:
            component = settings.component(parameter)
            name, owner = registry().origin(choice)
            record[parameter] = {"name": name, **_plain(options_of(component))}
            owners += [owner] if owner else []
    return {"settings": record, "versions": {owner: _version(owner) for owner in owners}}


_version = functools.cache(version)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float):
        return value if np.isfinite(value) else str(value)
    if isinstance(value, Mapping | pd.Series):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, Required):
        return _plain(options_of(value))
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=str)
    return [_plain(item) for item in value] if isinstance(value, list | tuple | range | np.ndarray) else name_of(value)
