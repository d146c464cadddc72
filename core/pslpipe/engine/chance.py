"""What a search would gain from noise alone, in nats. `docs/method.md` gives the reasons for these figures."""

from collections.abc import Sequence

import numpy as np

from pslpipe.arrays import BoolArray, FloatArray
from pslpipe.engine.compiling import kernel
from pslpipe.engine.logistic import fit_logistic
from pslpipe.engine.rules import CodedRule
from pslpipe.engine.tables import CountTables

# When rules are chosen: for each nat of surprise, and for each nat of ln(1 / (4 × share × (1 − share))).
CHOICE_CHARGE = 0.9
LOPSIDED_CHARGE = 2.0
# What learned missing points must gain over neutral ones, so that a few gaps teach nothing.
MISSING_CHARGE = 2.0
# Whether there is any signal at all is a test: the rules pay for all their surprise, and a margin each.
SIGNAL_MARGIN = 1.3
# Once there is signal, a further rule is more likely to be real, and a false one does less harm.
STAGE_CHARGE = 0.5


@kernel
def choice_charges(surprise: FloatArray, share: FloatArray, one_of_many: BoolArray) -> FloatArray:
    """By position. Where a column offers a choice of cuts, a lopsided one rests on few rows and must gain more."""
    charges = np.empty(len(share))
    for i in range(len(share)):
        lopsidedness = -np.log(max(4 * share[i] * (1 - share[i]), 0.004)) if one_of_many[i] else 0.0
        charges[i] = CHOICE_CHARGE * surprise[i] + LOPSIDED_CHARGE * lopsidedness
    return charges


def stage_charges(
    rules: Sequence[CodedRule], n_columns: int, width: int, factor: float = STAGE_CHARGE, margin: float = 0.0
) -> FloatArray:
    """What each rule must gain, summed over `width` columns of points."""
    charges = factor * (np.array([rule.surprise for rule in rules]) + np.log(n_columns)) + margin
    # Each further class has points of its own to fit, and the classes' tables count the same rows again.
    return np.asarray(charges if width == 1 else (charges + width - 2) * width / (width - 1))


def default_stage(
    rules: Sequence[CodedRule], seen: Sequence[CountTables], true: Sequence[CountTables], n_columns: int
) -> int:
    """The stage with the best charged likelihood. It comes from a logistic fit, whatever the calibrator and the loss.

    If only some events are labelled, the fit is to the `true` counts, and the likelihood is that of the labels `seen`:
    their chance levels off at the label frequency, where a logistic curve of their own would go on rising.
    """
    n_required = sum(rule.required >= 0 for rule in rules)
    frequency = seen[0].events[0].sum() / true[0].events[0].sum()
    fits = zip(seen, map(fit_logistic, true), strict=True)
    nats = np.sum([tables.nats(frequency * fit.risk) for tables, fit in fits], axis=0)[n_required:]

    def best(*terms: float) -> int:
        return int(np.argmin(nats + np.cumsum([0, *stage_charges(rules[n_required:], n_columns, len(seen), *terms)])))

    return n_required + (best() if n_required or best(1.0, SIGNAL_MARGIN) else 0)
