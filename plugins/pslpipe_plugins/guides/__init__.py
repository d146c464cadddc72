"""Guides: smooth models whose risks a search approximates in place of the labels."""

from pslpipe import Component, hookimpl


@hookimpl
def pslpipe_guides() -> list[Component]:
    return [
        Component("additive", "A smooth additive logistic model", f"{__name__}.additive:Additive"),
        Component("classifier", "Any scikit-learn classifier, out of sample", f"{__name__}.classifier:Classifier"),
    ]
