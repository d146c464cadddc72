"""The stage at which a card stops unless it is told otherwise."""

from collections.abc import Callable, Sequence

import numpy as np

from pslpipe.arrays import FloatArray
from pslpipe.counts.rules import CodedRule
from pslpipe.pipeline.building import ROUNDING, StageCounts
from pslpipe.search.policy import SearchPolicy


def last_beyond_chance(
    stages: StageCounts, groups: Sequence[Sequence[CodedRule]], policy: SearchPolicy, n_columns: int
) -> int:
    """The stage with the best penalised likelihood, or 0 without signal. `groups` holds each question's rules.

    The likelihood is a logistic fit's, whatever the calibrator and the loss. The prefix is always included.
    """
    n_required, width = count_required(groups), len(stages.seen)
    nats = np.sum(list(map(stages.target.nats, stages.seen, stages.true, strict=True)), axis=0)[n_required:]

    def best_under(penalties: Callable[[Sequence[CodedRule], int, int], FloatArray]) -> int:
        paid = [penalties(group, n_columns, width).sum() for group in groups[n_required:]]
        return int(np.argmin(nats + np.cumsum([0, *paid])))

    if not n_required and not best_under(policy.signal_penalties):
        return 0
    return n_required + best_under(policy.stage_penalties)


def default_stage(losses: FloatArray, n_required: int, last: int) -> int:
    """Of the stages from the prefix's end to the `last`, the one with the lowest stage loss; of equals, the later."""
    eligible = losses[n_required : last + 1]
    return n_required + int(np.flatnonzero(eligible <= eligible.min() + ROUNDING)[-1])


def count_required(groups: Sequence[Sequence[CodedRule]]) -> int:
    return sum(any(rule.is_required for rule in group) for group in groups)
