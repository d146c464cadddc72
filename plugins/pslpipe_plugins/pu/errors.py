"""The PU plugin's own error."""

from typing import Any

from pslpipe import DataError


class PriorError(DataError):
    """Positive-unlabelled data do not determine the prior, and none was given."""

    bounds: tuple[float, float]  # the lowest and the highest prior that they allow
    order: Any  # the positions of the unlabelled rows, likeliest positives first
