"""The sections with which every validation begins, whether by resampling or on outside data."""

import attrs
import pandas as pd

from pslpipe import Card, registry
from pslpipe_plugins.validation.cohort import cohort_by_outcome, observed_against_expected
from pslpipe_plugins.validation.decisions import HeldOut, decision_sections
from pslpipe_plugins.validation.kinds import kind_of
from pslpipe_plugins.validation.results import Section, Validation
from pslpipe_plugins.validation.sample import Sample

WEIGHTED = (
    "The rows are weighted. Shares are the population's, and counts are scaled to the evidence that the rows hold."
)


def overview(
    card: Card, sample: Sample, stages: pd.DataFrame, whole: int, held_out: HeldOut, scheme: str, rows: str
) -> dict[str, Section]:
    """Row `whole` of the `stages` is the whole card's. `scheme` says in full what `rows` says of their source."""
    performance = stages.iloc[[whole]].set_axis(pd.Index(["the whole card"], name="of"))
    if not card.multiclass:
        performance = performance.assign(**observed_against_expected(card, sample, held_out.risks[..., 0].mean(axis=0)))
    return {
        "performance": Section(f"Performance, {scheme}, with 95% intervals", performance, turned=True),
        **decision_sections(card, sample, held_out, rows),
        "characteristics": Section("The cohort, by outcome", cohort_by_outcome(card, sample)),
        "stages": Section(f"What each further question adds, {rows}", stages),
    }


def with_further(result: Validation, sample: Sample, held_out: HeldOut) -> Validation:
    """The result, plus the sections and plots of the card's kind of outcome and of other plugins."""
    found = [assess(result, sample, held_out) for assess in registry().family("assessments").working()]
    if kind := kind_of(result.card):
        found.append(kind.further(result.card, sample.y, held_out.risks[0, :, 0], sample.row_weights(), result.rows))
    sections = {name: section for further in found for name, section in further.sections.items()}
    notes = [*result.notes, *([] if sample.frequencies else [WEIGHTED]), *([kind.caveat()] if kind else [])]
    return attrs.evolve(
        result, sections=result.sections | sections, plots=[p for further in found for p in further.plots], notes=notes
    )
