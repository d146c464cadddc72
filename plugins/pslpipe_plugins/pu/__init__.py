"""Learning from labelled positives and unlabelled rows."""

from typing import Any

from pslpipe import Component, hookimpl, hookspec


class Hooks:
    @hookspec
    def pslpipe_pu_samplers(self) -> list[Component]:  # type: ignore[empty-body]
        """From positives and unlabelled rows to soft labels: `PUSampler`."""


@hookimpl
def pslpipe_addhooks(manager: Any) -> None:
    manager.add_hookspecs(Hooks)


@hookimpl
def pslpipe_outcomes() -> list[Component]:
    return [Component("unlabelled", "Only some events are labelled; pu= chooses it", f"{__name__}.outcome:Unlabelled")]


@hookimpl
def pslpipe_checks() -> list[Component]:
    return [Component("pu_samplers", "Holds a PU sampler to its contract", f"{__name__}.check:check_sampler")]


@hookimpl
def pslpipe_pu_samplers() -> list[Component]:
    return [
        Component("two-step", "Relabel by out-of-sample scores, then train again", f"{__name__}.two_step:TwoStep"),
        Component("spies", "Hidden positives set the threshold for negatives", f"{__name__}.spies:Spies"),
        Component("bagging", "Positives against many samples of the unlabelled rows", f"{__name__}.bagging:Bagging"),
        Component(
            "elkan-noto", "One model of being labelled, over the label frequency", f"{__name__}.elkan_noto:ElkanNoto"
        ),
    ]


@hookimpl
def pslpipe_estimators() -> list[Component]:
    return [
        Component("PUClassifier", "The PU samplers around any classifier", f"{__name__}.classifier:PUClassifier"),
        Component("PUSampler", "The contract of a PU sampler", f"{__name__}.unlabelled:PUSampler"),
        Component("PULabels", "What a PU sampler returns", f"{__name__}.unlabelled:PULabels"),
        Component("PriorError", "The data do not determine the prior", f"{__name__}.errors:PriorError"),
        Component(
            "rank_unlabelled", "Likeliest positives first, with no prior", f"{__name__}.classifier:rank_unlabelled"
        ),
    ]
