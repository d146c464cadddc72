"""The best rules for one slot, among one block of candidates."""

from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.binning.bins import Bins
from pslpipe.counts.rules import CodedRule
from pslpipe.errors import PluginError
from pslpipe.plugin.options import name_of
from pslpipe.search.candidates import Binarizer, Candidates
from pslpipe.search.directions import Directions
from pslpipe.search.judging import Judge
from pslpipe.search.mirroring import in_score_set, oriented
from pslpipe.search.missing import with_learned_missing
from pslpipe.search.multiclass import try_for_each_class
from pslpipe.search.points import Trials, try_points
from pslpipe.search.policy import SearchPolicy
from pslpipe.search.prefix import Slot
from pslpipe.search.screening import WEIGHT
from pslpipe.search.shortlist import Quota, eligible_positions

BATCH_CELLS = 2**19


class Choice(NamedTuple):
    """A rule, and the stage that it would make. Searches compare `gain`: the fall in the loss, less the rule's penalty."""

    rule: CodedRule
    loss: float
    gain: float
    nats: float  # the stage's negative log-likelihood


@attrs.define(eq=False)
class Chooser:
    """Screens the conditions, judges a shortlist with each score, and ranks the results.

    `prices` go by column, and `loss_before` is that of the rules so far.
    """

    candidates: Candidates
    slot: Slot
    bins: Bins
    judge: Judge
    binarizer: Binarizer
    policy: SearchPolicy
    directions: Directions
    prices: FloatArray
    loss_before: float
    _penalties: FloatArray = attrs.field(init=False)

    def __attrs_post_init__(self) -> None:
        self._penalties = self.policy.penalties(
            self.candidates.span, self.candidates.screen.share, self.bins.is_category
        )

    def best(self, rules: Sequence[CodedRule], quota: Quota) -> list[Choice]:
        """The best next rules, best first. No condition of the `rules` is offered again."""
        if self.slot.is_required:
            quota = quota._replace(shortlist=None)
        positions = self._conditions(rules, quota)
        if not len(positions):
            return []
        trials = self._tried(positions, both_signs=quota.shortlist is None)
        condition, choice = np.nonzero(trials.loss < np.inf)
        if not len(condition):
            return []
        position, points = positions[condition], trials.points[:, condition, choice]
        loss, nats = trials.loss[condition, choice], trials.nats[condition, choice]
        column, penalty = self.candidates.span.column[position], self._penalties[position]
        gain = self.judge.net_gain(self.loss_before - loss, penalty, self.prices[column])
        ranked = self.judge.ranked(gain, nats + penalty, np.add.reduce(np.abs(points)))
        return [self._choice(position[i], points[:, i], loss[i], gain[i], nats[i]) for i in quota.kept(ranked, column)]

    def _conditions(self, rules: Sequence[CodedRule], quota: Quota) -> IntArray:
        """The rising positions that deserve an exact judgement."""
        if self.slot.position is not None:
            return np.array([self.slot.position])
        span, screen = self.candidates.span, self.candidates.screen
        estimates = screen.gain - self._penalties
        if not self.slot.is_required:
            estimates[self.policy.rests_on_too_few(screen.share, self.judge.weight)] = -np.inf
        for position in map(self.candidates.position_of, rules):
            if position is not None:
                estimates[position] = -np.inf
        if quota.shortlist and self.directions.any_set:  # only the sign that the screen found will be tried
            allowed = self.directions.allow(self.candidates, np.arange(len(estimates)), screen.direction[0, :, None])
            estimates[~allowed[:, 0]] = -np.inf
        if self.slot.is_required and np.isfinite(estimates[:-1]).any():
            estimates[-1] = -np.inf  # whoever requires a column means its value, not whether it has one
        positions = eligible_positions(estimates, span.fine, span.starts)
        if not getattr(self.binarizer, "every_cut", False):
            positions = self._binarized(positions)
        return quota.shortlisted(positions, estimates, self.prices, span.column)

    def _binarized(self, positions: IntArray) -> IntArray:
        """The tests for a gap, and of each column's cuts those that the binarizer picks."""
        is_gap = self.candidates.tests_for_gap(positions)
        chosen, cuts = [positions[is_gap]], positions[~is_gap]
        for of_column in np.split(cuts, np.searchsorted(cuts, self.candidates.span.starts[1:-1])):
            chosen.append(of_column[self._picked(of_column)] if len(of_column) > 1 else of_column)
        return np.unique(np.concatenate(chosen))

    def _picked(self, cuts: IntArray) -> IntArray:
        view = self.candidates.column_cuts(cuts, lambda some: self._tried(some, both_signs=True).loss.min(axis=1))
        picked = np.asarray(self.binarizer(view))
        if picked.dtype.kind not in "iu" or not picked.size or picked.min() < 0 or picked.max() >= len(cuts):
            raise PluginError(f"{name_of(self.binarizer)} must return cuts from range({len(cuts)}), not {picked}.")
        return picked.ravel()

    def _tried(self, positions: IntArray, both_signs: bool) -> Trials:
        """The losses of these conditions with each score, found in batches that take a bounded amount of memory."""
        sizes = self.slot.sizes
        n_totals = max(len(table.totals) for table in self.candidates.stage) + 2 * sizes[-1]
        batch = max(1, BATCH_CELLS // (n_totals * 2 * len(sizes)))
        if both_signs:
            sizes = np.concatenate([-sizes[::-1], sizes])
        parts = [self._tried_at_once(positions[i : i + batch], sizes) for i in range(0, len(positions), batch)]
        if len(parts) == 1:
            return parts[0]
        return Trials(*(np.concatenate(field, axis=-2) for field in zip(*parts, strict=True)))

    def _tried_at_once(self, positions: IntArray, sizes: IntArray) -> Trials:
        candidates, slot = self.candidates, self.slot
        if len(candidates.stage) > 1:
            return try_for_each_class(candidates, self.judge, positions, sizes, slot, self.policy.missing_penalty)
        trials = try_points(candidates, self.judge, positions, sizes, 0)
        if not slot.is_symmetric:
            trials.loss[~in_score_set(candidates, slot, self.bins, positions, trials.points[0])] = np.inf
        if self.directions.any_set:
            trials.loss[~self.directions.allow(candidates, positions, trials.points[0])] = np.inf
        return trials

    def _choice(self, position: int, points: IntArray, loss: float, gain: float, nats: float) -> Choice:
        candidates = self.candidates
        rule = oriented(self._rule(position, points.tolist()), candidates, self.slot, self.bins)
        has_gaps = candidates.screen.moments[0, candidates.bounds(position)[1], WEIGHT] > 0
        if has_gaps and not rule.tests_for_gap:
            rule, loss, nats = with_learned_missing(
                rule, position, candidates, self.judge, self.slot, self.policy.missing_penalty
            )
            gain = float(self.judge.net_gain(self.loss_before - loss, rule.penalty, self.prices[rule.column]))
        return Choice(rule, loss, gain, nats)

    def _rule(self, position: int, points: list[int]) -> CodedRule:
        span, share = self.candidates.span, float(self.candidates.screen.share[position])
        return CodedRule(
            column=int(span.column[position]),
            answers=self.candidates.answers(position),
            points=tuple(points),
            missing=tuple(round(value * share) for value in points),
            share=share,
            multiplicity=float(self.policy.multiplicities(span)[position]),
            penalty=float(self._penalties[position]),
            place=self.slot.place,
        )
