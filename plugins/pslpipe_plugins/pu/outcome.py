"""Positive-unlabelled labels as a kind of outcome."""

from typing import Any, ClassVar

import attrs
import numpy as np

from pslpipe import Card, CountTables, FloatArray, IntArray, SettingError, SoftLabels
from pslpipe.card import Prior, answers_of
from pslpipe.counts import CodedRows, fit_logistic
from pslpipe.pipeline import Settings, Target
from pslpipe.table import Cohort, Label, Outcome, read_outcome
from pslpipe_plugins.features import matrix_encoder
from pslpipe_plugins.pu.unlabelled import PULabels, expected_counts, sample_labels, unlabelled_ranking


@attrs.frozen
class Unlabelled:
    """All but the event's label, blanks too, marks a row that may be an event all the same."""

    def read(self, y: Any, positive: Label | None) -> tuple[Outcome, IntArray]:
        outcome, labels = read_outcome(y, positive, blanks_allowed=True)
        if outcome.event is None:
            raise SettingError(
                "Only binary classification is supported with unlabelled rows. Name the event with --positive "
                "(positive=)."
            )
        return outcome, labels

    def target(self, cohort: Cohort, rows: CodedRows, settings: Settings) -> Target:
        if cohort.weights is not None and (cohort.evidence.group is None or np.ptp(cohort.weights)):
            raise SettingError("A PU sampler takes no sample weights.")
        if settings.pu is None:
            raise SettingError("Unlabelled rows need a sampler: choose one with --pu (pu=).")
        labels = sample_labels(
            settings.component("pu"),
            matrix_encoder(cohort).encode(cohort.values),
            cohort.labels == 1,
            settings.prior,
            random_state=settings.random_state,
            n_jobs=settings.n_jobs or -1,
        )
        shares = SoftLabels(np.column_stack([1 - labels.event_share, labels.event_share]))
        prior = Prior(float(settings.prior or labels.prior), estimated=settings.prior is None)
        return TrueClass(shares, prior, labels=labels, cohort=cohort)


@attrs.frozen(eq=False, kw_only=True)
class TrueClass(Target):
    """The sampler's soft labels steer only the search. The risks and the default stage rest on the labelled counts."""

    labels: PULabels
    cohort: Cohort
    follows_guide: ClassVar[bool] = False

    def true_counts(self, seen: CountTables, searched: CountTables) -> CountTables:
        assert self.prior
        return expected_counts(seen, self.prior.share)

    def nats(self, seen: CountTables, true: CountTables) -> FloatArray:
        """The negative log-likelihood of being labelled, whose chance levels off at the label frequency."""
        frequency = seen.events[0].sum() / true.events[0].sum()
        return seen.nats(frequency * fit_logistic(true).risk)

    def attributes(self, card: Card) -> dict[str, Any]:
        cohort = self.cohort
        risk = card.risks_of(answers_of(card.questions[: card.default_stage], cohort.values, len(cohort.labels)))[:, 0]
        return {"unlabelled_proba_": unlabelled_ranking(self.labels, cohort.labels == 1, cohort.table, risk)}
