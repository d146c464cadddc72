"""A question from its bands and their points, where the search would have given rules."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from pslpipe import Condition, IntArray, Question, Rule
from pslpipe.card import Limit
from pslpipe.table import Column

# The limits between a number's bands, or the categories in each band.
Division = Sequence[Limit] | Sequence[tuple[str, ...]]


def division_of(question: Question) -> Division:
    """A number has one band between each two limits here, though the question may join some."""
    if question.source.kind == "number":
        return question.limits
    return [band.categories for band in question.bands[: question.n_ordinary]]


def divided(source: Column, division: Division, points: IntArray, step: float = 1.0) -> Question:
    """`points[column of points, band]` ends with the special values and "not known".

    The band nearest to 0 meets no rule."""
    bands, others = np.split(points.T, [len(division) + (source.kind == "number")])
    *special, missing = map(tuple, others.tolist())
    anchor = int(np.abs(bands).sum(axis=1).argmin())
    rules = []
    for i, part in enumerate(division):
        if isinstance(part, Limit):
            condition, rise = part.condition(source.name, above=i >= anchor), bands[i + 1] - bands[i]
            rules.append(Rule(condition, tuple((rise if i >= anchor else -rise).tolist())))
        elif i != anchor:
            rules.append(
                Rule(
                    Condition(source.name, "in", categories=cast(tuple[str, ...], part)),
                    tuple((bands[i] - bands[anchor]).tolist()),
                )
            )
    return Question(source, tuple(rules), missing, tuple(bands[anchor].tolist()), step, class_special=tuple(special))
