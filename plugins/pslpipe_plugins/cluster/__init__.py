"""Tables that are larger than one machine's memory, on Dask."""

from pslpipe import Component, Extra, hookimpl


@hookimpl
def pslpipe_backends() -> list[Component]:
    extra = Extra.of_pslpipe("dask", "dask", "distributed")
    return [Component("dask", "Dask frames: only count tables travel", f"{__name__}.backend:Dask", extra)]
