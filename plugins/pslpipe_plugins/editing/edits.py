"""`edit`: a card with the changes that its user has asked for."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

import attrs
import numpy as np

from pslpipe import Card, IntArray, PslpipeWarning, Question, SettingError
from pslpipe.card import whole_steps
from pslpipe.errors import no_such
from pslpipe.pipeline import as_list
from pslpipe.plugin import require_number
from pslpipe.table import Table, cell_key
from pslpipe_plugins.editing.drafts import Draft
from pslpipe_plugins.editing.points import completed
from pslpipe_plugins.editing.refitting import basis_for, named, refitted
from pslpipe_plugins.validation.sampling import event_rate_of, require_rate

ByColumn = Mapping[Any, Any] | None


def edit(
    card: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    cuts: ByColumn = None,
    groups: ByColumn = None,
    points: ByColumn = None,
    missing_points: ByColumn = None,
    drop: Any = None,
    add: Any = None,
    order: Any = None,
    round_to: Any = None,
    **settings: Any,
) -> Card:
    """A new card from a card or a fitted list, with its risks fitted again on `X` and `y`. The rest stays as it was.

    Parameters
    ----------
    cuts : a column's new cuts. 65 parts "up to 65" from "over 65", and ">=65" parts "under 65" from "from 65".
    groups : a column's new bands, as lists of categories. Those that are not named make one more band, the first.
    points : the points of each of a column's bands, from the lowest values up, or in the order of its groups. A question
        with new bands gets new points unless they are given.
    missing_points : a column's points for "not known".
    drop, add : columns to stop asking for, and to ask for last.
    order : columns to ask for first, in this order.
    round_to : a step to round all cuts to, or a mapping from columns to steps.
    settings : for the rows, as in `ProbabilisticScoringList`: `survey_weights`, `event_rate`, `group`, `missing_values`
        or `labels`.
    """
    card = getattr(card, "card_", card)
    if card.pipeline.get("weights") and sample_weight is None:
        raise SettingError("This card was fitted with weights. Give them again as sample_weight, or 1 for none.")
    table = Table(named(card, X))
    added = [table.names[table.find(name)] for name in as_list(add)]
    basis = basis_for(card, X, y, sample_weight, added, **settings)
    if "event_rate" not in settings and sample_weight is None:
        require_rate(card, basis.cohort.labels, assumes_sampled=True)
    drafts = Drafts(card, [Draft(question.source, question) for question in card.questions])
    drafts.choose(as_list(drop), [Draft(basis.cohort.columns[name], None) for name in added], as_list(order))
    for name, values in (cuts or {}).items():
        drafts.one(name).cut_at(values)
    for name, values in (groups or {}).items():
        drafts.one(name).group_as(values)
    drafts.round_to(round_to)
    step = drafts.give_points(points or {}, missing_points or {})

    kept = tuple(draft.old if draft.is_untouched else None for draft in drafts.all)
    if (kept, drafts.default_stage()) == (card.questions, card.default_stage):
        return cast(Card, card)
    drafts.all.sort(key=lambda draft: draft in drafts.idle)
    questions = completed(card, drafts.all, basis, step, drafts.default_stage())
    new = refitted(card, questions, basis, drafts.default_stage())
    for notice in _notices(new, drafts.all):
        warnings.warn(notice, PslpipeWarning, stacklevel=2)
    edits = [*card.pipeline.get("edits", ()), *changes(card, new)]
    used = card.pipeline.get("settings", {}) | {"event_rate": settings.get("event_rate", event_rate_of(card))}
    return attrs.evolve(new, pipeline=card.pipeline | {"edits": edits, "settings": used})


@attrs.define
class Drafts:
    """A card's questions while they are being edited. `idle` are those beyond its default stage."""

    card: Card
    all: list[Draft]
    idle: list[Draft] = attrs.field()

    @idle.default
    def _beyond_default(self) -> list[Draft]:
        return self.all[self.card.default_stage :]

    def on(self, name: Any) -> list[Draft]:
        """A column may be given by its label too. To name it is to want it asked."""
        name = self.card.inputs[name] if isinstance(name, int) and 0 <= name < len(self.card.inputs) else name
        found = [
            draft
            for draft in self.all
            if cell_key(name) in (cell_key(draft.source.name), cell_key(draft.source.caption.label))
        ]
        for whole in (
            d.old
            for d in self.all
            if not found and d.old and cell_key(name) in (cell_key(c.name) for c in d.old.sources)
        ):
            raise SettingError(
                f"{name!r} is one part of the item {whole.column!r}. Name that item to drop it or give it points. To "
                "change its conditions, change the score's table and run cascadize again."
            )
        if not found:
            raise SettingError(no_such("question on the card called", name, [draft.source.name for draft in self.all]))
        self.idle = [draft for draft in self.idle if draft not in found]
        return found

    def one(self, name: Any) -> Draft:
        """A card of format 1 may ask for a column several times, and then keeps only the first."""
        first, *others = self.on(name)
        if others:
            self.all = [draft for draft in self.all if draft not in others]
            first.old = _joined([draft.old for draft in (first, *others) if draft.old])
        return first

    def choose(self, dropped: Sequence[Any], added: Sequence[Draft], first: Sequence[Any]) -> None:
        gone = [draft for name in dropped for draft in self.on(name)]
        self.all = [draft for draft in self.all if draft not in gone]
        for draft in added:
            if any(other.source.name == draft.source.name for other in self.all):
                raise SettingError(f"The card already asks for {draft.source.name!r}.")
            self.all.append(draft)
        self.all = list(dict.fromkeys([*(draft for name in first for draft in self.on(name)), *self.all]))

    def round_to(self, steps: Any) -> None:
        if steps is not None and not isinstance(steps, Mapping):
            asked = [draft for draft in self.all if draft not in self.idle and draft.source.kind == "number"]
            steps = {draft.source.name: steps for draft in asked if draft.old or draft.division}
        for name, step in (steps or {}).items():
            require_number(f"The step for {name!r}", step, 1e-300)
            if (draft := self.one(name)).source.kind != "number" or not (draft.old or draft.division):
                raise SettingError(f"{name!r} has no cuts to round.")
            draft.round_to(step)

    def give_points(self, points: Mapping[Any, Any], missing: Mapping[Any, Any]) -> float:
        """Returns the step in which all points are whole."""
        given = [value for values in (*points.values(), *missing.values()) for value in np.ravel(values).tolist()]
        step, width = whole_steps([*given, abs(self.card.step)]) * np.sign(self.card.step), len(self.card.stages[0])

        def in_steps(values: Any) -> IntArray:
            return np.asarray(np.rint(np.reshape(values, (-1, width)).T / step), int)

        for name, values in points.items():
            draft = self.one(name)
            if draft.old is None and draft.division is None:
                raise SettingError(f"To give the points of the new question {name!r}, give its cuts or groups too.")
            if np.size(values) != width * draft.n_bands():
                bands = "; ".join(map(str, draft.numbered().bands))
                raise SettingError(f"{name!r} needs points for each of its {draft.n_bands()} bands: {bands}.")
            draft.points = in_steps(values)
        for draft in self.all if not self.card.is_searched else ():
            # A published score's points are its author's, and stay if its cuts only move.
            if draft.needs_points and draft.old and draft.old.limits and draft.n_bands() == len(draft.old.limits) + 1:
                draft.points = draft.old.in_steps_of(step).points_by_answer[:, draft.old.band_of_level]
        for name, values in missing.items():
            if np.size(values) != width:
                raise SettingError(f"{name!r} needs {width} number(s) of points for a value that is not known.")
            self.one(name).missing = in_steps(values)[:, 0]
        return float(step)

    def default_stage(self) -> int:
        return len(self.all) - len(self.idle)


