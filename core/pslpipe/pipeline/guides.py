"""Soft labels: what a search approximates in place of the rows' own classes."""

from collections.abc import Sequence
from typing import Protocol

import attrs
import numpy as np

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.counts.backends import Counts
from pslpipe.counts.counting import CodedRows
from pslpipe.errors import PluginError
from pslpipe.plugin.options import name_of
from pslpipe.search.constraints import Constraints
from pslpipe.search.directions import Directions
from pslpipe.search.policy import SearchPolicy

# On more rows than this, in all or in the rarest class, the labels are as good to search on as a guide's risks.
MOST_GUIDED_WEIGHT, MOST_GUIDED_CASES = 50_000, 5000


@attrs.frozen(eq=False)
class SoftLabels:
    """`shares[row, class]` divides each row's weight among the classes.

    `columns` are the positions in `bins.columns` of those that are worth asking for: None for all, and none at all if
    there is no signal. `directions` has a number for each column: 1 if the risk never falls as its value rises, -1 if
    it never rises, and 0 otherwise.
    """

    shares: FloatArray
    columns: IntArray | None = None
    directions: IntArray | None = None

    def __attrs_post_init__(self) -> None:
        sums = self.shares @ np.ones(self.shares.shape[-1])
        if self.shares.ndim != 2 or not (self.shares.min() >= 0 and np.abs(sums - 1).max() < 1e-6):
            raise PluginError("Soft labels must give each row a share of each class, and those must add up to 1.")


class Guide(Protocol):
    """Fits a model of its own to binned rows, and gives that model's risks for the search to approximate.

    Those should be free of the labels' noise: from a well-penalised model, or out of sample. `required` holds the
    positions of the columns that the user wants on the card. The same rows must give the same labels.
    """

    def __call__(self, rows: CodedRows, required: Sequence[int], /) -> SoftLabels: ...


def needs_guide(rows: Counts) -> bool:
    effective = rows.bins.evidence.effective_rows
    if sum(effective or [rows.bins.weight]) > MOST_GUIDED_WEIGHT:
        return False
    if effective:
        return min(effective) <= MOST_GUIDED_CASES
    whole = rows.patterns(())
    return bool(np.minimum(whole.events.sum(axis=1), whole.non_events.sum(axis=1)).min() <= MOST_GUIDED_CASES)


def guided(
    guide: Guide,
    rows: CodedRows,
    labels: SoftLabels | None,
    found: SoftLabels | None,
    required: Sequence[int],
    policy: SearchPolicy,
) -> tuple[SoftLabels, float]:
    """The guide's labels for these rows, blended with the real ones, and the share of the real ones in the blend.

    A smooth guide blurs a sharp edge, so the real labels win as the evidence grows. They are `labels`, if the kind of
    outcome has made some, and else the rows' classes. The guide is spared if its labels were already `found`.
    """
    n_rows, n_classes = len(rows.labels), len(rows.bins.outcome.classes)
    real = np.eye(n_classes)[rows.labels] if labels is None else labels.shares
    if found is None:
        shown = rows if labels is None else rows.with_soft_labels(real)
        found = guide(shown, required)
        if not isinstance(found, SoftLabels) or found.shares.shape != (len(shown.labels), n_classes):
            raise PluginError(f"{name_of(guide)} must return SoftLabels, with a share for each row and class.")
    shares = found.shares.reshape(-1, n_rows, n_classes).mean(axis=0) if labels else found.shares
    blended, share = blend(real, shares, rows.weights, policy)
    return attrs.evolve(found, shares=blended), share


def blend(
    real: FloatArray, shares: FloatArray, weights: FloatArray | None, policy: SearchPolicy
) -> tuple[FloatArray, float]:
    """A guide's `shares[row, class]` mixed with the `real` labels, and the weight of those in the mixture.

    That weight is g / (g + blend_nats), where g is the guide's gain in log-likelihood over the base rate.
    """
    weighted = real if weights is None else real * weights[:, None]
    by_class = np.maximum(np.ones(len(real)) @ weighted, 1e-300)
    gain = np.vdot(weighted, np.log(np.maximum(shares, 1e-12))) - by_class @ np.log(by_class / by_class.sum())
    share = float(max(gain, 0) / (max(gain, 0) + policy.blend_nats))
    return shares + share * (real - shares), share


def within_guidance(constraints: Constraints, labels: SoftLabels) -> Constraints:
    """The user's constraints, with the guide's columns and directions where those leave room.

    With costs, the search must be free to take a cheap stand-in, whose effect in the guide is only noise.
    """
    columns = labels.columns
    if columns is not None and not len(columns):
        return attrs.evolve(constraints, columns=columns)
    if constraints.costs.affect_choice:
        return constraints
    if columns is not None and len(columns) >= constraints.max_stages:
        constraints = attrs.evolve(constraints, columns=columns)
    if labels.directions is None:
        return constraints
    suggested = labels.directions.copy()
    suggested[[slot.columns[0] for slot in constraints.prefix if slot.is_fixed]] = 0
    declared = constraints.directions.by_column
    return attrs.evolve(constraints, directions=Directions(np.where(declared, declared, suggested)))
