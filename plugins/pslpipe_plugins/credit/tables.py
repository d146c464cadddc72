"""The tables of a scorecard's model file: its characteristics, and its gains."""

import functools
from typing import Any

import numpy as np
import pandas as pd

from pslpipe import Card, FloatArray
from pslpipe_plugins.layout.words import printable
from pslpipe_plugins.plotting import axis_or_new
from pslpipe_plugins.validation.decisions import HeldOut
from pslpipe_plugins.validation.kinds import Further
from pslpipe_plugins.validation.results import Section, Validation
from pslpipe_plugins.validation.sample import Sample

HALF_A_CASE = 0.5  # for a band without a good or a bad case


def credit_tables(result: Validation, sample: Sample, held_out: HeldOut) -> Further:
    card = result.card
    if "credit" not in card.extensions:
        return Further({}, [])
    weights, rows = sample.row_weights(), result.rows if "external" in result.method else "on the training rows"
    bad, answers = weights * sample.labels(card), card.answers(sample.X)
    bands = pd.concat([_bands(card, place, given, weights, bad) for place, given in enumerate(answers)])
    scores = card.shown_totals(card.totals_of(answers)[0])
    sections = {
        "bands": Section(
            f"The characteristics, {rows}. A band's weight of evidence (WoE) is its log odds of good, less the average",
            bands,
        ),
        "gains": Section(
            f"Approving from a cut-off up, {rows}", _gains(scores, card.risks_of(answers)[:, 0], weights, bad)
        ),
    }
    titles = list(dict.fromkeys(bands.index))
    return Further(sections, [functools.partial(plot_characteristic, title=title, rows=rows) for title in titles])


def _bands(card: Card, place: int, answers: Any, weights: FloatArray, bad: FloatArray) -> pd.DataFrame:
    """One characteristic's table of bands, with a last row for the whole and its information value."""
    question = card.questions[place]
    sizes, bads = (np.bincount(answers, part, question.not_known + 1) for part in (weights, bad))
    counts = np.array([sizes - bads, bads]) + HALF_A_CASE * ((sizes > 0) & ((bads == 0) | (bads == sizes)))
    of_good, of_bad = counts / np.array([[sizes.sum() - bads.sum()], [bads.sum()]])
    with np.errstate(divide="ignore", invalid="ignore"):
        evidence, rates = np.log(of_good / of_bad), bads / sizes
    information = np.nan_to_num((of_good - of_bad) * evidence)
    columns = {
        "band": [*map(str, question.bands), "not known", "all"],
        "rows": [*sizes, sizes.sum()],
        "share": [*sizes / sizes.sum(), 1.0],
        "bad rate": [*rates, bads.sum() / sizes.sum()],
        "WoE": [*evidence, np.nan],
        "IV": [*information, information.sum()],
        "points": [*(band.points for band in question.bands), question.missing_points, np.nan],
    }
    return pd.DataFrame(columns, pd.Index([question.title] * (len(sizes) + 1), name="characteristic"))


def _gains(scores: Any, risks: FloatArray, weights: FloatArray, bad: FloatArray) -> pd.DataFrame:
    """A row for about each tenth of the cases, from the highest scores down."""
    cut_offs = np.unique(np.quantile(scores, np.arange(10) / 10, weights=weights, method="inverted_cdf"))[::-1]
    tenth = np.searchsorted(-cut_offs, -scores)
    sizes, bads, expected = (np.bincount(tenth, part) for part in (weights, bad, weights * risks))
    columns = {
        "rows": sizes,
        "predicted": expected / sizes,
        "bad rate": bads / sizes,
        "approved": sizes.cumsum() / sizes.sum(),
        "their bad rate": bads.cumsum() / sizes.cumsum(),
        "bad declined": 1 - bads.cumsum() / bads.cumsum()[-1],
    }
    return pd.DataFrame(columns, pd.Index(cut_offs, name="score from"))


def plot_characteristic(result: Validation, ax: Any = None, *, title: str, rows: str) -> Any:
    *bands, whole = result["bands"].loc[[title]].to_dict("records")
    bands, ax = [band for band in bands if band["rows"]], axis_or_new(ax)
    places = np.arange(len(bands))
    ax.barh(places, [band["bad rate"] for band in bands], color="#1b6ca8")
    ax.axvline(whole["bad rate"], ls=":", color="#8a949c")
    names = [f"{printable(band['band'])[:24]} ({band['share']:.0%})" for band in bands]
    ax.set_yticks(places, names, size=8, parse_math=False)
    ax.set_title(f"{printable(title)[:36]}\nIV {whole['IV']:.2f}, {rows}", loc="left", size=9, parse_math=False)
    ax.set(xlabel="bad rate (and share of the rows)", ylim=(len(bands) - 0.5, -0.5))
    ax.spines[["top", "right"]].set_visible(False)
    return ax
