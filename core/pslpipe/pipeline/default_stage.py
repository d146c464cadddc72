"""The stage at which a card stops unless it is told otherwise."""

from collections.abc import Sequence

import numpy as np

from pslpipe.arrays import FloatArray
from pslpipe.counts.rules import CodedRule
from pslpipe.pipeline.building import ROUNDING, StageCounts
from pslpipe.search.judging import Judge
from pslpipe.search.policy import SearchPolicy


def default_stage(
    stages: StageCounts, rules: Sequence[CodedRule], judge: Judge, policy: SearchPolicy, n_columns: int
) -> int:
    """Of the stages up to the best penalised likelihood, the one with the lowest stage loss; of equals, the last.

    The likelihood is a logistic fit's, whatever the calibrator and the loss. The prefix is always included.
    """
    n_required, width = sum(rule.is_required for rule in rules), len(stages.seen)
    nats = np.sum(list(map(stages.target.nats, stages.seen, stages.true)), axis=0)[n_required:]
    searched = rules[n_required:]

    def best_under(penalties: FloatArray) -> int:
        return int(np.argmin(nats + np.cumsum([0, *penalties])))

    if not n_required and not best_under(policy.signal_penalties(searched, n_columns, width)):
        return 0
    last = n_required + best_under(policy.stage_penalties(searched, n_columns, width))
    losses = judge.summed(stages.searched)[0][n_required : last + 1]
    return n_required + int(np.flatnonzero(losses <= losses.min() + ROUNDING)[-1])
