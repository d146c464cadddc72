"""Everything that decides a fit, checked and frozen. `ProbabilisticScoringList` describes each setting."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import numpy as np
import pandas as pd

from pslpipe import limits
from pslpipe.binning.bins import Bins
from pslpipe.binning.planning import Planner
from pslpipe.card.groups import RiskGroups, as_risk_groups
from pslpipe.card.stopping import threshold_of
from pslpipe.counts.backends import Counts
from pslpipe.errors import SettingError, no_such
from pslpipe.pipeline.guides import Guide, needs_guide
from pslpipe.plugin.options import require_number, with_options
from pslpipe.plugin.registry import registry
from pslpipe.search.constraints import Constraints
from pslpipe.search.costs import Costs
from pslpipe.search.directions import Directions
from pslpipe.search.losses import loss_component
from pslpipe.search.policy import SearchPolicy
from pslpipe.search.prefix import Required, as_required, required_slot
from pslpipe.table.captions import as_mapping
from pslpipe.table.cohort import AUTO
from pslpipe.table.columns import Special
from pslpipe.table.frames import find_name
from pslpipe.table.outcome import Label, read_outcome
from pslpipe.table.spelling import MISSING_SPELLINGS, as_text, with_decimal_point

MISSING_POINTS = ("auto", "zero", "neutral", "worst")
DEFAULT_SCORES = range(-6, 7)
# Even a card of one or two questions has so many rules for further bands.
SPARE_RULES = 4
# The settings that hold a component, and its family. A search policy is in none.
FAMILIES = {
    "binarizer": "binarizers",
    "calibrator": "calibrators",
    "stage_loss": "losses",
    "search": "searches",
    "search_policy": None,
    "guide": "guides",
    "outcome": "outcomes",
    "pu": "pu_samplers",
}


def as_list(setting: Any) -> list[Any]:
    """A setting that holds several items, where one alone needs no brackets."""
    if setting is None:
        return []
    return list(setting) if isinstance(setting, Iterable) and not isinstance(setting, str | Mapping) else [setting]


def as_seed(random_state: Any) -> int:
    """A seed from a number or a `RandomState`, or a fresh one for None."""
    if isinstance(random_state, int | np.integer):
        require_number("random_state", random_state, 0, whole=True)
        return int(random_state)
    if random_state is not None and not isinstance(random_state, np.random.RandomState):
        raise SettingError(f"random_state must be a whole number, a RandomState or None, not {random_state!r}.")
    return int((random_state or np.random.RandomState()).randint(2**31 - 1))


def component_of(family: str | None, choice: Any) -> Any:
    """The ready component that a setting names or holds."""
    if family is None:
        return SearchPolicy() if choice is None else choice
    if choice is None:
        return None
    if family == "guides" and hasattr(choice, "predict_proba"):
        return with_options(registry().family(family).create("classifier"), {"estimator": choice})
    if family == "guides" and choice == AUTO:
        choice = "additive"
    return loss_component(choice) if family == "losses" else registry().family(family).create(choice)


def _by_column(setting: Any, field: Any) -> dict[Any, Any]:
    if setting is not None and not isinstance(setting, Mapping | pd.Series):
        raise SettingError(f"{field.name} must be a mapping from column to value, not {setting!r}.")
    return {} if setting is None else dict(setting)


def _prefix(setting: Any) -> list[Required]:
    return [rule for item in as_list(setting) for rule in as_required(item).one_by_one()]


def _markers(setting: Any) -> Any:
    if isinstance(setting, Mapping) or (isinstance(setting, pd.Series) and setting.index.dtype.kind == "O"):
        return {name: as_list(markers) for name, markers in setting.items()}
    return as_list(setting)


def _special_values(setting: Any) -> dict[Any, list[Special]]:
    """Each column's special values, from a list of them or a mapping to their labels."""
    if not isinstance(setting, Mapping | None):
        raise SettingError(f"special_values must be a mapping from column to values, not {setting!r}.")
    found = {}
    for name, values in (setting or {}).items():
        pairs = values.items() if isinstance(values, Mapping) else [(value, None) for value in as_list(values)]
        found[name] = [
            v if isinstance(v, Special) else Special(as_text(with_decimal_point(v)), as_text(label or v))
            for v, label in pairs
        ]
        codes = [special.code for special in found[name]]
        if len(set(codes)) < len(codes) or MISSING_SPELLINGS.intersection(codes):
            raise SettingError(f"The special values of {name!r} must differ, and none may spell a gap, as NA does.")
    return found


