"""The tuned constants of the search, in one object that a user can set."""

from collections.abc import Sequence

import attrs
import numpy as np

from pslpipe.arrays import BoolArray, FloatArray
from pslpipe.binning.bins import Span
from pslpipe.compiling import kernel
from pslpipe.counts.rules import CodedRule
from pslpipe.plugin.options import number_option


@attrs.frozen
class SearchPolicy:
    """What a rule must gain to be told from chance. Penalties are in nats, and `docs/method.md` gives their reasons.

    A rule's *multiplicity* is the log of the number of conditions like it in its column.

    Parameters
    ----------
    paper : search as the paper does, with no penalty on a cut, no tie-break by likelihood and no early stop. None does
        so under the paper's own two settings, `max_bins=None` and `max_rules_per_column=1`.
    rule_penalty : when a rule is chosen, for each nat of its multiplicity.
    lopsided_penalty : likewise, for each nat of ln(1 / (4 × share × (1 − share))), since a lopsided cut rests on few rows.
    fine_multiplicity : what a cut off the grid adds to the multiplicity.
    missing_penalty : for points for a missing value other than the neutral ones.
    signal_margin : when it is decided whether there is any signal, for each rule, beside its whole multiplicity.
    stage_penalty : when the default stage is chosen, for each nat of multiplicity and of ln(columns).
    category_prior : the variance that draws a category's effect toward 0 when the categories are put in order.
    largest_effect : in log odds, that screening credits a condition with. A score test overrates a few rows of events.
    """

    paper: bool | None = attrs.field(default=None, validator=attrs.validators.in_([None, True, False]))
    rule_penalty: float = number_option(0.9, 0)
    lopsided_penalty: float = number_option(2.0, 0)
    fine_multiplicity: float = number_option(4.0, 0)
    missing_penalty: float = number_option(2.0, 0)
    signal_margin: float = number_option(1.3, 0)
    stage_penalty: float = number_option(0.5, 0)
    category_prior: float = number_option(2.0, 1e-9)
    largest_effect: float = number_option(2.5, 1e-9)

    def multiplicities(self, span: Span) -> FloatArray:
        """By position."""
        return span.multiplicity + self.fine_multiplicity * span.fine

    def penalties(self, span: Span, share: FloatArray, is_category: BoolArray) -> FloatArray:
        """By position, where `share` of the rows meet each condition. `is_category` goes by column."""
        multiplicities = self.multiplicities(span)
        penalties = _penalties(
            multiplicities, share, span.one_of_many, float(self.rule_penalty), float(self.lopsided_penalty)
        )
        if self.paper:
            penalties[~is_category[span.column] & np.isfinite(penalties)] = 0
        return penalties

    def stage_penalties(self, rules: Sequence[CodedRule], n_columns: int, width: int) -> FloatArray:
        """What each rule must gain, over `width` columns of points, to move the default stage on."""
        return _over_classes(self.stage_penalty * _among_all_columns(rules, n_columns), width)

    def signal_penalties(self, rules: Sequence[CodedRule], n_columns: int, width: int) -> FloatArray:
        """The same, to show that there is any signal. That is a test, so it asks for more."""
        return _over_classes(_among_all_columns(rules, n_columns) + self.signal_margin, width)


def _among_all_columns(rules: Sequence[CodedRule], n_columns: int) -> FloatArray:
    return np.asarray(np.array([rule.multiplicity for rule in rules]) + np.log(n_columns))


def _over_classes(penalties: FloatArray, width: int) -> FloatArray:
    """Each further class has points of its own to fit, and the classes' tables count the same rows again."""
    return penalties if width == 1 else (penalties + width - 2) * width / (width - 1)


@kernel
def _penalties(
    multiplicities: FloatArray, share: FloatArray, one_of_many: BoolArray, rule_penalty: float, lopsided_penalty: float
) -> FloatArray:
    penalties = np.full(len(share), np.inf)
    for i in range(len(share)):
        if multiplicities[i] < np.inf:
            lopsidedness = -np.log(max(4 * share[i] * (1 - share[i]), 0.004)) if one_of_many[i] else 0.0
            penalties[i] = rule_penalty * multiplicities[i] + lopsided_penalty * lopsidedness
    return penalties
