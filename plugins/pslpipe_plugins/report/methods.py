"""A methods paragraph, from the settings that were really used."""

from collections.abc import Iterator, Mapping
from typing import Any

from pslpipe import Card
from pslpipe_plugins.validation.cross_validation import scheme_text
from pslpipe_plugins.validation.kinds import kind_of

CONSTRAINTS = ("prefix", "directions", "stop_loss", "budget", "max_rules_per_column", "possibly_missing")


def methods(card: Card, method: Mapping[str, Any]) -> str:
    settings, version = card.pipeline.get("settings", {}), card.pipeline.get("versions", {}).get("pslpipe", "")

    def component(parameter: str) -> str:
        options = dict(settings.get(parameter) or {"name": "unrecorded"})
        name, listed = (
            options.pop("name"),
            ", ".join(f"{key} = {value}" for key, value in options.items() if value is not None),
        )
        return f"“{name}” ({listed})" if listed else f"“{name}”"

    sentences = [
        f"The card is a probabilistic scoring list (Hanselle, Fürnkranz and Hüllermeier, 2023), made with pslpipe {version}."
    ]
    if "search" in settings:
        sentences += [
            f"Up to {settings.get('max_stages')} questions, made of rules with points from {settings.get('score_set')}, "
            f"were chosen by the search {component('search')} with the binarizer {component('binarizer')} (max_bins = "
            f"{settings.get('max_bins')}), to minimise the stage loss {component('stage_loss')}.",
            f"The search and the risks followed the guide {component('guide')}, blended with the observed outcomes; "
            "counts and intervals are those of the observed outcomes."
            if settings.get("guide")
            else "A rule was kept only if its gain in likelihood exceeded a penalty for the number of candidate rules.",
            "Missing values were not imputed: each question has its own points for them.",
        ]
        sentences += [
            f"The search was constrained by {name} = {settings[name]}." for name in CONSTRAINTS if settings.get(name)
        ]
        if settings.get("costs"):
            sentences.append(
                f"Gains were weighed against the columns' costs (cost_weight = {settings.get('cost_weight')})."
            )
    elif "double_every" in settings:
        sentences.append(
            f"Up to {settings.get('max_stages')} columns were chosen by a Bayesian additive logistic model. Each one's "
            f"effect was divided into at most {settings.get('max_bands')} bands with at least "
            f"{settings.get('least_share')} of the rows, monotone unless the data clearly showed otherwise. Their log odds "
            "were fitted together, and rounded to points on the scale."
        )
    else:
        sentences.append("Its rules and points were given, not searched for on these data.")
    if kind := kind_of(card):
        sentences.append(kind.methods())
    if edits := card.pipeline.get("edits"):
        sentences.append(f"It was then edited by hand ({'; '.join(map(str, edits))}), and its risks were fitted again.")
    if card.pipeline.get("recalibrated"):
        sentences.append("Its risks were later fitted again on other data.")
    if card.prior:
        sentences.append(
            f"Unlabelled rows were weighted by the sampler {component('pu')}, at a prior of {card.prior.share:.1%}."
        )
    sentences.append(
        f"Risks come from the calibrator {component('calibrator')}; "
        "their intervals are Clopper–Pearson with a Bonferroni correction."
    )
    return " ".join([*sentences, *_validation(method), *([kind.caveat()] if kind and method else [])])


def _validation(method: Mapping[str, Any]) -> Iterator[str]:
    if "folds" in method:
        repeated = (
            "only the fit of the risks"
            if method.get("risks_only")
            else "the binning, the search and the choice of stage and cut-off"
        )
        grouped = ", with each group kept in one fold" if method["grouped"] else ""
        yield (
            f"Performance is the mean over a stratified cross-validation in "
            f"{scheme_text(method['folds'], method['repeats'])}{grouped}. Each fold repeated {repeated}. "
            "The plots and subgroups show the first round of folds."
        )
    if method.get("weighted"):
        yield "Rows were weighted; with sampling weights, the counts here are Kish's effective size of each class."
    if method.get("bootstrap"):
        yield f"Optimism was estimated from {method['bootstrap']} bootstrap refits of the same pipeline."
    if method.get("external"):
        yield "Performance was measured on rows that the card had not seen, with the card held fixed."
    if method:
        yield "The 95% intervals reflect the sampling of the test cases only. Those of shares are Wilson's."
