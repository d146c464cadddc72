"""Positive-unlabelled data: where only a random share of the events, the label frequency, is labelled as such."""

from collections.abc import Callable
from typing import Any, Protocol

import attrs
import numpy as np
import pandas as pd
from scipy.special import expit, logit

from pslpipe import BoolArray, CountTables, DataError, FloatArray, PluginError, SettingError
from pslpipe.counts import fit_intercept, fit_logistic
from pslpipe.plugin import name_of, options_of, require_number, with_options
from pslpipe.table import Table

LEAST_LABELLED, LEAST_UNLABELLED = 4, 10
EM_STEPS = 80
RIDGE = 0.5


@attrs.frozen(eq=False)
class PULabels:
    """A sampler's answer. `event_share` is each row's weight as an event, and the rest of its weight is a non-event's.

    `risk` gives the probability of the true class for new rows. `ranking`, from a card's risk for each training row or
    from None, gives each one's probability of being a positive if it has no label. Without it, the shares serve.
    """

    event_share: FloatArray
    risk: Callable[[Any], FloatArray]
    ranking: Callable[[FloatArray | None], FloatArray] | None = None

    @property
    def prior(self) -> float:
        return float(self.event_share.mean())


class PUSampler(Protocol):
    """Says how far each row is an event, given the rows' features and which of them are labelled positives.

    A labelled row's share is 1. An unlabelled row's is hard or soft, and comes from a model that did not see the row.
    The mean share is the prior, and must match `prior` if that is given. Options called `estimator`, `random_state` or
    `n_jobs` that are None are filled in by the caller. Data that do not determine a prior raise a `PriorError`.
    """

    def __call__(self, X: Any, labelled: BoolArray, prior: float | None, /) -> PULabels: ...


def sample_labels(sampler: Any, X: Any, labelled: BoolArray, prior: float | None, **defaults: Any) -> PULabels:
    """Call a sampler, and hold it to its contract. `defaults` fill those of its options that are None."""
    if labelled.sum() < LEAST_LABELLED or (~labelled).sum() < LEAST_UNLABELLED:
        raise DataError(
            f"Learning from unlabelled rows needs at least {LEAST_LABELLED} labelled positives and {LEAST_UNLABELLED} "
            f"unlabelled rows. There are {labelled.sum()} and {(~labelled).sum()}."
        )
    if prior is not None:
        require_number("prior", prior, 0.0, 0.999)
        if prior < labelled.mean():
            raise SettingError(
                f"The prior of {prior:g} is below the share of rows that are labelled, {labelled.mean():.3g}."
            )
    unset = [name for name, value in options_of(sampler).items() if value is None]
    labels: PULabels = with_options(sampler, {name: defaults[name] for name in unset if name in defaults})(
        X, labelled, prior
    )
    share = labels.event_share
    if share.shape != labelled.shape or not np.all((share >= labelled) & (share <= 1)):
        raise PluginError(f"{name_of(sampler)} must give each row an event share within 0..1, and 1 if it is labelled.")
    return labels


def unlabelled_ranking(
    labels: PULabels, labelled: BoolArray, table: Table, card_risk: FloatArray | None = None
) -> pd.Series[float]:
    """Each unlabelled row's probability of being a positive, under its label, highest first."""
    probabilities = labels.ranking(card_risk) if labels.ranking else labels.event_share
    shares = pd.Series(probabilities, table.index, name="probability")
    return shares[~labelled].sort_values(ascending=False, kind="stable")


def expected_counts(labelled: CountTables, prior: float) -> CountTables:
    """The true counts to expect behind tables whose "events" are the labelled rows.

    This is EM for a true risk that is logistic in the total, with the share of events held at the prior. The risks
    thus rest on the labels alone, however sure of itself a sampler was.
    """
    unlabelled, weight = labelled.non_events, labelled.weight[:, None]
    hidden = np.maximum(prior * weight - labelled.events.sum(axis=1, keepdims=True), 1e-9)
    tables, offset = labelled, np.zeros_like(weight)
    for _ in range(EM_STEPS):
        log_odds = logit(fit_logistic(tables, ridge=RIDGE).risk)
        offset += fit_intercept(log_odds + offset, unlabelled, hidden[:, 0])
        share = expit(log_odds + offset)
        tables = CountTables(labelled.totals, labelled.events + unlabelled * share, unlabelled * (1 - share))
    return tables
