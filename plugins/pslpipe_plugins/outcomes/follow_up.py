"""A time to an event as a kind of outcome. A row that is lost before the horizon counts as an event by its risk from then on."""

from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from pslpipe import Card, DataError, FloatArray, IntArray, SettingError
from pslpipe.card import format_number
from pslpipe.counts import CodedRows
from pslpipe.pipeline import Settings, Target, as_list
from pslpipe.plugin import require_number
from pslpipe.table import Cohort, Label, Outcome, read_codebook
from pslpipe_plugins.outcomes.censoring import known_weights_by_risk
from pslpipe_plugins.outcomes.concordance import concordance_parts
from pslpipe_plugins.outcomes.guiding import blended, guides, soft_labels_of
from pslpipe_plugins.outcomes.hazard_model import HazardModel
from pslpipe_plugins.outcomes.hazards import Grid, incidence
from pslpipe_plugins.outcomes.nested import Event, NestedTarget
from pslpipe_plugins.outcomes.regressions import cox_effects
from pslpipe_plugins.outcomes.times import CENSORED, COMPETING, EVENT, Times, read_times

# With so many events by the horizon, later ones would only add the risk that the hazards are not proportional.
ENOUGH_EVENTS = 2000
FEW_FOLLOWED = 10


def _horizons(setting: Any) -> list[float]:
    for horizon in as_list(setting):
        require_number("A horizon", horizon, 1e-300, 1e300)
    return list(dict.fromkeys(map(float, as_list(setting))))


