"""New risks for a card's questions, on the same terms as the fit that made it."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
import pandas as pd

from pslpipe import Card, DataError, Learner, Question, SoftLabels
from pslpipe.binning import Planner
from pslpipe.counts import CodedRows
from pslpipe.pipeline import Target, card_from_questions, prepare_fit, recorded
from pslpipe.table import Cohort, Table
from pslpipe_plugins.validation.kinds import kind_of

# The settings that say how the other columns are read, for the guide.
BY_COLUMN = ("categorical", "numeric", "include", "ignore", "ordered")


class Basis(NamedTuple):
    """Rows as a card's fit saw them. `labels` are the soft ones that its points and risks follow, if it had any."""

    cohort: Cohort
    rows: CodedRows
    target: Target
    labels: SoftLabels | None

    @property
    def shares(self) -> Any:
        """Each row's part as an event, at `[column of points, row]`."""
        scored = np.array(self.cohort.outcome.scored)
        return (self.cohort.labels == scored[:, None]) * 1.0 if self.labels is None else self.labels.shares.T[scored]

    @property
    def weights(self) -> Any:
        return self.rows.row_weights()


def learner_for(card: Card, X: Any, added: Collection[Any] = (), **settings: Any) -> Learner:
    """A learner that reads the table as the card's own did.

    It sees the other training columns only if a guide needs them.
    """
    used, names = card.pipeline.get("settings", {}), Table(X).names
    guide = recorded(card, "guide") and "auto"
    wanted = {names[Table(X).find(name)] for name in (*card.column_named, *added)}
    seen = wanted | (set(card.inputs) - set(used.get("ignore") or ()) if guide else set())
    declared = {name: [column for column in used.get(name) or () if column in seen & set(names)] for name in BY_COLUMN}
    markers = used.get("missing_values") or ()
    return Learner(
        guide=guide,
        outcome=kind_of(card),
        pu=recorded(card, "pu") if card.prior else None,
        prior=card.prior.share if card.prior else None,
        positive=None if kind_of(card) else card.outcome.event,
        categorical=declared["categorical"],
        numeric=declared["numeric"],
        ordered={name: used["ordered"][name] for name in declared["ordered"]},
        include=[*declared["include"], *added],
        ignore=[name for name in names if name not in seen],
        missing_values={name: markers[name] for name in markers if name in names}
        if isinstance(markers, dict)
        else markers,
        event_rate=used.get("event_rate"),
        special_values={
            name: {s["value"]: s["label"] for s in values}
            for name, values in (used.get("special_values") or {}).items()
            if name in seen & set(names)
        },
        survey_weights=used.get("survey_weights"),
        group=used.get("group", "auto") if used.get("group") in (*names, None) else "auto",
        random_state=used.get("random_state", 0),
    ).set_params(**settings)


def named(card: Card, X: Any) -> Any:
    """An array as a frame with the card's names."""
    table = Table(X)
    if table.named or not card.named_inputs:
        return X
    if len(table.names) != len(card.inputs):
        raise DataError(f"X has {len(table.names)} columns, but the card was made from {len(card.inputs)}.")
    return pd.DataFrame(dict(zip(card.inputs, table.all_cells, strict=True)), table.index)


def reader_for(card: Card, learner: Learner) -> Planner:
    planner = attrs.evolve(learner.settings().planner(), known=card.columns)
    if learner.outcome is not None:
        return planner
    outcome = attrs.evolve(card.outcome, blanks_allowed=learner.pu is not None)
    return attrs.evolve(planner, read_outcome=lambda y, _: (outcome, outcome.encode(y)))


def basis_for(
    card: Card, X: Any, y: Any, sample_weight: Any = None, added: Collection[Any] = (), **settings: Any
) -> Basis:
    """`added` are further columns that will be asked for, and `settings` overrule those of the card's own fit."""
    X = named(card, X)
    learner = learner_for(card, X, added or card.inputs[: not card.questions], **settings)
    planner = reader_for(card, learner)
    cohort = planner.read(X, y, sample_weight)
    if len(np.unique(cohort.labels)) < len(cohort.outcome.classes):
        raise DataError("Fitting a card's risks needs cases of every class.")
    cohort = attrs.evolve(
        cohort, outcome=attrs.evolve(cohort.outcome, name=card.outcome.name, caption=card.outcome.caption)
    )
    rows, target, labels = prepare_fit(learner.settings(), planner, cohort)
    # A guide that finds no signal would flatten a card that the user has asked for.
    has_signal = labels is not None and (labels.columns is None or len(labels.columns) > 0)
    return Basis(cohort, rows, target, labels if has_signal else None)


def refitted(
    card: Card, questions: Sequence[Question], basis: Basis, default_stage: int, calibrator: Any = None
) -> Card:
    """The card with these questions, and with its user's choices as they were."""
    calibrator = calibrator or recorded(card, "calibrator") or "smooth"
    new = card_from_questions(questions, basis.cohort, basis.target, soft_labels=basis.labels, calibrator=calibrator)
    inputs = (*card.inputs, *(name for name in new.column_named if name not in card.inputs))
    kept = {name: getattr(card, name) for name in ("named_inputs", "pipeline", "threshold", "risk_groups")}
    # What a plugin had to say on the old card, such as its scale, may no longer be true.
    extensions = {name: content for name, content in card.extensions.items() if name != "layout"} | new.extensions
    new = attrs.evolve(new, inputs=inputs, default_stage=default_stage, extensions=extensions, **kept)
    return new.with_choices(min_sensitivity=card.min_sensitivity)
