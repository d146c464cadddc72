"""The population stability index: how far new rows' answers and totals have moved from the training table's."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pslpipe import Card, FloatArray, IntArray
from pslpipe_plugins.validation.sample import Sample

# Added to each count, so that a total that one side lacks does not make the index infinite.
HALF_A_ROW = 0.5
MOST_TOTALS = 100
DRAWS = 2000
FALSE_ALARMS = 0.01  # for the whole table
# The customary limits, which hold for what chance does not explain.
MODERATE, MARKED = 0.1, 0.25


def stability_index(card: Card, sample: Sample) -> pd.DataFrame:
    """For the total and each question: the index, the most that chance gives at these sizes, and a verdict."""
    answers, weights, counts = card.answers(sample.X), sample.row_weights(), {}
    for k, (table, totals) in enumerate(zip(card.stages[card.default_stage], card.totals_of(answers), strict=True)):
        name = f"total of {card.outcome.classes[k]}" if card.multiclass else "total"
        new = np.bincount(np.searchsorted(table.totals, totals), weights, len(table.totals)).astype(float)
        old = np.add(table.events, table.non_events)
        # A long scale goes by tenths of the training rows, as lenders have it.
        tenth = (
            ((old.cumsum() - old / 2) / old.sum() * 10).clip(max=9).astype(int)
            if len(old) > MOST_TOTALS
            else np.arange(len(old))
        )
        counts[name] = np.bincount(tenth, old).astype(float), np.bincount(tenth, new).astype(float)
    for question, given, trained in zip(card.questions, answers, card.answer_counts, strict=False):
        name = question.title if question.title not in counts else f"{question.title} ({len(counts)})"
        counts[name] = np.array(trained), np.bincount(given, weights, len(trained)).astype(float)
    sizes = [
        _effective_training_rows(card),
        float(weights.sum() if sample.frequencies else weights.sum() ** 2 / (weights @ weights)),
    ]
    rows = {name: _judged(*pair, sizes, FALSE_ALARMS / len(counts)) for name, pair in counts.items()}
    return pd.DataFrame.from_dict(rows, "index", columns=["psi", "by chance", "shift"]).rename_axis("of")


def _effective_training_rows(card: Card) -> float:
    """Kish's size over all classes, from that of each."""
    tables = card.stages[0]
    weights = np.array(
        [table.events[0] for table in tables] if card.multiclass else [*tables[0].non_events, *tables[0].events]
    )
    return float(
        weights.sum() ** 2 / np.sum(weights**2 / card.effective_rows) if card.effective_rows else weights.sum()
    )


def _judged(
    before: FloatArray, after: FloatArray, sizes: Sequence[float], false_alarms: float
) -> tuple[float, float, str]:
    used = before + after > 0
    before, after = before[used], after[used]
    pooled, rng = (before + after) / (before + after).sum(), np.random.default_rng(0)
    by_chance = _psi(*(rng.multinomial(max(round(size), 1), pooled, DRAWS) for size in sizes))
    index, limit = float(_psi(before, after)), float(np.quantile(by_chance, 1 - false_alarms))
    excess = index - by_chance.mean() if index > limit else 0
    return index, limit, "marked" if excess > MARKED else "moderate" if excess > MODERATE else "none"


def _psi(before: FloatArray | IntArray, after: FloatArray | IntArray) -> FloatArray:
    old, new = ((counts + HALF_A_ROW) / (counts + HALF_A_ROW).sum(axis=-1, keepdims=True) for counts in (before, after))
    return np.asarray(((new - old) * np.log(new / old)).sum(axis=-1))