@attrs.frozen
class FollowUp:
    """The points are found for the first `horizon`. `time` names that column of `y`, and the others give
    the labels of its event column. Unless `competing` lists them, any further label is a competing event.
    `unit` is that of the times, for the card's title; by default the labels give it.
    """

    horizon: list[float] = attrs.field(default=None, converter=_horizons)
    time: str | None = None
    event: Label | None = None
    censored: list[Any] = attrs.field(default=None, converter=as_list)
    competing: list[Any] | None = None
    unit: str = ""
    name = "follow-up"
    figure_names = ("concordance",)

    @property
    def columns(self) -> list[str]:
        """The columns of a file that belong to the outcome, beside the target."""
        return [self.time or "time"]

    def read(self, y: Any, positive: Label | None) -> tuple[Outcome, IntArray]:
        if not self.horizon:
            raise SettingError("Say by which time the risk is wanted, with --horizon (horizon=).")
        read = self._times(y, positive)
        longest = read.times.max()
        for horizon in self.horizon:
            if horizon > longest:
                raise DataError(
                    f"The horizon {horizon:g} lies beyond the longest follow-up, {longest:g}. "
                    f"Give it in the unit of {read.time!r}."
                )
            if not self._by(read, horizon).any():
                raise DataError(f"No event has happened by the horizon {horizon:g}. Choose a later one.")
        if (labels := self._by(read, self.horizon[0])).all():
            raise DataError(f"Every row has had the event by the horizon {self.horizon[0]:g}. Choose an earlier one.")
        return Outcome(read.event, (0, 1), 1), labels

    def target(self, cohort: Cohort, rows: CodedRows, settings: Settings) -> Target:
        positive = cohort.outcome.caption.code_of(settings.positive) or settings.positive
        read, horizons = self._times(cohort.y, positive), sorted(self.horizon, reverse=True)
        weights = cohort.row_weights()
        is_large = self._by(read, horizons[0]).sum() >= ENOUGH_EVENTS
        grid = Grid.of(read.times, read.ends, horizons, until=horizons[0] if is_large else np.inf)
        model = HazardModel.fit(rows, grid, horizons[0])

        events, main, guidance = [], horizons.index(self.horizon[0]), None
        for horizon in horizons:
            shown, smoothed = model.shares_by(horizon, rows.codes), None
            if guides(settings, rows):
                risks = model.risks_by(horizon, rows.codes)
                smoothed = blended(shown, risks, weights, settings)
                guidance = soft_labels_of(risks, *model.guidance()) if horizon == self.horizon[0] else guidance
            by = format_number(horizon)
            events.append(
                Event(f"risk by {by}", f"probability_by_{by}", shown, smoothed, grid.known_by(horizon, weights))
            )
        entry = read_codebook([read.time], cohort.table.codebook, settings.labels).get(read.time)
        unit = self.unit or (entry.caption.unit if entry else "")
        resolved = attrs.evolve(
            self, time=read.time, event=read.positive, censored=read.censored, competing=read.competing, unit=unit
        )
        words = resolved._words(read, cohort)
        return NestedTarget(
            soft_labels_of(events[main].shown),
            guidance=guidance,
            cohort=cohort,
            events=events,
            main=main,
            kind=resolved,
            words=words,
        )

    def _times(self, y: Any, positive: Label | None = None) -> Times:
        return read_times(y, self.time, positive if self.event is None else self.event, self.censored, self.competing)

    def _by(self, read: Times, horizon: float) -> IntArray:
        return np.asarray((read.ends == EVENT) & (read.times <= horizon), np.uint8)

    def _words(self, read: Times, cohort: Cohort) -> dict[str, Any]:
        horizon, weights = self.horizon[0], cohort.row_weights()
        is_early = read.times < horizon
        counts = {"events by then": cohort.labels, "lost earlier": is_early & (read.ends == CENSORED)}
        notes = []
        if (read.ends == COMPETING).any():
            counts["competing events"] = (read.times <= horizon) & (read.ends == COMPETING)
            notes.append("The risks are cumulative incidences: a competing event rules the event out.")
        if (followed := np.count_nonzero(read.times >= max(self.horizon))) < FEW_FOLLOWED:
            notes.append(
                f"Only {followed} row(s) were followed up to {max(self.horizon):g}, so the risks by then are uncertain."
            )
        return {
            "event": self.event,
            "ending": f" within {self._horizon_text()}" if self.unit else f" by {read.time} = {format_number(horizon)}",
            "counts": {name: float(weights @ rows) for name, rows in counts.items()},
            "notes": notes,
        }

    def _horizon_text(self) -> str:
        return f"{format_number(self.horizon[0])} {self.unit}".strip()

    # What validation asks of a kind of outcome.

    def observed(self, y: Any, risks: FloatArray, weights: FloatArray) -> tuple[IntArray, FloatArray]:
        read, horizon = self._times(y), self.horizon[0]
        return self._by(read, horizon), known_weights_by_risk(read.times, read.ends, weights, horizon, risks[:, 0])

    def figures(self, y: Any, risks: FloatArray, weights: FloatArray) -> dict[str, FloatArray]:
        """Whoever has a competing event will never have the event, and so outlasts all who do."""
        read = self._times(y)
        times = np.where(read.ends == COMPETING, np.inf, read.times)
        return {"concordance": concordance_parts(times, read.ends == EVENT, risks[:, 0], weights)}

    def baselines(
        self, known: FloatArray, y: Any, weights: FloatArray, new: FloatArray
    ) -> Iterator[tuple[str, FloatArray]]:
        read = self._times(y)
        grid = Grid.of(read.times, read.ends, self.horizon)
        effects = np.array([cox_effects(known, grid, end, weights) for end in (EVENT, COMPETING)])
        baselines = grid.baselines(weights, np.exp(effects @ known.T))
        relative, period = np.exp(effects @ new.T)[:, None], np.zeros(baselines.shape[1], np.int64)
        yield (
            "Cox model",
            incidence(baselines, period, relative, np.zeros(len(new)), grid.steps_to(self.horizon[0]))[:, None],
        )

    def further(self, card: Card, y: Any, risks: FloatArray, weights: FloatArray, rows: str) -> Any:
        from pslpipe_plugins.outcomes.incidence import by_group  # only here: a fit draws nothing

        return by_group(card, self._times(y), max(self.horizon), risks, weights, rows)

    def caveat(self) -> str:
        return (
            f"All figures but the concordance are for the event by {self._horizon_text()}. Rows that were lost before "
            "then are made up for by weighting the others, within strata of the card's risk if the loss depends on it. "
            "Counts of rows and events in these tables are weighted too."
        )

    def methods(self) -> str:
        competing = " Competing events ruled it out, so the risks are cumulative incidences." if self.competing else ""
        return (
            f"The outcome was the event by a time of {self._horizon_text()}.{competing} A row that was censored earlier "
            "counted as a fraction of an event: its risk from then to the horizon, under an additive Cox model."
        )
