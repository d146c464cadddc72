"""The tuned constants of the search, in one object that a user can set."""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np

from pslpipe.arrays import BoolArray, FloatArray
from pslpipe.binning.bins import Span
from pslpipe.compiling import kernel
from pslpipe.counts.rules import CodedRule
from pslpipe.plugin.options import number_option

# What remains of the penalties on a guide's labels alone: of those for chance, and of that for missing points.
LEAST_NOISE, GUIDED_MISSING = 0.005, 0.25
# Noise favours one cut over its neighbour in proportion to the real labels' share, not to its square.
GUIDED_FINE = 8.0
# A rule that gains so many nats for each row that it singles out, and so many in all, is wanted however rare it is.
DECISIVE, LEAST_DECISIVE = 0.5, 10.0
# Under a guide a lopsided cut is nearly free, and two early deaths could get a band of their own.
GUIDED_LEAST_ROWS = 4.5  # five, whatever the rounding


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
    fine_penalty : for a cut off the grid, with a guide too, so that a round one is taken where it is as good.
    missing_penalty : for points for a missing value other than the neutral ones.
    outlying_missing : for such points beyond the range of the question's bands, judged on the real labels.
    least_gain : the share of the nats explained, or of those left, that a rule must add to be worth its line on the card.
    least_rows : that a cut must leave on each side, or else a twentieth of all. Under a guide, at least five.
    blend_nats : what a guide must gain for the real labels to have half the say.
    sharpen_nats : what the real labels must gain for a step that came from a guide to be taken out of a question.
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
    fine_penalty: float = number_option(0.2, 0)
    outlying_missing: float = number_option(4.0, 0)
    least_gain: float = number_option(0.001, 0, 1)
    least_rows: float = number_option(0.0, 0)
    blend_nats: float = number_option(1000.0, 1e-9)
    sharpen_nats: float = number_option(1.5, 0)
    signal_margin: float = number_option(1.3, 0)
    stage_penalty: float = number_option(0.5, 0)
    category_prior: float = number_option(2.0, 1e-9)
    largest_effect: float = number_option(2.5, 1e-9)

    def under_guide(self, real_share: float) -> Self:
        """The policy for labels of which this share is observed. Their noise, and so each penalty, goes with its square."""
        noise = LEAST_NOISE + real_share**2
        return attrs.evolve(
            self,
            rule_penalty=noise * self.rule_penalty,
            lopsided_penalty=noise * self.lopsided_penalty,
            missing_penalty=(noise + GUIDED_MISSING) * self.missing_penalty,
            fine_penalty=self.fine_penalty + real_share * GUIDED_FINE,
            stage_penalty=noise * self.stage_penalty,
            least_rows=max(self.least_rows, GUIDED_LEAST_ROWS),
        )

    def rests_on_too_few(self, share: FloatArray, weight: float) -> BoolArray:
        """Whether each condition leaves fewer than `least_rows` on one side.

        A test for a gap, whose share is 1, is exempt.
        """
        return (np.minimum(share, 1 - share) < min(self.least_rows / weight, 1 / 20)) & (share < 1)

    def gains_enough(
        self, rule: CodedRule, gain: float, nats: float, base: tuple[float, float], n_columns: int
    ) -> bool:
        """Whether a rule that gains so much, and leaves `nats`, may join the card. `base` is stage 0's nats and weight."""
        base_nats, weight = base
        by_chance = max(rule.penalty, self.stage_penalties([rule], n_columns, len(rule.points))[0])
        is_decisive = gain > DECISIVE * weight * min(rule.share, 1 - rule.share) > 0 and gain > LEAST_DECISIVE
        return bool(gain > by_chance + (0 if is_decisive else self.least_gain * min(base_nats - nats, nats)))

    def multiplicities(self, span: Span) -> FloatArray:
        """The multiplicity of the condition at each position."""
        return span.multiplicity + self.fine_multiplicity * span.fine

    def penalties(self, span: Span, share: FloatArray, is_category: BoolArray) -> FloatArray:
        """The penalty of the condition at each position, which `share` of the rows meet. `is_category` goes by column."""
        multiplicities = self.multiplicities(span)
        penalties = _penalties(
            multiplicities, share, span.one_of_many, float(self.rule_penalty), float(self.lopsided_penalty)
        )
        penalties += self.fine_penalty * span.fine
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
    """The penalties for several classes. Each has points of its own to fit, and their tables count the same rows again."""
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
