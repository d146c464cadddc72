"""From log odds to the lenders' scale."""

from collections.abc import Sequence

import attrs
import numpy as np
from scipy.special import expit

from pslpipe import Card, FloatArray, SoftLabels, number_option
from pslpipe.counts import fit_intercept
from pslpipe.pipeline import card_from_questions
from pslpipe.table import Cohort
from pslpipe_plugins.credit.characteristics import Characteristic

# A card's whole points rise with the risk, and a score falls.
STEP = -1.0


@attrs.frozen
class Scale:
    points: float = number_option(600, -5000, 5000)
    odds: float = number_option(50, 1e-6, 1e6)
    double_every: float = number_option(20, 1, 200)

    @property
    def per_log_odds(self) -> float:
        return float(self.double_every / np.log(2))

    def log_odds_of_bad(self, scores: FloatArray) -> FloatArray:
        return np.asarray((self.points - scores) / self.per_log_odds - np.log(self.odds))


def scaled_card(found: Sequence[Characteristic], cohort: Cohort, labels: SoftLabels, scale: Scale) -> Card:
    """The base score is shared out evenly, and is that at which the card expects as many bad cases as there were."""
    points = [np.rint(one.log_odds * scale.per_log_odds).astype(int) for one in found]
    totals = np.sum([by_answer[one.answers(cohort)] for one, by_answer in zip(found, points, strict=True)], axis=0)
    rows = np.bincount(totals - totals.min(), cohort.weights).astype(float)
    bad = np.average(cohort.labels, weights=cohort.weights)
    log_odds = (totals.min() + np.arange(len(rows))) / scale.per_log_odds + np.log(bad / (1 - bad))
    average = np.log(bad / (1 - bad)) + fit_intercept(log_odds[None], rows[None], np.array([bad * rows.sum()])).item()
    base = round(scale.points - (average + np.log(scale.odds)) * scale.per_log_odds)
    parts = np.diff(np.linspace(0, base, len(found) + 1).round().astype(int))
    questions = [
        one.question(by_answer - part, STEP) for one, by_answer, part in zip(found, points, parts, strict=True)
    ]

    card = card_from_questions(questions, cohort, soft_labels=labels, calibrator="sigmoid")
    (last,) = card.stages[-1]
    exact = attrs.evolve(last, risks=tuple(expit(scale.log_odds_of_bad(STEP * np.array(last.totals))).tolist()))
    note = f"A score of {scale.points:g} means odds of {scale.odds:g} good cases to 1 bad, "
    note += f"and {scale.double_every:g} more points double them."
    extensions = {
        "layout": {"notes": [note]},
        "validation": {"scorers": ["gini", "ks"], "below": "approved"},
        "verdicts": ["approve", "decline"],
        "credit": {},
    }
    return attrs.evolve(card, stages=(*card.stages[:-1], (exact,)), extensions=extensions)
