"""Learning from labelled positives and unlabelled rows."""

from pslpipe import Component, hookimpl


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
        Component(
            "rank_unlabelled", "Likeliest positives first, with no prior", f"{__name__}.classifier:rank_unlabelled"
        ),
    ]
