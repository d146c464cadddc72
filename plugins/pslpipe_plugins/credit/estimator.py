"""`CreditScorecard`."""

from typing import Any

import attrs
import numpy as np

from pslpipe import Learner, ProbabilisticScoringList, SettingError
from pslpipe.card import threshold_below
from pslpipe.counts import CodedRows
from pslpipe.pipeline import Fit, record_of, with_weights_noted
from pslpipe.plugin import require_number
from pslpipe.table import Table
from pslpipe_plugins.commands.samples import evident_event
from pslpipe_plugins.credit.characteristics import characteristics
from pslpipe_plugins.credit.scaling import Scale, scaled_card

# Those that steer the search or the calibration of a bedside card.
UNUSED = (
    "score_set",
    "max_rules",
    "max_rules_per_column",
    "binarizer",
    "calibrator",
    "stage_loss",
    "cascade_loss",
    "search",
)
UNUSED += ("search_policy", "guide", "outcome", "pu", "costs", "budget", "stop_loss")  # type: ignore[assignment]


class CreditScorecard(ProbabilisticScoringList):
    """Whole points that add up to a score. Higher is safer, and a score means exactly its odds.

    It takes the settings of `ProbabilisticScoringList` for columns, weights, directions, missing values and the card's
    use. `prefix` names columns that must be on it. It has no search, and refuses the settings for one.

    Parameters
    ----------
    points, odds, double_every : a score of `points` means `odds` good cases to one bad, and `double_every` more doubles that.
    max_stages : the most characteristics.
    max_bands : the most bands in one, beside those of special values.
    least_share : of all rows, that each of those bands must hold.
    approval_rate : in place of `threshold`, set the cut-off that approves as many rows as it can without exceeding this share.
    """

    def __init__(
        self,
        points: float = 600,
        odds: float = 50,
        double_every: float = 20,
        *,
        max_stages: int = 15,
        max_bands: int = 7,
        least_share: float = 0.02,
        approval_rate: float | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(max_stages=max_stages, **settings)
        self.points = points
        self.odds = odds
        self.double_every = double_every
        self.max_bands = max_bands
        self.least_share = least_share
        self.approval_rate = approval_rate

    def _fitted(self, X: Any, y: Any, sample_weight: Any) -> Fit:
        self._check()
        Table(X)  # a partitioned frame is refused before its outcome is computed
        scale, settings = Scale(self.points, self.odds, self.double_every), self.settings()
        # Sorted order would make "good" the event of good and bad.
        is_said = settings.positive is not None or y is None
        planner = attrs.evolve(settings.planner(), positive=settings.positive if is_said else evident_event(y))
        cohort = planner.read(X, y, sample_weight)
        if cohort.outcome.event is None:
            raise SettingError("A scorecard needs two classes. Name the bad one with --positive (positive=).")
        rows = CodedRows.of(cohort, planner.plan(cohort), planner.n_jobs)
        found, labels = characteristics(cohort, rows, settings, self.max_bands, self.least_share, scale.per_log_odds)
        card = scaled_card(found, cohort, labels, scale)

        record = record_of(settings, guided=True)
        own = {"max_bands": self.max_bands, "least_share": self.least_share, **attrs.asdict(scale)}
        used = {name: value for name, value in record["settings"].items() if name not in UNUSED or name == "guide"}
        card = attrs.evolve(card, pipeline=record | {"settings": used | card.pipeline["settings"] | own})
        card = with_weights_noted(card, sample_weight).with_choices(
            settings.threshold, settings.min_sensitivity, settings.risk_groups
        )
        if self.approval_rate is not None:
            (table,) = card.stages[-1]
            approved = np.add(table.events, table.non_events).cumsum()
            first_declined = np.searchsorted(approved / approved[-1], self.approval_rate + 1e-12)
            card = card.with_threshold(threshold_below(table, table.risks[first_declined]))
        return Fit(card, rows.bins, {})

    def _check(self) -> None:
        defaults = Learner().get_params(deep=False)
        for name in (
            name
            for name in UNUSED
            if getattr(self, name) is not defaults[name] and str(getattr(self, name)) != str(defaults[name])
        ):
            raise SettingError(f"A scorecard has no search, so it takes no {name}.")
        if any(
            item.cut is not None or item.categories is not None or item.points is not None
            for item in self.settings().prefix
        ):
            raise SettingError("A scorecard's prefix only names columns. Set cuts and points afterwards, with edit.")
        require_number("max_stages", self.max_stages, 1, whole=True)
        require_number("max_bands", self.max_bands, 2, 50, whole=True)
        require_number("least_share", self.least_share, 0.0, 0.5)
        if self.approval_rate is not None:
            require_number("The approval rate", self.approval_rate, 0.001, 0.999)
            if self.threshold is not None or self.min_sensitivity is not None:
                raise SettingError("An approval rate chooses the threshold, so give only one of the two.")