@attrs.frozen(kw_only=True, eq=False)
class Settings:
    score_set: list[int] | None = attrs.field(converter=attrs.converters.optional(as_list))
    max_stages: int
    max_rules: int | None
    max_bins: int | str | None
    max_rules_per_column: int | None
    binarizer: Any
    calibrator: Any
    stage_loss: Any
    cascade_loss: Any
    search: Any
    search_policy: SearchPolicy | None
    guide: Any
    outcome: Any
    pu: Any
    prior: float | None
    positive: Label | None
    threshold: float | None = attrs.field(converter=threshold_of)
    min_sensitivity: float | None
    risk_groups: RiskGroups | None = attrs.field(converter=as_risk_groups)
    labels: dict[str, Any] = attrs.field(converter=as_mapping)
    costs: Any
    cost_weight: float
    budget: float | None
    prefix: list[Required] = attrs.field(converter=_prefix)
    prefix_ordered: bool
    directions: dict[Any, Any] = attrs.field(converter=attrs.Converter(_by_column, takes_field=True))  # type: ignore[misc]
    stop_loss: float | None
    categorical: list[Any] = attrs.field(converter=as_list)
    numeric: list[Any] = attrs.field(converter=as_list)
    ordered: dict[Any, Any] = attrs.field(converter=attrs.Converter(_by_column, takes_field=True))  # type: ignore[misc]
    include: list[Any] = attrs.field(converter=as_list)
    ignore: list[Any] = attrs.field(converter=as_list)
    possibly_missing: dict[Any, Any] = attrs.field(converter=attrs.Converter(_by_column, takes_field=True))  # type: ignore[misc]
    missing_values: Any = attrs.field(converter=_markers)
    special_values: dict[Any, list[Special]] = attrs.field(converter=_special_values)
    event_rate: float | None
    missing_points: str | Mapping[Any, str]
    survey_weights: bool | None
    group: str | int | None
    n_jobs: int | None
    random_state: int = attrs.field(converter=as_seed)

    def __attrs_post_init__(self) -> None:
        require_number("max_stages", self.max_stages, 0, whole=True)
        if self.max_bins not in (AUTO, None):
            require_number('max_bins, if not "auto" or None,', self.max_bins, 2, limits.BINS, whole=True)
        if self.max_rules is not None:
            require_number("max_rules", self.max_rules, 0, whole=True)
        if self.max_rules_per_column is not None:
            require_number("max_rules_per_column", self.max_rules_per_column, 1, whole=True)
        if self.stop_loss is not None:
            require_number("stop_loss", self.stop_loss, -np.inf)
        for score in self.score_set or ():
            require_number("Each score in score_set", score, -limits.POINTS, limits.POINTS, whole=True)
        if not self.scores:
            raise SettingError("score_set needs a score other than 0.")
        widest = max(map(abs, self.scores)) * self.most_rules
        limits.require_within(widest, limits.TOTAL_RANGE, "The largest score times max_rules", "Lower one of them.")
        for name, rate in self.possibly_missing.items():
            require_number(f"The rate at which {name!r} is possibly missing", rate, 0, 0.99)
        points = self.missing_points
        for choice in points.values() if isinstance(points, Mapping) else [points]:
            if choice not in MISSING_POINTS:
                raise SettingError(no_such("choice of missing_points called", choice, MISSING_POINTS))
        if self.event_rate is not None:
            require_number("The event rate", self.event_rate, 1e-9, 1 - 1e-9)
            if self.pu is not None or self.outcome is not None:
                raise SettingError("An event rate is for a plain outcome of two classes.")
        if self.min_sensitivity is not None:
            require_number("min_sensitivity", self.min_sensitivity, 1e-9, 1.0)
        if (
            self.pu is not None
            and self.outcome not in (None, "unlabelled")
            and registry().origin(self.outcome)[0] != "unlabelled"
        ):
            raise SettingError("Unlabelled rows (pu=) do not go with another kind of outcome.")
        if self.prior is not None and self.pu is None:
            raise SettingError("A prior is for positive-unlabelled data: choose a sampler too, with --pu (pu=).")
        if not isinstance(self.search_policy, SearchPolicy | None):
            raise SettingError(f"search_policy must be a SearchPolicy, not {self.search_policy!r}.")
        for name in FAMILIES:
            self.component(name)  # a misspelt name should not wait for a large table to be binned

    @property
    def scores(self) -> frozenset[int]:
        return frozenset(map(int, DEFAULT_SCORES if self.score_set is None else self.score_set)) - {0}

    @property
    def most_rules(self) -> int:
        if self.max_rules is not None:
            return self.max_rules
        if self.max_rules_per_column == 1 or not self.max_stages:
            return max(self.max_stages, len(self.prefix))
        return max(2 * self.max_stages, self.max_stages + SPARE_RULES, len(self.prefix))

    def component(self, name: str) -> Any:
        return component_of(FAMILIES[name], getattr(self, name))

    def policy(self) -> SearchPolicy:
        policy: SearchPolicy = self.component("search_policy")
        if policy.paper is None:
            return attrs.evolve(policy, paper=self.max_bins is None and self.max_rules_per_column == 1)
        return policy

    def guide_for(self, rows: Counts) -> Guide | None:
        """The guide for these rows.

        "auto" gives none for the paper's search, a large table, or rows that cannot be gathered.
        """
        guide: Guide | None = self.component("guide")
        can_gather = hasattr(rows, "gathered")
        if self.guide == AUTO:
            return guide if can_gather and not self.policy().paper and needs_guide(rows) else None
        if guide is not None and not can_gather:
            raise SettingError("A guide needs all the rows in one place.")
        return guide

    def missing_choices(self, bins: Bins) -> Mapping[str, str]:
        """`missing_points` for any column."""
        if isinstance(default := self.missing_points, str):
            return defaultdict(lambda: default)
        chosen = {bins.inputs[find_name(bins.inputs, name)]: choice for name, choice in default.items()}
        return defaultdict(lambda: AUTO, chosen)

    def outcome_kind(self) -> Any:
        """The kind of outcome, or None for plain classes."""
        if self.pu is not None and self.outcome is None:
            return registry().family("outcomes").create("unlabelled")
        return self.component("outcome")

    def planner(self) -> Planner:
        kind = self.outcome_kind()
        return Planner(
            positive=self.positive,
            read_outcome=read_outcome if kind is None else kind.read,
            kinds={**dict.fromkeys(self.numeric, "number"), **dict.fromkeys(self.categorical, "category")},
            orders={name: as_list(order) for name, order in self.ordered.items()},
            missing_values=self.missing_values,
            include=[*self.include, *(item.column for item in self.prefix), *self.directions],
            ignore=self.ignore,
            possibly_missing=self.possibly_missing,
            captions=self.labels,
            special_values=self.special_values,
            event_rate=self.event_rate,
            balanced=kind is None,
            sampled=self.max_bins is not None,
            survey_weights=self.survey_weights,
            group=self.group,
            random_state=self.random_state,
            max_bins=self.max_bins,
            fixed_cuts=[(item.column, item.limit) for item in self.prefix if item.cut is not None],
            keep_duplicates=self.costs is not None,
            n_jobs=self.n_jobs,
        )

    def constraints(self, bins: Bins) -> Constraints:
        if bins.outcome.event is None:
            is_uneven = self.scores != {-score for score in self.scores}
            if is_uneven or self.directions or any(item.points is not None for item in self.prefix):
                raise SettingError(
                    "A multiclass card needs a symmetric score_set, and takes no directions or fixed points."
                )
        directions = Directions.of(bins, self.directions)
        return Constraints(
            scores=self.scores,
            max_stages=self.max_stages,
            max_rules=self.most_rules,
            max_rules_per_column=self.max_rules_per_column,
            prefix=[
                required_slot(place, item, bins, self.scores, directions) for place, item in enumerate(self.prefix)
            ],
            prefix_ordered=self.prefix_ordered,
            directions=directions,
            stop_loss=self.stop_loss,
            costs=Costs.of(bins, self.costs, self.cost_weight, self.budget),
            columns=np.arange(len(bins.columns)),
        )
