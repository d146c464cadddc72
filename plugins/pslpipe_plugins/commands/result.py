"""What `pslpipe run` prints below a fitted card."""

from typing import Any

import attrs
import click
import numpy as np

from pslpipe import Card, Learner
from pslpipe.card import to_dict
from pslpipe.cli import print_json
from pslpipe.pipeline import FAMILIES
from pslpipe_plugins.commands.table_output import beside_inputs, write_table
from pslpipe_plugins.layout.words import paragraph
from pslpipe_plugins.validation.sample import Sample


@attrs.define
class Run:
    """A finished fit, with the sections that will be printed below its card: as text, and as JSON."""

    estimator: Learner
    sample: Sample
    text: list[str] = attrs.field(factory=list)
    content: dict[str, Any] = attrs.field(factory=dict)

    def count_questions(self) -> None:
        card = self.estimator.card_
        if card.threshold is None:
            return
        stages, weights = card.decide(self.sample.X)["stage"].to_numpy(), self.sample.row_weights()
        asked = list(map(len, card.columns_by_stage))
        questions, cost = (
            float(np.average(np.take(by_stage, stages), weights=weights)) for by_stage in (asked, card.stage_costs)
        )
        n_asked, whole_cost = asked[card.default_stage], card.stage_costs[card.default_stage]
        price = f",\nat a mean cost of {cost:.3g} of {whole_cost:.3g}" if self.estimator.costs is not None else ""
        if n_asked:
            self.text.append(
                f"Stopping early, the training cases need {questions:.1f} of the {n_asked} questions on average{price}."
            )
        self.content["early_stopping"] = {"threshold": card.threshold, "mean_questions": questions, "mean_cost": cost}

    def write_ranking(self, path: str) -> None:
        ranking = self.estimator.unlabelled_proba_
        assert ranking is not None
        write_ranked_rows(path, self.sample.X.loc[ranking.index], probability=ranking.to_numpy())

    def print(self, as_json: bool) -> None:
        card = self.estimator.card_
        if as_json:
            print_json(
                {
                    "card": to_dict(card),
                    "left_out": self.estimator.left_out_,
                    "dropped_rows": self.sample.n_dropped,
                    **self.content,
                }
            )
        else:
            click.echo("\n\n".join([card.describe(), _pipeline(card), *self.text]))


def write_ranked_rows(path: str, rows: Any, **figures: Any) -> None:
    """The rows as CSV, after their numbers and the `figures`."""
    scored = {"row": rows.index.to_numpy(), **figures}
    write_table([scored | beside_inputs({name: cells.values for name, cells in rows.items()}, scored)], path)


def write_ranks(path: str, rows: Any) -> None:
    """Write the rows with their ranks. Without a prior there is no figure that could pass for a probability."""
    write_ranked_rows(path, rows, rank=np.arange(1, len(rows) + 1))


def _pipeline(card: Card) -> str:
    used = card.pipeline["settings"]
    parts = [f"{name.replace('_', ' ')} {used[name]['name']}" for name in FAMILIES if used.get(name)]
    return paragraph(f"Made with {', '.join(parts)}.")
