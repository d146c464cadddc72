"""What `pslpipe run` prints below a fitted card."""

import functools
from typing import Any

import attrs
import click
import numpy as np
import pandas as pd

from pslpipe.assessment.predictions import HEADLINE_SCORERS, predictions_by_stage
from pslpipe.assessment.resampling import folds_of, refits, stage_index, stage_rows
from pslpipe.assessment.sample import Sample
from pslpipe.card import storage
from pslpipe.card.model import Card
from pslpipe.card_text import aligned, stage_label
from pslpipe.cli.main import notice
from pslpipe.cli.shared import print_json, progress
from pslpipe.cli.table_output import beside_inputs, write_table
from pslpipe.errors import DataError, SettingError
from pslpipe.estimator import ProbabilisticScoringList
from pslpipe.plugin.parameters import as_seed

HEADINGS = {"auc": "AUC", "brier": "Brier", "log-loss": "log loss"}


@attrs.define
class Run:
    """A finished fit, with the sections that will be printed below its card: as text, and as JSON."""

    estimator: ProbabilisticScoringList
    sample: Sample
    n_folds: int
    threshold: float
    validated: bool = False  # set by a step that has given the figures itself
    text: list[str] = attrs.field(factory=list)
    content: dict[str, Any] = attrs.field(factory=dict)

    def count_questions(self) -> None:
        card = self.estimator.card_
        if card.multiclass:
            return
        stages, weights = card.decide(self.sample.X, self.threshold)["stage"].to_numpy(), self.sample.row_weights()
        asked = [len({rule.column for rule in card.rules[:stage]}) for stage in range(len(card.stages))]
        questions, cost = (
            float(np.average(np.take(own, stages), weights=weights)) for own in (asked, card.stage_costs)
        )
        self.text.append(
            f"Stopping early, the training cases need {questions:.1f} of the {asked[card.default_stage]} questions on "
            f"average,\nat a mean cost of {cost:.3g} of {card.stage_costs[card.default_stage]:.3g}."
        )
        self.content["early_stopping"] = {"threshold": self.threshold, "mean_questions": questions, "mean_cost": cost}

    def cross_validate(self) -> None:
        if self.validated or self.n_folds < 2:
            return
        card = self.estimator.card_
        sample = self.sample.counted(card).unfolded(self.estimator.columns_)
        try:
            folds = folds_of(sample, card.outcome.encode(sample.y), self.n_folds, as_seed(self.estimator.random_state))
            measure, by_fold = functools.partial(_held_out_scores, n_rules=len(card.rules)), []
            with progress("Cross-validating", len(folds)) as advance:
                for scores in refits(self.estimator, sample, folds, measure):
                    by_fold.append(scores)
                    advance()
        except (DataError, SettingError) as error:
            notice(f"The card is not cross-validated. {error}")
            return
        mean = pd.DataFrame(
            np.ma.masked_invalid(by_fold).mean(axis=0).filled(np.nan),
            stage_index(len(card.rules)),
            list(HEADLINE_SCORERS),
        )
        rows = [["stage", *HEADINGS.values()]] + [
            [stage if isinstance(stage, str) else stage_label(card, stage), *(f"{value:.3f}" for value in values)]
            for stage, *values in mean.itertuples()
        ]
        self.text.append(
            f"Cross-validated performance{', corrected for the prior' if card.prior else ''}: "
            f"the mean of {len(folds)} folds, each with a card of its own\n"
            f'{aligned(rows)}\n"default" is each fold\'s own default stage.'
        )
        self.content["cross_validation"] = {
            "folds": len(folds),
            "corrected_for_prior": bool(card.prior),
            "stages": mean.reset_index().to_dict("records"),
        }

    def write_ranking(self, path: str) -> None:
        ranking = self.estimator.unlabelled_proba_
        assert ranking is not None
        write_ranked_rows(path, self.sample.X.loc[ranking.index], probability=ranking.to_numpy())

    def print(self, as_json: bool) -> None:
        card = self.estimator.card_
        if as_json:
            print_json({"card": storage.to_dict(card), "left_out": self.estimator.left_out_, **self.content})
        else:
            click.echo("\n\n".join([card.describe(threshold=self.threshold), _pipeline(card), *self.text]))


def write_ranked_rows(path: str, rows: Any, **figures: Any) -> None:
    """The rows as CSV, after their numbers and the `figures`."""
    scored = {"row": rows.index.to_numpy(), **figures}
    write_table([scored | beside_inputs({name: cells.values for name, cells in rows.items()}, scored)], path)


def write_ranks(path: str, rows: Any) -> None:
    """Without a prior there is only an order, and no figure that could pass for a probability."""
    write_ranked_rows(path, rows, rank=np.arange(1, len(rows) + 1))


def _held_out_scores(card: Card, train: Sample, test: Sample, n_rules: int) -> Any:
    scores = np.array([[stage.score(name) for name in HEADLINE_SCORERS] for stage in predictions_by_stage(card, test)])
    return scores[stage_rows(card, n_rules)]


def _pipeline(card: Card) -> str:
    used = card.pipeline["settings"]
    parts = [
        f"{name.replace('_', ' ')} {used[name]['name']}" for name in ProbabilisticScoringList._families if used[name]
    ]
    return f"Made with {', '.join(parts)}."
