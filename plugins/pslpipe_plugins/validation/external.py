"""A fixed card on outside data: its performance, how the population has shifted, and new risks for its rules."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd

from pslpipe import Card, DataError, SettingError, registry
from pslpipe.table import Table, WeightSums, read_outcome, survey
from pslpipe_plugins.editing.refitting import basis_for, refitted
from pslpipe_plugins.layout import card_text
from pslpipe_plugins.validation import breakdowns
from pslpipe_plugins.validation.cohort import cohort_of, size_for_judging
from pslpipe_plugins.validation.comparison import comparison_sections, is_trained_on, risks_of_other
from pslpipe_plugins.validation.decisions import HeldOut
from pslpipe_plugins.validation.figures import class_sizes, figure_names, with_intervals, with_spread
from pslpipe_plugins.validation.kinds import kind_of
from pslpipe_plugins.validation.overview import overview, with_further
from pslpipe_plugins.validation.predictions import Predictions, predictions_by_stage
from pslpipe_plugins.validation.results import CORRECTED, Section, Validation, caveats_of
from pslpipe_plugins.validation.sample import Sample, survey_setting
from pslpipe_plugins.validation.sampling import require_rate
from pslpipe_plugins.validation.stability import stability_index
from pslpipe_plugins.validation.subgroups import drift_section, subgroup_sections, subgroups_of


def evaluate(
    card: Any,
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    *,
    groups: Any = None,
    by: str | None = None,
    scorers: Sequence[str] = (),
    compare: Any = None,
    event_rate: float | None = None,
    true_labels: bool = False,
    survey_weights: bool | None = None,
    source: str = "on outside data",
) -> Validation:
    """Judge a card, or a fitted list, on rows that it never saw. Without `y`, only the population's shift is measured.

    For a PU card the labels are taken to be positive-unlabelled too, unless `true_labels` is set. `compare` is
    another card, to be judged on the same rows. `event_rate` is the true one, if these rows were down-sampled.
    `source` says in the titles which rows they are.
    """
    card = getattr(card, "card_", card)
    blind = np.zeros(Table(X).n_rows)
    is_survey = survey_setting(card, survey_weights)
    sample = Sample(X, blind if y is None else y, sample_weight, groups, not true_labels, is_survey)
    sample.require_explained_weights(card)
    if y is not None and groups is None:
        sample = sample.grouped_by(_group_in(sample, card))
    if y is not None and event_rate is None and sample_weight is None:
        require_rate(card, sample.labels(card), assumes_sampled=False)
    sample = sample.at_rate(card, None if y is None else event_rate).counted(None if y is None else card)
    held_out, subgroups = HeldOut.of(card, sample.X), None if by is None else subgroups_of(sample, by, card.columns)
    shifts = {
        "psi": Section(
            "Population stability index, and the largest that sampling alone would give", stability_index(card, sample)
        )
    }
    if subgroups is not None:
        shifts["drift"] = drift_section(card, sample, held_out, subgroups)
    if y is None:
        shifts |= {} if subgroups is None else subgroup_sections(card, sample, held_out, subgroups, None, source)
        return Validation(
            card, {"rows": float(sample.row_weights().sum())}, shifts, ["There is no outcome to judge by."]
        )
    if not card.multiclass and not sample.labels(card).any():
        raise DataError(f"No row has the event, so the card cannot be judged. It is titled “{card_text.title(card)}”.")
    names, is_corrected = figure_names(card, scorers, sample), bool(card.prior) and not true_labels
    is_own = is_trained_on(card, sample)
    rows = ("on its own training rows, so optimistic" if is_own else source) + CORRECTED * is_corrected
    values, variances = np.stack([with_spread(stage, names) for stage in predictions_by_stage(card, sample)], axis=1)
    index = pd.RangeIndex(len(card.stages), name="stage")
    stages = with_intervals(values, variances, index, names, class_sizes(card, sample))
    sections, risks = overview(card, sample, stages, card.default_stage, held_out, rows, rows), held_out.risks[0]
    other, theirs = getattr(compare, "card_", compare), None
    if other is not None:
        sections |= comparison_sections(card, other, sample, held_out, rows)
        theirs = Predictions.of(risks_of_other(other, card, sample)[:, None], card, sample.for_judging(card))
    if not card.multiclass:
        sections["totals"] = breakdowns.at_each_total(card, sample, rows)
    if subgroups is not None:
        sections |= subgroup_sections(card, sample, held_out, subgroups, names, rows)
    cohort, predictions = cohort_of(card, sample), Predictions.of(risks, card, sample)
    notes = [size_for_judging(card, sample), *caveats_of(card, is_corrected)]
    if card.pipeline.get("weights") and sample_weight is None:
        notes.append("The card was fitted with weights, and these rows have none. If they need some, use --weight.")
    if card.outcome.against_rest and not card.outcome.blanks_allowed:
        others = pd.unique(np.asarray(sample.y)[sample.labels(card) == 0])
        notes.append(f"These labels count as no event: {', '.join(map(repr, others.tolist()))}.")
    result = Validation(card, cohort, sections | shifts, notes, predictions, {"external": not is_own}, rows, theirs)
    return with_further(result, sample, held_out)


def recalibrate(
    card: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    calibrator: Any = "smooth",
    survey_weights: bool | None = None,
) -> Card:
    """The same rules, points and default stage, with counts and risks from these fully labelled rows."""
    card = getattr(card, "card_", card)
    settings: dict[str, Any] = {
        "guide": None,
        "pu": None,
        "prior": None,
        "event_rate": None,
        "survey_weights": survey_setting(card, survey_weights),
    }
    basis = basis_for(card, X, y, sample_weight, **settings)
    new = refitted(attrs.evolve(card, min_sensitivity=None), card.questions, basis, card.default_stage, calibrator)
    # The new risks rest on the labels alone.
    used = card.pipeline.get("settings", {}) | {"guide": None, "calibrator": {"name": registry().origin(calibrator)[0]}}
    return attrs.evolve(new, pipeline=card.pipeline | {"settings": used, "recalibrated": True})


def _group_in(sample: Sample, card: Card) -> str | None:
    """The column that identifies repeated people in these rows, if one does."""
    table = Table(sample.X)
    if not table.named:
        return None
    identifiers = survey(table, table.n_rows, "", card.column_named, table.names).identifiers
    groups = {name: table.cells(table.find(name)) for name in identifiers}
    return WeightSums.of(np.zeros(len(sample), np.uint8), 1, None, groups, len(sample)).evidence(True).group


def relabelled(sample: Sample, positive: str, card: Card) -> Sample:
    """The sample with the card's own labels, where this table calls the event `positive`."""
    card.require_two_classes("--positive")
    if kind_of(card):
        raise SettingError("For this kind of card, the outcome must have the labels that it had in training.")
    outcome = card.outcome
    _, labels = read_outcome(sample.y, positive, blanks_allowed=outcome.blanks_allowed or len(set(sample.y)) == 1)
    names = np.array([outcome.classes[1 - outcome.event_position], outcome.event], dtype=object)
    return attrs.evolve(sample, y=names[labels])
