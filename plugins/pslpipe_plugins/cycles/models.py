"""Opinions that rest on a model of the log, with options that tuning may set."""

from collections import Counter
from itertools import pairwise
from typing import ClassVar

import attrs
import numpy as np

from pslpipe import number_option
from pslpipe_plugins.cycles.candidates import Log


@attrs.frozen
class Match:
    """The share of steps that are no slip, counting `doubt` slips more, so that a short exact run proves little."""

    doubt: float = number_option(2.0, 0.0)
    tunable: ClassVar = {"doubt": (0.1, 20.0)}

    def __call__(self, log: Log) -> list[float]:
        return [len(candidate.matches) / (len(candidate.alignment.kind) + self.doubt) for candidate in log.candidates]


@attrs.frozen
class Ngram:
    """The mean log probability of the cycle's transitions, under the log's bigram counts plus `smoothing`."""

    smoothing: float = number_option(0.05, 1e-9)
    tunable: ClassVar = {"smoothing": (0.001, 1.0)}

    def __call__(self, log: Log) -> list[float]:
        pairs, firsts = Counter(pairwise(log.text)), Counter(log.text[:-1])

        def chance(pair: tuple[str, str]) -> float:
            return (pairs[pair] + self.smoothing) / (firsts[pair[0]] + self.smoothing * len(log.alphabet))

        return [
            float(np.log([chance(pair) for pair in pairwise(candidate.cycle + candidate.cycle[0])]).mean())
            for candidate in log.candidates
        ]
