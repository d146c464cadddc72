"""The cycle ranker's own hooks, and its components."""

# mypy: disable-error-code="empty-body"
from typing import Any

from pslpipe import Component, hookimpl, hookspec

METRICS, MODELS = f"{__package__}.metrics", f"{__package__}.models"


class Hooks:
    @hookspec
    def pslpipe_cycle_metrics(self) -> list[Component]:
        """Each is called with a `Log`, and gives one finite number for each of its candidates, on any scale."""

    @hookspec
    def pslpipe_cycle_models(self) -> list[Component]:
        """As metrics, but frozen attrs classes. `tunable = {option: (low, high)}` opens positive options to tuning."""


@hookimpl
def pslpipe_addhooks(manager: Any) -> None:
    manager.add_hookspecs(Hooks)


@hookimpl
def pslpipe_cycle_metrics() -> list[Component]:
    return [
        Component("length", "The number of actions in the cycle", f"{METRICS}:length"),
        Component("repetitions", "How often it occurs", f"{METRICS}:repetitions"),
        Component("coverage", "The share of the log that it explains", f"{METRICS}:coverage"),
        Component("recency", "How late it last occurs", f"{METRICS}:recency"),
        Component("depth", "How many longer cycles it lies within", f"{METRICS}:depth"),
        Component("compression", "How much shorter it makes the log's description", f"{METRICS}:compression"),
    ]


@hookimpl
def pslpipe_cycle_models() -> list[Component]:
    return [
        Component("match", "How exactly its occurrences repeat it", f"{MODELS}:Match"),
        Component("ngram", "Its likelihood under the log's bigram model", f"{MODELS}:Ngram"),
    ]


@hookimpl
def pslpipe_commands() -> list[Component]:
    return [Component("cycles", "Suggest the routine that a log of actions repeats", f"{__package__}.command:cycles")]
