"""The rows of a study: who they are, and whether there are enough of them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pslpipe import Card, FloatArray
from pslpipe.table import Column
from pslpipe_plugins.layout.words import isolated, percent
from pslpipe_plugins.validation.kinds import kind_of
from pslpipe_plugins.validation.predictions import label_frequency
from pslpipe_plugins.validation.sample import Sample
from pslpipe_plugins.validation.shares import Share

MOST_LISTED = 8
ENOUGH_CASES = 100  # of each class, to judge a card that is fixed
# Riley's criteria: the shrinkage that a regression would need, the optimism of its R², and the error of the base rate.
SHRINKAGE, OPTIMISM, MARGIN = 0.9, 0.05, 0.05
LEAST_EXPLAINED = 0.15  # Nagelkerke's R², where the card shows less


def cohort_of(card: Card, sample: Sample) -> dict[str, Any]:
    weights, by_class = sample.row_weights(), sample.class_sizes(card).tolist()
    counts = (
        {"classes": dict(zip(card.outcome.classes, by_class, strict=True))}
        if card.multiclass
        else {"events": by_class[1], "event_rate": float(np.average(sample.labels(card), weights=weights))}
    )
    missing = {name: float(np.average(rows, weights=weights)) for name, rows in card.unknown(sample.X).items()}
    return {"rows": sum(by_class), **counts, "missing": missing}


def cohort_by_outcome(card: Card, sample: Sample) -> pd.DataFrame:
    """The card's columns, described for all rows and for each outcome."""
    labels, weights = sample.labels(card), sample.row_weights()
    names = (
        ["unlabelled", "labelled"]
        if card.prior and sample.unlabelled
        else ["no event seen" if kind_of(card) else "without the event", "with the event"]
    )
    names = list(map(card.outcome.shown, card.outcome.classes)) if card.multiclass or card.grades else names
    parts = [weights, *(weights * (labels == k) for k in range(len(names)))]
    rows = [("rows", [f"{part.sum():,.0f}" for part in parts])]
    values = card.read(sample.X)
    for column in card.columns_by_stage[card.default_stage]:
        special = values.get(column.special_column.name, np.zeros(len(labels)))
        rows += _described(column, np.asarray(values[column.name], float), special, parts)
    index = pd.Index([name for name, _ in rows], name="column")
    return pd.DataFrame([cells for _, cells in rows], index, ["all rows", *names])


def _described(
    column: Column, values: FloatArray, special: FloatArray, parts: Sequence[FloatArray]
) -> Iterator[tuple[str, list[str]]]:
    def counted(rows: Any) -> list[str]:
        return [f"{part @ rows:,.0f} ({percent(part @ rows / part.sum())})" if part.any() else "–" for part in parts]

    title, known = isolated(column.title), ~np.isnan(values)
    if column.kind == "number":
        yield f"{title}: median (quartiles)", [_quartiles(values[known], part[known]) for part in parts]
    else:
        sizes = np.bincount(values[known].astype(int), parts[0][known], len(column.categories))
        listed = np.sort(np.argsort(-sizes, kind="stable")[:MOST_LISTED])
        for position in listed[column.kind == "yes/no" :]:
            yield f"{title}: {isolated(column.shown_categories[position])}", counted(values == position)
        if len(sizes) > MOST_LISTED:
            yield f"{title}: any other", counted(known & ~np.isin(values, listed))
    for place, value in enumerate(column.special_values, 1):
        yield f"{title}: {isolated(value.label)}", counted(special == place)
    if (unknown := ~known & (special == 0)).any():
        yield f"{title}: not known", counted(unknown)


def _quartiles(values: FloatArray, weights: FloatArray) -> str:
    """The median and quartiles in words, to three digits, so that no row's exact value is shown."""
    if not weights.any():
        return "–"
    found = np.quantile(values, [0.5, 0.25, 0.75], weights=weights, method="inverted_cdf")
    median, lower, upper = (np.format_float_positional(value, 3, fractional=False, trim="-") for value in found)
    return f"{median} ({lower} to {upper})"


def observed_against_expected(card: Card, sample: Sample, risks: FloatArray) -> dict[str, float]:
    """`risks` has one for each row."""
    sample = sample.for_judging(card)
    weights, events = sample.row_weights(), sample.labels(card) / label_frequency(card, sample)
    rate, lower, upper = np.divide(Share.of(events, np.ones(len(events)), sample).with_interval(), risks @ weights)
    ratios = {"O/E": rate, "O/E lower": lower, "O/E upper": upper}
    counts = {"events": float(weights @ events), "expected": float(weights @ risks)}
    return counts | {name: float(ratio * weights.sum()) for name, ratio in ratios.items()}


def size_for_judging(card: Card, sample: Sample) -> str:
    rarest, labels = float(sample.class_sizes(card).min()), sample.labels(card)
    if sample.groups is not None:  # a person is one case, however many rows they have
        rarest = min(rarest, *(len(np.unique(sample.units[labels == label])) for label in np.unique(labels)))
    verdict = "large enough" if rarest >= ENOUGH_CASES else "too small for firm figures"
    return f"These data are {verdict}: the rarest outcome has {rarest:,.0f} cases, and {ENOUGH_CASES} are usually asked for."


def size_for_learning(card: Card, sample: Sample, candidates: Sequence[Column], log_loss: float) -> str:
    """Whether the study is large enough, in words, by Riley's criteria for a regression on all candidate columns."""
    if card.multiclass or card.prior:
        return size_for_judging(card, sample)
    sample = sample.for_judging(card)
    sizes = sample.class_sizes(card)
    n_parameters = sum(max(len(column.categories) - 1, 1) for column in candidates)
    needed = rows_needed(n_parameters, float(np.average(sample.labels(card), weights=sample.row_weights())), log_loss)
    basis = f"Riley's criteria ask for about {needed:,.0f} rows for {n_parameters:,} candidate parameters"
    size = f"it has {'' if sample.weights is None else 'the evidence of '}{sizes.sum():,.0f}"
    if sizes.sum() >= needed:
        return f"The study is large enough: {basis}, and {size}."
    return (
        f"The study is small: {basis}, and {size}. Another sample would give other questions, so "
        "test the card on new data before it is used."
    )


def rows_needed(n_parameters: int, rate: float, log_loss: float) -> float:
    null_loss = -rate * np.log(rate) - (1 - rate) * np.log(1 - rate)
    most_r2 = 1 - np.exp(-2 * null_loss)
    r2 = max(1 - np.exp(2 * (log_loss - null_loss)), LEAST_EXPLAINED * most_r2)
    shrinkages = np.array([SHRINKAGE, r2 / (r2 + OPTIMISM * most_r2)])
    for_shrinkage = n_parameters / ((shrinkages - 1) * np.log(1 - r2 / shrinkages))
    return float(np.ceil(max(*for_shrinkage, rate * (1 - rate) * (1.96 / MARGIN) ** 2)))
