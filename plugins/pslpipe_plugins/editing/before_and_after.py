"""What an edit changed, and what that did to the figures."""

import numpy as np
import pandas as pd

from pslpipe import Card, Question
from pslpipe_plugins.layout.words import paragraph
from pslpipe_plugins.validation.kinds import risks_for
from pslpipe_plugins.validation.predictions import Predictions, headline_names
from pslpipe_plugins.validation.results import Section
from pslpipe_plugins.validation.sample import Sample
from pslpipe_plugins.validation.sampling import event_rate_of


def before_and_after(old: Card, new: Card, sample: Sample) -> str:
    before, after = ({q.title: _bands(q) for q in card.questions[: card.default_stage]} for card in (old, new))
    lines = []
    for title in before | after:
        if before.get(title) != after.get(title):
            states = (f"{word} {bands.get(title, 'not asked')}" for word, bands in (("was", before), ("now", after)))
            lines += [paragraph(f"{title}:"), *(paragraph(state, indent="    ") for state in states)]
    sample = sample.at_rate(new, event_rate_of(new)).counted(new)
    predictions = [Predictions.of(risks_for(card, card.answers(sample.X)), card, sample) for card in (old, new)]
    figures = [[one.score(name) for name in headline_names(new)] for one in predictions]
    frame = pd.DataFrame(figures, pd.Index(["before", "after"], name="card"), headline_names(new))
    title = (
        f"On the {np.sum(sample.row_weights() > 0):,} rows that the risks were just fitted to, which flatter the card. "
        "Only new data can test it (pslpipe evaluate)."
    )
    return "\n\n".join(["\n".join(lines) or "No question has other bands or points.", str(Section(title, frame))])


def _bands(question: Question) -> str:
    return "; ".join([*(f"{band}: {band.points}" for band in question.bands), f"not known: {question.missing_points}"])
