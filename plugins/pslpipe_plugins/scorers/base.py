from abc import ABC, abstractmethod
from typing import Any

from pslpipe import CountTables, FloatArray


class TableScorer(ABC):
    """A scorer that is written for count tables, and takes rows as one such table."""

    def __call__(self, y_true: Any, y_prob: Any, sample_weight: Any = None) -> float:
        return float(self.on_tables(*CountTables.from_rows(y_true, y_prob, sample_weight))[0])

    @abstractmethod
    def on_tables(self, tables: CountTables, risk: FloatArray) -> FloatArray: ...
