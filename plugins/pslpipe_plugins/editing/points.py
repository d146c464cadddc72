"""Bands and points for the questions that an edit has left open, beside those that stay as they are."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from pslpipe import Card, DataError, FloatArray, IntArray, Question
from pslpipe.card import answers_of
from pslpipe_plugins.banding.divisions import Terms, division_by
from pslpipe_plugins.banding.effects import Effects, fit_effects
from pslpipe_plugins.banding.questions import Division
from pslpipe_plugins.editing.drafts import Draft
from pslpipe_plugins.editing.refitting import Basis

# For an added question: on a guide's labels, which hold little noise, and on the real ones.
GUIDED, UNGUIDED = Terms(1.0, 2.5, 0.02, 4), Terms(3.0, 6.0, 0.02, 4)
# The log odds that a point is worth, where the card does not say.
USUAL_WORTH, LEAST_WORTH = 0.3, 0.005
LEAST_GAPS = 5.0  # rows, to learn their points from


def completed(card: Card, drafts: Sequence[Draft], basis: Basis, step: float, stage: int) -> list[Question]:
    """The drafts as questions, of which `stage` are asked. `step` may be finer than the card's."""
    settled = {id(draft): _as_given(draft, card, basis, step) for draft in drafts if not draft.needs_points}
    open_drafts = [draft for draft in drafts if draft.needs_points]
    totals = _totals([settled[id(draft)] for draft in drafts[:stage] if not draft.needs_points], basis)
    for draft in open_drafts:
        draft.division = draft.division or _new_division(draft, totals, basis)
    if open_drafts:
        answers = np.array([_answers(draft, basis) for draft in open_drafts])
        sizes = [draft.n_bands() + 1 for draft in open_drafts]
        by_class = []
        for k, old_totals in enumerate(_totals(card.questions[: card.default_stage], basis)):
            fit = _fit(answers, sizes, totals[k], basis, k)
            old_worth = _fit(answers[:0], [], old_totals, basis, k).slope * step / card.step
            by_class.append([effect / _worth(fit.slope, old_worth) for effect in fit.by_question])
        for draft, given, effects in zip(open_drafts, answers, zip(*by_class, strict=True), strict=True):
            counts = np.bincount(given, basis.weights, draft.n_bands() + 1).astype(float)
            settled[id(draft)] = draft.question(_rounded(draft, np.array(effects), counts, card, step), step)
    return [settled[id(draft)] for draft in drafts]


def _as_given(draft: Draft, card: Card, basis: Basis, step: float) -> Question:
    if draft.old and draft.points is None:
        old = draft.old.in_steps_of(step)
        return old if draft.missing is None else attrs.evolve(old, class_missing=tuple(draft.missing.tolist()))
    assert draft.points is not None
    counts = np.bincount(_answers(draft, basis), basis.weights, draft.n_bands() + 1).astype(float)
    return draft.question(np.column_stack([draft.points, _missing(draft, draft.points, counts, card, step)]), step)


def _missing(draft: Draft, bands: IntArray, counts: FloatArray, card: Card, step: float) -> IntArray:
    """The user's points for "not known", or the mean of the known cases. A published score keeps its own, or gives none."""
    if draft.missing is not None:
        return draft.missing
    if card.is_searched:
        return np.asarray(np.rint(bands @ counts[:-1] / max(float(counts[:-1].sum()), 1e-300)), int)
    return np.array(draft.old.in_steps_of(step).class_missing) if draft.old else 0 * bands[:, 0]


def _rounded(draft: Draft, effects: FloatArray, counts: FloatArray, card: Card, step: float) -> IntArray:
    """The band with the fewest points, as people see them, keeps the points that it had, or has none."""
    seen = np.flatnonzero(counts[:-1])
    if not len(seen):
        raise DataError(f"No row has a value of {draft.source.name!r}.")
    # A band without rows has no effect of its own, and follows the nearest that has some.
    effects[:, :-1] = effects[:, seen[np.abs(np.arange(len(counts) - 1)[:, None] - seen).argmin(axis=1)]]
    fewest = np.min if step > 0 else np.max
    points: IntArray = np.rint(effects - fewest(effects[:, :-1], axis=1, keepdims=True)).astype(int)
    if draft.old:
        points += fewest(draft.old.in_steps_of(step).points_by_answer[:, :-1], axis=1, keepdims=True)
    if draft.missing is None and card.is_searched and counts[-1] >= LEAST_GAPS:
        points[:, -1] = points[:, -1].clip(points[:, :-1].min(axis=1), points[:, :-1].max(axis=1))
    else:
        points[:, -1] = _missing(draft, points[:, :-1], counts, card, step)
    return points


def _worth(among_others: float, before: float) -> float:
    """What the other questions' points are worth, unless too few of them are left to tell."""
    before = before if before > LEAST_WORTH else USUAL_WORTH
    return among_others if before / 2 < among_others < 2 * before else before


def _new_division(draft: Draft, totals: FloatArray, basis: Basis) -> Division:
    """Bands for an added column, from what it adds to the other questions for the class that it says most about."""
    bins, weights = basis.rows.bins, basis.weights
    c, terms = bins.find(draft.source.name), UNGUIDED if basis.labels is None else GUIDED
    by_class: list[tuple[Any, Any, Any]] = []
    for k, shares in enumerate(basis.shares):
        risks = _fit(np.empty((0, len(weights)), int), [], totals[k], basis, k).risks
        moments = (weights * (shares - risks), weights * risks * (1 - risks), weights / weights.sum())
        residuals, curvatures, sizes = (np.bincount(basis.rows.codes[c], part, bins.sizes[c])[:-1] for part in moments)
        by_class.append((residuals / (curvatures + 0.1), curvatures, sizes))
    strongest = max(by_class, key=lambda found: float(found[1] @ found[0] ** 2))
    division = division_by(bins, c, *strongest, terms)
    if len(division) + (draft.source.kind == "number") < 2:  # the user wants it asked, however little it adds
        division = division_by(bins, c, *strongest, Terms(-1e-9, -1e-9, 0.0, 2))
    return division


def _answers(draft: Draft, basis: Basis) -> IntArray:
    numbered = draft.numbered()
    return np.asarray(numbered.points_by_answer[0].take(numbered.answers_in(basis.cohort.values)))


def _totals(questions: Sequence[Question], basis: Basis) -> FloatArray:
    totals = np.zeros(basis.shares.shape)
    for question, answers in zip(questions, answers_of(questions, basis.cohort.values, totals.shape[1]), strict=True):
        totals += question.points_by_answer.take(answers, axis=1)
    return totals


def _fit(answers: IntArray, sizes: Sequence[int], totals: FloatArray, basis: Basis, k: int) -> Effects:
    return fit_effects(answers, sizes, basis.shares[k], basis.weights, totals)
