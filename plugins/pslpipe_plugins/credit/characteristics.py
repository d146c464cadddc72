"""A scorecard's characteristics: each column's bands from the guide's smooth effect, and then their points together."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from scipy.optimize import isotonic_regression

from pslpipe import FloatArray, IntArray, Question, SoftLabels
from pslpipe.counts import CodedRows
from pslpipe.pipeline import Settings, blend, source_of
from pslpipe.table import Cohort, Column
from pslpipe_plugins.banding.divisions import Terms, division_by
from pslpipe_plugins.banding.effects import fit_effects
from pslpipe_plugins.banding.questions import Division, divided
from pslpipe_plugins.guides.additive import Additive, explained
from pslpipe_plugins.guides.backfitting import Response

# In nats of the guide's effect: what a band must gain, on a round number and elsewhere, and what a column must.
CUT_COST, FINE_COST, LEAST_GAIN = 0.2, 1.0, 0.3
LEAST_PART = 0.002  # of what all columns gain, so that a large table does not let noise in
# What it may cost to make an effect monotone, before the data are held to say otherwise.
MONOTONE_WITHIN = 5.0
LEAST_GAPS = 20.0  # rows, for "not known" to have points of its own


@attrs.define
class Characteristic:
    """`direction` is 1 if the risk may only rise with the value, and -1 if it may only fall.

    `log_odds` has a number for each band, each special value and "not known", with a mean of 0 over the rows.
    `agreement` rises with their correlation with the outcome, and has its sign.
    """

    source: Column
    division: Division
    direction: int
    log_odds: FloatArray = attrs.field(init=False)
    agreement: float = attrs.field(init=False)

    @property
    def n_ordinary(self) -> int:
        return len(self.division) + (self.source.kind == "number")

    @property
    def n_answers(self) -> int:
        return self.n_ordinary + len(self.source.special_values) + 1

    def question(self, points: IntArray, step: float = 1.0) -> Question:
        return divided(self.source, self.division, points[None], step)

    def answers(self, cohort: Cohort) -> IntArray:
        numbered = self.question(np.arange(self.n_answers))
        return np.asarray(numbered.points_by_answer[0].take(numbered.answers_in(cohort.values)))

    def merge_one(self, per_log_odds: float) -> int | None:
        """Join two neighbouring bands that go against the direction, or that round to the same points. Returns the upper."""
        rises = np.diff(np.rint(self.log_odds[: self.n_ordinary] * per_log_odds))
        is_ordered = self.source.kind == "number" or self.source.ordered
        faults = np.flatnonzero((rises == 0) | (rises * self.direction * is_ordered < 0))
        if not len(faults):
            return None
        parts, lower = list[Any](self.division), int(faults[0])
        if self.source.kind != "number":
            parts[lower + 1] = tuple(name for name in self.source.categories if name in parts[lower] + parts[lower + 1])
        self.division = parts[:lower] + parts[lower + 1 :]
        return lower + 1


def characteristics(
    cohort: Cohort, rows: CodedRows, settings: Settings, max_bands: int, least_share: float, per_log_odds: float
) -> tuple[list[Characteristic], SoftLabels]:
    """The characteristics, strongest first, and the labels that their log odds were fitted to."""
    bins, constraints = rows.bins, settings.constraints(rows.bins)
    weights = rows.row_weights()
    required, is_bad = [int(slot.columns[0]) for slot in constraints.prefix], rows.labels.astype(float)
    guide = Additive(monotone_within=MONOTONE_WITHIN)
    (model,), design, _, directions = guide.fit(rows, [Response(rows.codes, is_bad, weights)], required)
    directions = np.where(constraints.directions.by_column, constraints.directions.by_column, directions)

    gains = np.zeros(len(bins.columns))
    owners = [bins.position_of[bins.columns[c].cells_name] for c in design.columns]
    np.add.at(gains, owners, explained(model, design))
    least_gain = max(LEAST_GAIN, LEAST_PART * gains.sum())
    ranked = [int(c) for c in np.argsort(-gains.round(6), kind="stable") if gains[c] > least_gain and c not in required]
    found = []
    for c in [*required, *ranked][: settings.max_stages] or [0]:
        effects, curvatures = np.zeros((2, bins.sizes[c] - 1))
        if c in design.columns:
            first = design.starts[np.searchsorted(design.columns, c)]
            effects, curvatures = (values[first : first + len(effects)] for values in (model.effects, model.curvatures))
        if directions[c]:
            effects = isotonic_regression(effects, weights=curvatures + 1e-9, increasing=directions[c] > 0).x
        shares = np.bincount(rows.codes[c], cohort.row_weights(), bins.sizes[c])[:-1] / cohort.row_weights().sum()
        division = division_by(bins, c, effects, curvatures, shares, Terms(CUT_COST, FINE_COST, least_share, max_bands))
        found.append(Characteristic(source_of(bins, c), division, int(directions[c])))

    risks = np.column_stack([1 / (1 + model.odds), model.odds / (1 + model.odds)])
    labels = SoftLabels(blend(np.eye(2)[rows.labels], risks, weights, settings.policy())[0])
    wanted = {bins.columns[c].name for c in (*required, *np.flatnonzero(constraints.directions.by_column))}
    while True:
        _fit(found, cohort, labels.shares[:, 1].copy(), weights, settings.missing_choices(bins), per_log_odds)
        # Points that go against their bands' own bad rates only offset another column's, and give false reasons.
        reversals = [one for one in found if one.agreement < 0 and one.source.name not in wanted]
        if not reversals or len(found) == 1:
            break
        worst = min(reversals, key=lambda one: one.agreement)
        found = [one for one in found if one is not worst]
    kept = [
        one
        for one in found
        if np.ptp(np.rint(one.log_odds * per_log_odds)) or bins.position_of[one.source.name] in required
    ]
    return kept or found[:1], labels


def _fit(
    found: Sequence[Characteristic],
    cohort: Cohort,
    shares: FloatArray,
    weights: FloatArray,
    missing: Mapping[str, str],
    per_log_odds: float,
) -> None:
    """Fit the log odds, and again for as long as bands have to be joined."""
    answers, is_settled = np.array([one.answers(cohort) for one in found], np.uint8), False
    residuals = weights * (cohort.labels - np.average(cohort.labels, weights=weights))
    while not is_settled:
        effects, is_settled = fit_effects(answers, [one.n_answers for one in found], shares, weights).by_question, True
        for one, given, log_odds in zip(found, answers, effects, strict=True):
            counts = np.bincount(given, weights, one.n_answers)
            one.log_odds = (log_odds - np.average(log_odds, weights=counts)) * (counts > 0)
            excess = np.bincount(given, residuals, one.n_answers)
            one.agreement = float(excess @ one.log_odds / np.sqrt(counts @ one.log_odds**2 + 1e-12))
            choice, bands = missing[one.source.name], one.log_odds[:-1]
            if choice in ("worst", "zero"):
                one.log_odds[-1] = bands.max()
            elif choice == "neutral" or counts[-1] < LEAST_GAPS:
                one.log_odds[-1] = np.average(bands, weights=counts[:-1] + 1e-12)
            if (upper := one.merge_one(per_log_odds)) is not None:
                given -= given >= upper
                is_settled = False
