"""The card as a web page with a calculator, and the plots of its validation."""

from pslpipe import Component, hookimpl
from pslpipe_plugins.plotting import REPORT_EXTRA


@hookimpl
def pslpipe_exporters() -> list[Component]:
    return [Component("html", "The card and a calculator, as one page", f"{__name__}.page:Html", REPORT_EXTRA)]
