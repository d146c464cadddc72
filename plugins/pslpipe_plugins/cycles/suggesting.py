"""From a log to its best cycles."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from pslpipe import PluginError, registry
from pslpipe.plugin import require_number, with_options
from pslpipe_plugins.cycles.candidates import Log
from pslpipe_plugins.cycles.distance import are_near
from pslpipe_plugins.cycles.ranking import cycle_eval, cycle_rank
from pslpipe_plugins.cycles.weights import Weights

NEAR_COPY = 0.3


class Suggestion(NamedTuple):
    cycle: tuple[Hashable, ...]
    score: float
    metrics: dict[str, float]  # before they are normalised


def scorers(options: Mapping[str, Mapping[str, float]]) -> dict[str, Any]:
    """Every installed metric and model, by name."""
    families = [registry().family(name) for name in ("cycle_metrics", "cycle_models")]
    if shared := set(families[0].names()) & set(families[1].names()):
        raise PluginError(f"{shared.pop()!r} is the name of both a cycle metric and a cycle model.")
    return {
        name: with_options(family.create(name), options.get(name, {}))
        for family in families
        for name in family.usable()
    }


def scores_of(log: Log, components: Mapping[str, Any]) -> dict[str, list[float]]:
    scores = {
        name: list(map(float, component(log))) if log.candidates else [] for name, component in components.items()
    }
    for name, values in scores.items():
        if len(values) != len(log.candidates):
            raise PluginError(f"{name!r} must give one number for each candidate.")
    return scores


def suggest(
    actions: Sequence[Hashable], top: int = 3, weights: Weights | Mapping[str, float] | None = None
) -> list[Suggestion]:
    """The cycles that the actions most plausibly repeat, best first and no two alike. Empty if nothing repeats."""
    require_number("top", top, 1, whole=True)
    weights = Weights.load() if weights is None else weights if isinstance(weights, Weights) else Weights(dict(weights))
    log, kept = Log(actions), list[int]()
    scores = scores_of(log, scorers(weights.options))
    for i in cycle_rank(scores, weights.terms).tolist():
        if len(kept) < top and not any(_is_copy(log.candidates[i].cycle, log.candidates[j].cycle) for j in kept):
            kept.append(i)
    merit = cycle_eval(scores, weights.terms)
    return [
        Suggestion(
            log.actions_of(log.candidates[i]), float(merit[i]), {name: values[i] for name, values in scores.items()}
        )
        for i in kept
    ]


def _is_copy(cycle: str, better: str) -> bool:
    """Much the same as a better cycle, or as several rounds of it."""
    return are_near(cycle, better * max(1, round(len(cycle) / len(better))), NEAR_COPY)
