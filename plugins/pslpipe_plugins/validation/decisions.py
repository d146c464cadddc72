"""What the card's threshold and risk groups do to rows that it has not seen."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pslpipe import BoolArray, Card, FloatArray, IntArray
from pslpipe.card import Stopping
from pslpipe_plugins.layout.verdicts import group_ranges
from pslpipe_plugins.layout.words import exact_percent
from pslpipe_plugins.validation.figures import Z
from pslpipe_plugins.validation.kinds import risks_for
from pslpipe_plugins.validation.predictions import label_frequency
from pslpipe_plugins.validation.results import Section
from pslpipe_plugins.validation.sample import Sample
from pslpipe_plugins.validation.shares import Share, as_columns, ratio_with_interval


class HeldOut(NamedTuple):
    """`risks[repeat, row, event]` from a card that did not see the row, whether that card `acts` on it, and its `fold`."""

    risks: FloatArray
    acts: BoolArray
    fold: IntArray

    @classmethod
    def of(cls, card: Card, X: object) -> HeldOut:
        risks = risks_for(card, card.answers(X))
        acts = np.zeros(len(risks), bool) if card.threshold is None else Stopping(card).is_event(risks[:, 0])
        return cls(risks[None], acts[None], np.zeros((1, len(risks)), np.int32))


def decision_sections(card: Card, sample: Sample, held_out: HeldOut, rows: str) -> dict[str, Section]:
    """The tables for the card's threshold and risk groups, if it has any. `rows` says how the rows were held out."""
    if card.threshold is None and card.risk_groups is None:
        return {}
    sample = sample.for_judging(card)
    events, risks = sample.labels(card) / label_frequency(card, sample), held_out.risks[..., 0]
    cut_offs, sections = {}, {}
    if card.threshold is not None:
        name = f"over {exact_percent(card.threshold)}"
        if card.min_sensitivity:
            name = f"for {exact_percent(card.min_sensitivity)} sensitivity"
        cut_offs[name] = _acting(held_out.acts.mean(axis=0), events, sample, card.threshold)
    if card.risk_groups:
        title = f"Risk groups, {rows}, with 95% intervals"
        sections["groups"] = Section(title, _groups(card, risks, events, sample))
        for limit, name in zip(card.risk_groups.limits, card.risk_groups.names[1:], strict=True):
            wording = name if name == card.risk_groups.names[-1] else f"{name} or above"
            cut_offs[wording] = _acting((risks > limit).mean(axis=0), events, sample, limit)
    frame = pd.DataFrame.from_dict(cut_offs, "index").rename_axis("acting")
    return sections | {"decisions": Section(f"Acting on the card, {rows}, with 95% intervals", frame, turned=True)}


def _acting(acts: FloatArray, events: FloatArray, sample: Sample, threshold: float) -> dict[str, float]:
    sensitivity, specificity = Share.of(acts, events, sample), Share.of(1 - acts, 1 - events, sample)
    return as_columns(
        {
            "sensitivity": sensitivity.with_interval(),
            "specificity": specificity.with_interval(),
            "ppv": Share.of(events, acts, sample).with_interval(),
            "npv": Share.of(1 - events, 1 - acts, sample).with_interval(),
            "LR+": ratio_with_interval(sensitivity, specificity.complement()),
            "LR−": ratio_with_interval(sensitivity.complement(), specificity),
            "net benefit": mean_with_interval(benefits(acts, events, threshold), sample),
        }
    ) | {"at a threshold of": threshold}


def benefits(acts: FloatArray | BoolArray, events: FloatArray, threshold: float) -> FloatArray:
    """Each row's part in the net benefit: an event that is found, less a false alarm at the threshold's odds."""
    return np.asarray(acts * (events - (1 - events) * threshold / max(1 - threshold, 1e-9)))


def mean_with_interval(values: FloatArray, sample: Sample) -> tuple[float, float, float]:
    mean, variance = sample.mean_and_variance(values)
    return mean, mean - Z * variance**0.5, mean + Z * variance**0.5


def _groups(card: Card, risks: FloatArray, events: FloatArray, sample: Sample) -> pd.DataFrame:
    assert card.risk_groups
    weights, positions, rows = sample.row_weights(), card.risk_groups.positions(risks), {}
    for position, (name, limits) in enumerate(zip(card.risk_groups.names, group_ranges(card), strict=True)):
        is_in = positions == position
        members = is_in.mean(axis=0)
        size = weights @ members
        rows[name] = {
            "risks": limits,
            "rows": size,
            "share": size / weights.sum(),
            "events": weights @ (members * events),
            "predicted": weights @ (is_in * risks).mean(axis=0) / size if size else np.nan,
        } | as_columns({"observed": Share.of(events, members, sample).with_interval()})
    return pd.DataFrame.from_dict(rows, "index").rename_axis("group")
