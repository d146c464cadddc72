"""A rule's points for a missing value, where training has gaps to learn them from."""

import numpy as np

from pslpipe.card.rules import NO, UNKNOWN, YES
from pslpipe.counts.rules import CodedRule
from pslpipe.search.candidates import Candidates
from pslpipe.search.judging import Judge
from pslpipe.search.prefix import Slot


def with_learned_missing(
    rule: CodedRule, position: int, candidates: Candidates, judge: Judge, slot: Slot, penalty: float
) -> tuple[CodedRule, float, float]:
    """The rule with the best missing points, and its stage's loss and nats. Any but the neutral ones pay `penalty`."""
    options = np.arange(min(0, *slot.scores), max(0, *slot.scores) + 1)
    is_mirror = rule.answers != candidates.answers(position)
    missing, loss, nats, paid = [], 0.0, 0.0, rule.penalty
    for k, (_, points, neutral) in enumerate(rule.by_answer):
        sides = candidates.sides(np.array([position]), k)
        if is_mirror:
            sides = sides[:, [YES, NO, UNKNOWN]].copy()
        losses, all_nats = judge(candidates.tables(sides, np.full((1, len(options)), points), options[None], k))
        penalties = penalty * (options != neutral)
        gains = judge.net_gain(losses[options == neutral] - losses, penalties, 1.0)
        best = judge.ranked(gains, all_nats + penalties, -np.abs(options - neutral))[0]
        missing.append(int(options[best]))
        loss += losses[best]
        nats += all_nats[best]
        paid += penalties[best]
    return rule._replace(missing=tuple(missing), penalty=float(paid)), loss, nats
