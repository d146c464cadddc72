"""The best rules among one block of candidates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pslpipe.arrays import BoolArray, FloatArray, IntArray
from pslpipe.card.rules import UNKNOWN, YES
from pslpipe.engine.binning import Bins
from pslpipe.engine.candidates import Candidates
from pslpipe.engine.chance import MISSING_CHARGE, choice_charges
from pslpipe.engine.compiling import kernel
from pslpipe.engine.constraints import Slot
from pslpipe.engine.judging import Judge
from pslpipe.engine.rules import CodedRule
from pslpipe.engine.screening import RESIDUAL, most_promising, standing
from pslpipe.errors import PluginError
from pslpipe.plugin.contracts import Binarizer
from pslpipe.plugin.options import name_of

BATCH_CELLS = 2**19
# As a number of choices or conditions: the best one of each column.
EACH_COLUMN = -1


class Choice(NamedTuple):
    """A rule, and the stage that it would make. `gain` is `Judge.net_gain`: what searches compare."""

    rule: CodedRule
    loss: float
    gain: float
    nats: float  # the stage's negative log-likelihood


class Chooser:
    """Judges the candidates for one slot. `prices` and `directions` go by column."""

    def __init__(
        self, candidates: Candidates, slot: Slot, judge: Judge, bins: Bins, directions: IntArray, prices: FloatArray
    ) -> None:
        self._candidates, self._slot, self._judge, self._bins, self._prices = candidates, slot, judge, bins, prices
        self._span, self._screen, self._directions = candidates.span, candidates.screen, directions
        self._directed = bool(np.count_nonzero(directions))
        self._sizes = slot.sizes
        self._symmetric = len(slot.scores) == 2 * len(self._sizes)
        self._charges = choice_charges(self._span.surprise, self._screen.share, self._span.one_of_many)
        if judge.as_published:
            self._charges[~bins.is_category[self._span.column] & np.isfinite(self._charges)] = 0

    def exclude(self, rules: Sequence[CodedRule]) -> None:
        """Nobody should be asked the same question twice."""
        for position in map(self._candidates.position_of, rules):
            if position is not None:
                self._screen.gain[position] = -np.inf

    def best(self, binarizer: Binarizer, before: float, keep: int | None, shortlist: int | None) -> list[Choice]:
        """The best `keep` choices, where `before` is the loss that they start from."""
        screened = shortlist is not None and self._slot.required < 0
        positions = self._conditions(binarizer, shortlist if screened else None)
        if not len(positions):
            return []
        points, loss, nats = self._judged(positions, screened)
        position = positions.repeat(loss.shape[1])
        points, loss, nats = points.reshape(len(points), -1), loss.ravel(), nats.ravel()
        if np.count_nonzero(allowed := loss < np.inf) < len(loss):
            if not allowed.any():
                return []
            position, points, loss, nats = position[allowed], points[:, allowed], loss[allowed], nats[allowed]
        column, charge = self._span.column[position], self._charges[position]
        gain = self._judge.net_gain(before - loss, charge, self._prices[column])
        ranked = self._judge.ranked(gain, nats + charge, np.add.reduce(np.abs(points)))
        choices = []
        for i in varied(ranked, column, keep):
            choice = Choice(self._rule(position[i], points[:, i]), loss[i], gain[i], nats[i])
            choices.append(self._with_learned_missing(choice, position[i], before))
        return choices

    def _conditions(self, binarizer: Binarizer, shortlist: int | None) -> IntArray:
        """The positions that are worth an exact judgement, rising."""
        span = self._span
        if self._slot.position is not None:
            return np.array([self._slot.position])
        promise = self._screen.gain - self._charges
        if shortlist and self._directed:
            against = self._directions[span.column] * self._screen.direction[0] < 0
            against[span.starts[1:] - 1] = False
            promise[against] = -np.inf
        if self._slot.required >= 0 and np.isfinite(promise[:-1]).any():
            promise[-1] = -np.inf  # whoever requires a column means its value, not whether it has one
        positions = standing(promise, span.fine, span.starts)
        if not getattr(binarizer, "every_cut", False):
            positions = self._binarized(binarizer, positions)
        if shortlist is None or len(positions) <= shortlist:
            return positions
        if shortlist == EACH_COLUMN:
            ranked = np.argsort(-promise[positions].round(8), kind="stable")
            return np.sort(positions[varied(ranked, span.column[positions], EACH_COLUMN)])
        return most_promising(positions, promise, self._prices, span.column, shortlist)

    def _binarized(self, binarizer: Binarizer, positions: IntArray) -> IntArray:
        is_gap = np.isin(positions, self._span.starts[1:] - 1)
        chosen, positions = [positions[is_gap]], positions[~is_gap]
        for own in np.split(positions, np.searchsorted(positions, self._span.starts[1:-1])):
            if len(own) > 1:
                view = self._candidates.column_cuts(own, lambda cuts: self._judged(cuts, False)[1].min(axis=1))
                cuts = np.asarray(binarizer(view))
                if cuts.dtype.kind not in "iu" or not cuts.size or cuts.min() < 0 or cuts.max() >= len(own):
                    raise PluginError(f"{name_of(binarizer)} must return cuts from range({len(own)}), not {cuts}.")
                own = own[cuts.ravel()]
            chosen.append(own)
        return np.unique(np.concatenate(chosen))

    def _judged(self, positions: IntArray, screened: bool) -> tuple[IntArray, FloatArray, FloatArray]:
        """The points at `[column of points, condition, choice]`; the loss and the nats at `[condition, choice]`."""
        width = max(len(table.totals) for table in self._candidates.stage) + 2 * self._sizes[-1]
        step = max(1, BATCH_CELLS // (width * 2 * len(self._sizes)))
        if len(positions) > step:
            parts = [self._judged(positions[i : i + step], screened) for i in range(0, len(positions), step)]
            points, loss, nats = (np.concatenate(part, axis=-2) for part in zip(*parts, strict=True))
            return points, loss, nats
        by_class = [self._judged_for(k, positions, screened) for k in range(len(self._candidates.stage))]
        if len(by_class) == 1:
            points, loss, nats = by_class[0]
            return points[None], loss, nats
        # Each class takes its own best score for a condition.
        best = [
            self._judge.ranked(-loss, nats, np.abs(points) + 1000 * (points == 0))[:, :1]
            for points, loss, nats in by_class
        ]
        points, loss, nats = (
            np.take_along_axis(np.array(part), np.array(best), axis=2) for part in zip(*by_class, strict=True)
        )
        return points, np.where(points.any(axis=0), loss.sum(axis=0), np.inf), nats.sum(axis=0)

    def _judged_for(self, k: int, positions: IntArray, screened: bool) -> tuple[IntArray, FloatArray, FloatArray]:
        multiclass = len(self._candidates.stage) > 1
        sizes = self._sizes if screened else np.concatenate([-self._sizes[::-1], self._sizes])
        sizes = np.append(sizes, 0) if multiclass else sizes
        points, missing = _signed_points(sizes, positions, self._screen.direction[k], self._screen.share)
        tables = self._candidates.tables(self._candidates.sides(positions, k), points, missing, k)
        loss, nats = (part.reshape(points.shape) for part in self._judge(tables))
        if multiclass:
            # Points that a class does not need would only be noise on the card.
            needed = nats + MISSING_CHARGE < nats[:, -1:]
            allowed = needed | (points == 0)
            if self._slot.required >= 0:  # a required rule must score for some class, however little it says
                says_most = np.abs(self._residuals_above(positions)).argmax(axis=0) == k
                allowed[says_most] = points[says_most] != 0
            return points, np.where(allowed, loss, loss.max() + 1), nats
        if not self._symmetric or self._directed:
            loss = np.where(self._allowed(positions, points), loss, np.inf)
        return points, loss, nats

    def _residuals_above(self, positions: IntArray) -> FloatArray:
        """At `[column of points, condition]`, for a span of one column."""
        residuals = self._screen.moments[:, self._screen.order, RESIDUAL]
        above = residuals[:, :-1].sum(axis=1, keepdims=True) - residuals[:, :-1].cumsum(axis=1)
        return np.column_stack([above, residuals[:, -1]])[:, positions]

    def _allowed(self, positions: IntArray, points: IntArray) -> BoolArray:
        slot, column = self._slot, self._span.column[positions]
        is_gap = np.isin(positions, self._span.starts[1:] - 1)
        fixed_points = slot.fixed_points
        is_free = self._bins.is_category[column] & (slot.position is None)
        can_mirror = ~is_gap & (is_free | (not fixed_points))
        scores = list(slot.scores)
        direct, mirrored = np.isin(points, scores), np.isin(-points, scores)
        if self._fixed_as_mirror():
            direct, mirrored = mirrored, direct
        in_set = direct | (mirrored & can_mirror[:, None])
        allowed: BoolArray = in_set & (is_gap[:, None] | (points * self._directions[column, None] >= 0))
        return allowed

    def _fixed_as_mirror(self) -> bool:
        """A yes/no column keeps its order, so a fixed "is no" is the mirror of its one cut."""
        members = self._slot.members
        return members is not None and self._screen.order[-2] not in members

    def _rule(self, position: int, points: IntArray) -> CodedRule:
        column, share = int(self._span.column[position]), float(self._screen.share[position])
        rule = CodedRule(
            column,
            self._candidates.answers(position),
            tuple(points.tolist()),
            tuple(round(value * share) for value in points.tolist()),
            share,
            float(self._span.surprise[position]),
            float(self._charges[position]),
            self._slot.required,
        )
        if self._slot.position is not None or rule.tests_for_gap:
            rule = rule.mirrored() if self._fixed_as_mirror() else rule
            return (
                rule
                if rule.tests_for_gap or self._symmetric or rule.points[0] in self._slot.scores
                else rule.mirrored()
            )
        if not self._symmetric and (rule.points[0] in self._slot.scores) != (-rule.points[0] in self._slot.scores):
            return rule if rule.points[0] in self._slot.scores else rule.mirrored()
        # Either side of a set makes the same rule, and the shorter list, or else the rarer side, is easier to read.
        longer = (2 * rule.answers.count(YES), 2 * share) > (len(rule.answers) - 1, 1)
        return rule.mirrored() if self._bins.is_category[column] and longer else rule

    def _with_learned_missing(self, choice: Choice, position: int, before: float) -> Choice:
        rule, candidates = choice.rule, self._candidates
        gap = candidates.bounds(position)[1]
        if rule.tests_for_gap or not self._screen.moments[0, gap, 0]:
            return choice
        scores = [0, *self._slot.scores]
        options = np.arange(min(scores), max(scores) + 1)
        is_mirror = rule.answers != candidates.answers(position)
        missing, loss, nats, charge = [], 0.0, 0.0, rule.charge
        for k, (_, points, neutral) in enumerate(rule.by_answer):
            sides = candidates.sides(np.array([position]), k)
            sides = sides[:, [1, 0, UNKNOWN]].copy() if is_mirror else sides
            losses, all_nats = self._judge(
                candidates.tables(sides, np.full((1, len(options)), points), options[None], k)
            )
            charges = MISSING_CHARGE * (options != neutral)
            gains = self._judge.net_gain(losses[neutral - options[0]] - losses, charges, 1.0)
            best = self._judge.ranked(gains, all_nats + charges, -np.abs(options - neutral))[0]
            missing.append(int(options[best]))
            loss, nats, charge = loss + losses[best], nats + all_nats[best], charge + charges[best]
        gain = float(self._judge.net_gain(before - loss, charge, self._prices[rule.column]))
        return Choice(rule._replace(missing=tuple(missing), charge=float(charge)), loss, gain, nats)


@kernel
def _signed_points(
    sizes: IntArray, positions: IntArray, direction: IntArray, share: FloatArray
) -> tuple[IntArray, IntArray]:
    """The points at `[condition, size]` in each condition's direction, and the neutral missing points that go with them."""
    points, missing = np.empty((len(positions), len(sizes)), np.int64), np.empty((len(positions), len(sizes)), np.int64)
    for i in range(len(positions)):
        for j in range(len(sizes)):
            points[i, j] = direction[positions[i]] * sizes[j]
            missing[i, j] = np.rint(points[i, j] * share[positions[i]])
    return points, missing


def varied(ranked: IntArray, column: IntArray, keep: int | None) -> IntArray:
    """The first `keep` of a ranking, where half the places go to the best of different columns."""
    if keep is None or keep == 1 or len(ranked) <= keep:
        return ranked[:keep]
    leaders = np.sort(np.unique(column[ranked], return_index=True)[1])
    if keep == EACH_COLUMN:
        return ranked[leaders]
    leaders = leaders[: (keep + 1) // 2]
    others = np.setdiff1d(np.arange(keep), leaders)[: keep - len(leaders)]
    return ranked[np.union1d(leaders, others)]
