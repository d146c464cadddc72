"""Soft labels: what a search approximates in place of the rows' own classes."""

from collections.abc import Sequence
from typing import Protocol

import attrs
import numpy as np

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.counts.counting import CodedRows
from pslpipe.errors import PluginError


@attrs.frozen(eq=False)
class SoftLabels:
    """`shares[row, class]` divides each row's weight among the classes.

    `columns` are the positions in `bins.columns` of those that are worth asking for, or None for all.
    """

    shares: FloatArray
    columns: IntArray | None = None

    def __attrs_post_init__(self) -> None:
        if self.shares.ndim != 2 or not (self.shares.min() >= 0 and np.allclose(self.shares.sum(axis=1), 1)):
            raise PluginError("Soft labels must give each row a share of each class, and those must add up to 1.")


class Guide(Protocol):
    """Fits a model of its own to binned rows, and gives that model's risks for the search to approximate.

    `required` holds the positions of the columns that the user wants on the card. The same rows must give the same
    labels, and whole weights those of repeated rows.
    """

    def __call__(self, rows: CodedRows, required: Sequence[int], /) -> SoftLabels: ...
