"""Plain measures of each candidate."""

import numpy as np

from pslpipe_plugins.cycles.candidates import Log

# A cycle lies within a longer one that explains this share of its own actions.
WITHIN = 0.5


def length(log: Log) -> list[float]:
    return [len(candidate.cycle) for candidate in log.candidates]


def repetitions(log: Log) -> list[float]:
    return [len(candidate.matches) / len(candidate.cycle) for candidate in log.candidates]


def coverage(log: Log) -> list[float]:
    return [len(candidate.matches) / len(log.text) for candidate in log.candidates]


def recency(log: Log) -> list[float]:
    return [(candidate.matches[-1] + 1) / len(log.text) for candidate in log.candidates]


def compression(log: Log) -> list[float]:
    return [candidate.alignment.saving for candidate in log.candidates]


def depth(log: Log) -> list[float]:
    """The length of the longest chain of cycles around this one, each at least half as long again as the last."""
    explained = np.zeros((len(log.candidates), len(log.text)), bool)
    for row, candidate in zip(explained, log.candidates, strict=True):
        row[candidate.matches] = True
    lengths, depths = np.array(length(log)), np.zeros(len(explained))
    for i in np.argsort(-lengths):
        around = (lengths >= 1.5 * lengths[i]) & (explained[:, explained[i]].mean(axis=1) >= WITHIN)
        depths[i] = depths[around].max(initial=-1) + 1
    return list(depths)
