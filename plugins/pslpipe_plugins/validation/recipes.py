"""How a card is made again from other rows: by the whole search, or for given questions by fitting only their risks."""

import warnings
from collections.abc import Sequence
from typing import Any, cast

import attrs

from pslpipe import Card, PslpipeWarning, SettingError
from pslpipe.pipeline import as_seed
from pslpipe.table import CohortReader, Column
from pslpipe_plugins.editing.refitting import basis_for, learner_for, reader_for, refitted
from pslpipe_plugins.validation.kinds import kind_of
from pslpipe_plugins.validation.sample import Sample


@attrs.frozen(eq=False)
class Recipe:
    """`learner` has the settings, and `reader` reads the candidate `columns`. `group` ties rows together."""

    card: Card
    learner: Any
    reader: CohortReader
    columns: Sequence[Column]
    group: str | None
    searches: bool = True

    @property
    def seed(self) -> int:
        return as_seed(self.learner.random_state)

    @property
    def is_optimistic(self) -> bool:
        """Whether the questions came from a search or an edit that no refit repeats."""
        return not self.searches and (self.card.is_searched or bool(self.card.pipeline.get("edits")))

    def card_from(self, rows: Sample) -> Card:
        card, settings = self.card, dict[str, Any]()
        if card.prior:  # a fold may not determine the prior that the whole table did, and may hold a few more labels
            settings["prior"] = max(card.prior.share, float(rows.labels(card).mean()))
        with warnings.catch_warnings(action="ignore", category=PslpipeWarning):  # the whole fit has said it
            if self.searches:
                return cast(Card, self.learner.with_params(**settings).fit(rows.X, rows.y, rows.weights).card_)
            basis = basis_for(card, rows.X, rows.y, rows.weights, survey_weights=bool(rows.survey), **settings)
            return refitted(card, card.questions, basis, card.default_stage)


def recipe_of(model: Any, sample: Sample) -> Recipe:
    """The recipe that remakes a fitted list, or a card."""
    if isinstance(model, Card):
        learner = learner_for(model, sample.X, guide=None, survey_weights=sample.survey)
        reader = reader_for(model, learner)
        cohort = reader.read(sample.X, sample.y, sample.weights)
        return Recipe(model, learner, reader, list(cohort.columns.values()), cohort.evidence.group, searches=False)
    if not hasattr(model, "card_"):
        raise SettingError("Fit the list before validating it.")
    learner = refit_template(model)
    return Recipe(model.card_, learner, learner.settings().planner(), model.columns_, model.group_)


def refit_template(fitted: Any) -> Any:
    """The settings, with only the columns' types carried over, so that a rare code is no number in one fold."""
    kinds = {
        kind: [column.name for column in fitted.columns_ if column.kind == kind] for kind in ("category", "number")
    }
    return fitted.with_params(
        categorical=kinds["category"],
        numeric=kinds["number"],
        ignore=list(fitted.left_out_),
        group=fitted.group_,
        labels=fitted.settings().labels,  # read once, since a worker may not see the file
        outcome=kind_of(fitted.card_) or fitted.outcome,
        survey_weights=bool(fitted.survey_weights),
    )