def _joined(questions: Sequence[Question]) -> Question:
    rules = tuple(rule for question in questions for rule in question.rules)
    missing = tuple(np.sum([question.class_missing for question in questions], axis=0).tolist())
    return attrs.evolve(questions[0], rules=rules, class_missing=missing)


def changes(old: Card, new: Card) -> list[str]:
    """The differences between the cards in words, for the card's record."""
    before, after = ({q.column: q for q in card.questions[: card.default_stage]} for card in (old, new))
    found = [f"dropped {question.title}" for name, question in before.items() if name not in after]
    for name, question in after.items():
        if name not in before:
            found.append(f"added {question.title}")
        elif _bands(question) != _bands(before[name]):
            found.append(f"new bands for {question.title}")
        elif _points(question) != _points(before[name]):
            found.append(f"new points for {question.title}")
    if [name for name in before if name in after] != [name for name in after if name in before]:
        found.append("a new order")
    return found


def _bands(question: Question) -> set[str]:
    return set(map(str, question.bands))


def _points(question: Question) -> tuple[dict[str, Any], Any]:
    return {str(band): band.points for band in question.bands}, question.missing_points


def _notices(card: Card, drafts: Sequence[Draft]) -> Iterator[str]:
    for question, counts, draft in zip(card.questions, card.answer_counts, drafts, strict=True):
        changed = not draft.is_untouched
        if changed and question.source.kind != "number" and question.not_known < draft.n_bands():
            yield f"In {question.column!r}, groups with the same points make one band. Give points to keep them apart."
        if changed and (empty := [str(band) for band, count in zip(question.bands, counts, strict=False) if not count]):
            yield f"In {question.column!r}, no row is {' or '.join(empty)}. Check the unit of the cuts."
        elif changed and not np.ptp(question.points_by_answer[:, :-1], axis=1).any():
            yield f"All bands of {question.column!r} have the same points, so it adds nothing. Give it points, or drop it."
    if card.default_stage and all(np.ptp(table.risks) < 1e-6 for table in card.stages[card.default_stage]):
        yield "Every total has the same risk. The points may go against the data."
