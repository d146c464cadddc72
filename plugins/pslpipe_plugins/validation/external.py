"""A fixed card on outside data: its performance, how the population has shifted, and new risks for its rules."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd

from pslpipe import Card, DataError
from pslpipe.pipeline import card_from_questions
from pslpipe.table import Cohort, Table, WeightSums, read_outcome, survey
from pslpipe_plugins.validation import breakdowns
from pslpipe_plugins.validation.cohort import cohort_of, size_for_judging
from pslpipe_plugins.validation.decisions import HeldOut
from pslpipe_plugins.validation.figures import class_sizes, figure_names, with_intervals, with_spread
from pslpipe_plugins.validation.overview import overview
from pslpipe_plugins.validation.predictions import Predictions, predictions_by_stage
from pslpipe_plugins.validation.results import CORRECTED, Section, Validation, caveats_of
from pslpipe_plugins.validation.sample import Sample
from pslpipe_plugins.validation.stability import stability_index


def evaluate(
    card: Any,
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    *,
    groups: Any = None,
    by: str | None = None,
    scorers: Sequence[str] = (),
    true_labels: bool = False,
    survey_weights: bool | None = None,
) -> Validation:
    """Judge a card, or a fitted list, on rows that it never saw. Without `y`, only the population's shift is measured.

    For a PU card the labels are taken to be positive-unlabelled too, unless `true_labels` is set.
    """
    card = getattr(card, "card_", card)
    blind = np.zeros(Table(X).n_rows)
    is_survey = survey_setting(card, survey_weights)
    sample = Sample(X, blind if y is None else y, sample_weight, groups, not true_labels, is_survey)
    sample.require_explained_weights(card)
    if y is not None and groups is None:
        sample = sample.grouped_by(_group_in(sample, card))
    sample = sample.counted(None if y is None else card)
    shift = Section("Population stability index, beside the most that chance gives", stability_index(card, sample))
    if y is None:
        return Validation(
            card, {"rows": float(sample.row_weights().sum())}, {"psi": shift}, ["There is no outcome to judge by."]
        )
    if not card.multiclass and not sample.labels(card).any():
        raise DataError(f"No row has the outcome {card.outcome.event!r}, so the card cannot be judged.")
    names, is_corrected = figure_names(card, scorers, sample), bool(card.prior) and not true_labels
    rows, held_out = f"on outside data{CORRECTED if is_corrected else ''}", HeldOut.of(card, sample.X)
    values, variances = np.stack(
        [with_spread(stage, sample, names) for stage in predictions_by_stage(card, sample)], axis=1
    )
    index = pd.RangeIndex(len(card.stages), name="stage")
    stages = with_intervals(values, variances, index, names, class_sizes(card, sample))
    sections, risks = overview(card, sample, stages, card.default_stage, held_out, rows, rows), held_out.risks[0]
    if not card.multiclass:
        sections["totals"] = breakdowns.at_each_total(card, sample, rows)
    if by is not None:
        frame = breakdowns.by_subgroup(card, sample, risks, breakdowns.subgroups_of(sample, by, card.columns), names)
        sections["subgroups"] = Section(f"The whole card by subgroup, {rows}", frame)
    cohort, predictions = cohort_of(card, sample), Predictions.of(risks, card, sample)
    notes = [size_for_judging(card, sample), *caveats_of(card, is_corrected)]
    if card.outcome.against_rest and not card.outcome.blanks_allowed:
        others = pd.unique(np.asarray(sample.y)[sample.labels(card) == 0])
        notes.append(f"These labels count as no event: {', '.join(map(repr, others.tolist()))}.")
    return Validation(card, cohort, sections | {"psi": shift}, notes, predictions, {"external": True}, rows)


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
    sample = Sample(X, y, sample_weight, survey=survey_setting(card, survey_weights))
    sample.require_explained_weights(card)
    sample = sample.take(sample.row_weights() > 0)
    outcome = attrs.evolve(card.outcome, blanks_allowed=False)
    labels = outcome.encode(sample.y)
    if len(np.unique(labels)) < len(outcome.classes):
        raise DataError("Recalibration needs cases of every class.")
    values = card.read(sample.X, -1)
    table, group = Table(sample.X), _group_in(sample, card)
    groups = {group: table.cells(table.find(group))} if group else {}
    sums = WeightSums.of(labels, len(outcome.classes), sample.row_weights(), groups, len(sample))
    evidence = sums.evidence(sample.frequencies)
    weights = sample.row_weights() * evidence.scale
    cohort = Cohort(table, dict(card.column_named), values, outcome, labels, weights, evidence)
    new = card_from_questions(card.questions, cohort, calibrator=calibrator)
    pipeline = new.pipeline | {"recalibrated_from": card.pipeline}
    kept = ("inputs", "named_inputs", "default_stage", "extensions", "threshold", "risk_groups")
    return attrs.evolve(new, pipeline=pipeline, **{name: getattr(card, name) for name in kept})


def _group_in(sample: Sample, card: Card) -> str | None:
    """The column that identifies repeated people in these rows, if one does."""
    table = Table(sample.X)
    if not table.named:
        return None
    identifiers = survey(table, table.n_rows, "", card.column_named, table.names).identifiers
    groups = {name: table.cells(table.find(name)) for name in identifiers}
    return WeightSums.of(np.zeros(len(sample), np.uint8), 1, None, groups, len(sample)).evidence(True).group


def survey_setting(card: Card, said: bool | None) -> bool | None:
    """Whether whole weights are survey weights: as said now, or else as in the fit."""
    return card.pipeline.get("settings", {}).get("survey_weights") if said is None else said


def relabelled(sample: Sample, positive: str, card: Card) -> Sample:
    """With the card's own labels, where this table calls the event `positive`."""
    card.require_two_classes("--positive")
    outcome = card.outcome
    _, labels = read_outcome(sample.y, positive, blanks_allowed=outcome.blanks_allowed or len(set(sample.y)) == 1)
    names = np.array([outcome.classes[1 - outcome.event_position], outcome.event], dtype=object)
    return attrs.evolve(sample, y=names[labels])
