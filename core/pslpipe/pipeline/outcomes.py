"""The seam for outcomes other than plain classes."""

from typing import Any, ClassVar, Protocol

import attrs

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.card.card import Card
from pslpipe.card.data import Prior
from pslpipe.counts.counting import CodedRows
from pslpipe.counts.logistic import fit_logistic
from pslpipe.counts.tables import CountTables
from pslpipe.pipeline.guides import SoftLabels
from pslpipe.pipeline.settings import Settings
from pslpipe.search.judging import Calibrator
from pslpipe.table.cohort import Cohort
from pslpipe.table.outcome import Label, Outcome


@attrs.frozen(eq=False)
class Target:
    """What a card is to predict. As it stands, this is the classes that were seen; a kind of outcome overrides it.

    The methods take the count tables of all stages: those of the classes `seen`, and those that were `searched`.
    """

    soft_labels: SoftLabels | None = None
    prior: Prior | None = None
    guidance: SoftLabels | None = None  # from a guide of the kind's own, which then stands in for the chosen one
    follows_guide: ClassVar[bool] = True  # whether `true_counts` are those that were searched

    def true_counts(self, seen: CountTables, searched: CountTables) -> CountTables:
        """The counts that the card's risks rest on."""
        return searched

    def nats(self, seen: CountTables, true: CountTables) -> FloatArray:
        """Each stage's negative log-likelihood, from which the default stage is chosen."""
        return true.nats(fit_logistic(true).risk)

    def finished(self, card: Card, calibrator: Calibrator) -> Card:
        """The card with whatever else this kind of outcome puts on it."""
        return card

    def attributes(self, card: Card) -> dict[str, Any]:
        """Further fitted attributes for the estimator, by name."""
        return {}


class OutcomeKind(Protocol):
    """An outcome that is not simply each row's class, such as labels that miss some events, or a time to an event.

    It shares the searches, the guides and the card by turning itself into soft labels. It needs all rows in memory.
    An optional `suggestion(y, classes)` may tell the user of a multiclass card that this kind would suit them.
    """

    def read(self, y: Any, positive: Label | None, /) -> tuple[Outcome, IntArray]:
        """The card's outcome, and the class that was seen in each row, which the card's counts will show."""

    def target(self, cohort: Cohort, rows: CodedRows, settings: Settings, /) -> Target:
        """`cohort.y` holds the outcome as it was given, for the cohort's rows."""
