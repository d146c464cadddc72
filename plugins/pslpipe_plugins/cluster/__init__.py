"""Tables that are larger than one machine's memory, on Dask."""

from pslpipe import Component, Extra, hookimpl

EXTRA = Extra.of_pslpipe("dask", "dask", "distributed")


@hookimpl
def pslpipe_backends() -> list[Component]:
    return [Component("dask", "Dask frames: only count tables travel", f"{__name__}.backend:Dask", EXTRA)]


@hookimpl
def pslpipe_clusters() -> list[Component]:
    return [Component("dask", "A Dask scheduler, and Parquet files", f"{__name__}.scheduler:DaskCluster", EXTRA)]
