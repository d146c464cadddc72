"""Every fit asks this whether the data is Dask's, so it imports Dask only once it is."""

from typing import Any

import attrs

from pslpipe.binning import Planner
from pslpipe.counts import Counts


@attrs.frozen
class Dask:
    def accepts(self, X: Any) -> bool:
        return type(X).__module__.startswith("dask")

    def prepare(self, X: Any, y: Any, sample_weight: Any, planner: Planner) -> Counts:
        from pslpipe_plugins.cluster.partitions import prepare

        return prepare(X, y, sample_weight, planner)
