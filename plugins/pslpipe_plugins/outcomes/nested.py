"""Events that lie within one another, as a grade or above does, or an event by each of several times."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from pslpipe import Calibrator, Card, FloatArray
from pslpipe.card import Curve, RiskTable, answers_of
from pslpipe.counts import Answered
from pslpipe.pipeline import Target, final_risks, risk_tables
from pslpipe.plugin import options_of
from pslpipe.table import Cohort, Label

# A total misfits if its rate is off by so many squared standard errors, and by so much.
CLEAR_MISFIT, LARGE_MISFIT = 16.0, 0.05


@attrs.frozen(eq=False)
class Event:
    """Each row's share in it: as far as the data show it, and as the guide and the data see it together.

    `known` are weights on the rows whose outcome is known, which make up for the others. None if all are.
    """

    name: str
    column: str
    shown: FloatArray
    guided: FloatArray | None
    known: FloatArray | None = None


@attrs.frozen(eq=False, kw_only=True)
class NestedTarget(Target):
    """Each of the `events` lies within the one before. The card's own event is the one at `main`.

    `kind` is the kind of outcome with nothing left to guess, and `words` are for the card's layout.
    """

    cohort: Cohort
    events: Sequence[Event]
    main: int
    kind: Any
    words: dict[str, Any]
    grades: tuple[Label, ...] = ()

    def finished(self, card: Card, calibrator: Calibrator) -> Card:
        answers = answers_of(card.questions, self.cohort.values, len(self.cohort.labels))
        n_rules = np.cumsum([0, *(len(question.rules) for question in card.questions)]) * card.is_searched
        shown = [self._tables(card, answers, event.shown) for event in self.events]
        risks = np.array(
            [
                final_risks(tables, calibrator, n_rules.tolist())
                if event.guided is None
                else final_risks(self._tables(card, answers, event.guided), calibrator, [0] * len(n_rules))
                for event, tables in zip(self.events, shown, strict=True)
            ]
        )
        risks[self.main :] = np.minimum.accumulate(risks[self.main :])
        risks[self.main :: -1] = np.maximum.accumulate(risks[self.main :: -1])
        curves = [
            Curve(
                event.name,
                event.column,
                self._with_certainty(card, answers, event, risk_tables(tables, risk, card.questions, 0)),
            )
            for event, tables, risk in zip(self.events, shown, risks, strict=True)
        ]
        settings = card.pipeline["settings"] | {"outcome": {"name": self.kind.name, **options_of(self.kind)}}
        return attrs.evolve(
            card,
            stages=tuple((table,) for table in curves[self.main].tables),
            curves=tuple(curves if self.grades else curves[::-1] if len(curves) > 1 else ()),
            grades=self.grades,
            pipeline=card.pipeline | {"settings": settings},
            extensions=card.extensions
            | {"layout": self.words | {"notes": [*self.words.get("notes", ()), *_misfits(curves)]}},
        )

    def _tables(self, card: Card, answers: Any, shares: FloatArray) -> Any:
        return Answered.of_rows(answers, shares[None], self.cohort.weights).stage_tables(card.questions)[0]

    def _with_certainty(self, card: Card, answers: Any, event: Event, tables: list[RiskTable]) -> tuple[RiskTable, ...]:
        """The tables with each total's effective size: Kish's, of the weights of the rows whose outcome is known."""
        if event.known is None:
            return tuple(tables)
        weights = 1.0 if self.cohort.weights is None else self.cohort.weights
        sums = Answered(answers, (weights * event.known)[None], (weights * event.known**2)[None]).stage_tables(
            card.questions
        )[0]
        sizes, found = sums.events**2 / np.maximum(sums.non_events, 1e-300), []
        for table, size in zip(tables, sizes, strict=True):
            rows = np.maximum(np.add(table.events, table.non_events), 1e-300)
            found.append(
                attrs.evolve(table, certainty=tuple((size[table.totals - sums.totals[0]] / rows).clip(0, 1).tolist()))
            )
        return tuple(found)


def _misfits(curves: Sequence[Curve]) -> Iterator[str]:
    """A note for each event whose risks miss the rates seen, as happens if the columns move the events in different ways."""
    for curve in curves:
        table = curve.tables[-1]
        rows, risks = np.add(table.events, table.non_events), np.array(table.risks)
        gaps = np.divide(table.events, np.maximum(rows, 1e-300)) - risks
        surprises = rows * np.array(table.certainty or 1.0) * gaps**2 / np.maximum(risks * (1 - risks), 0.01)
        if rows @ ((surprises > CLEAR_MISFIT) & (np.abs(gaps) > LARGE_MISFIT)) > rows.sum() / 10:
            yield f"The points do not suit the row “{curve.name}”: at some totals the rate seen is far from it."
