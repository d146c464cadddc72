"""What `pslpipe.testing.check_component` runs for the families of a fit."""

from pslpipe import Component, hookimpl

CHECKS = {
    "backends": "sources:check_backend",
    "readers": "sources:check_reader",
    "guides": "learners:check_guide",
    "binarizers": "learners:check_binarizer",
    "searches": "learners:check_search",
    "calibrators": "judges:check_calibrator",
    "losses": "judges:check_loss",
    "scorers": "judges:check_scorer",
}


@hookimpl
def pslpipe_checks() -> list[Component]:
    return [Component(family, f"The contract of {family}", f"{__name__}.{check}") for family, check in CHECKS.items()]
