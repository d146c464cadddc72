"""The door for users' data: arrays and frames of any library, as named columns."""

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd

from pslpipe import limits
from pslpipe.errors import DataError, listed, no_such
from pslpipe.table.spelling import cell_key

SHORT = 10_000
PROBE_ROWS = 200
# The key in a frame's `attrs` under which a reader lists the columns that were written as percentages.
PERCENT_COLUMNS = "percent_columns"
# And the one for the file's own `Codebook`.
CODEBOOK = "codebook"
Cells = np.ndarray[Any, Any] | pd.api.extensions.ExtensionArray


class Table:
    """A view of a frame or a 2-D array. No column is copied or converted until it is asked for."""

    def __init__(self, X: Any) -> None:
        is_case = type(X) is dict and all(map(pd.api.types.is_scalar, X.values()))
        self._data = np.array([list(X.values())], dtype=object) if is_case else _pandas_or_array(X)
        self.n_rows, width = self._data.shape
        limits.require_within(width, limits.COLUMNS, "Columns", "Select the plausible ones first.")
        labels: list[Any] = (
            self._data.columns.tolist() if isinstance(self._data, pd.DataFrame) else list(X) if is_case else []
        )
        # Labels other than 0, 1, 2 and so on are names, so that column 1 is never taken for the second.
        self.named = bool(labels) and (labels[0] != 0 or labels != list(range(width)))
        self.names: list[str] = list(map(str, labels)) if self.named else [f"x{i}" for i in range(width)]

    @functools.cached_property
    def _positions(self) -> dict[str | int, int]:
        """Each name's position. Empty if a name repeats, which `find_name` then reports."""
        positions: dict[str | int, int] = dict(zip(self.names, range(len(self.names)), strict=True))
        return positions if len(positions) == len(self.names) else {}

    def cells(self, position: int) -> Cells:
        return self._data.iloc[:, position].values if isinstance(self._data, pd.DataFrame) else self._data[:, position]

    def first_row(self) -> Any:
        """The first row's cells. pandas takes as long to hand over two columns as a whole short row."""
        return self._data.iloc[0].values if isinstance(self._data, pd.DataFrame) else self._data[0]

    @functools.cached_property
    def all_cells(self) -> list[Cells]:
        if not isinstance(self._data, pd.DataFrame):
            return list(self._data.T)
        # Copying a short column is quicker than asking pandas for it.
        if (
            self.n_rows < SHORT
            and len(kinds := set(self._data.dtypes.tolist())) == 1
            and isinstance(kinds.pop(), np.dtype)
        ):
            return list(self._data.to_numpy().T)
        return [series.values for _, series in self._data.items()]

    @property
    def percent_columns(self) -> Sequence[str]:
        names: Sequence[str] = self._data.attrs.get(PERCENT_COLUMNS, ()) if isinstance(self._data, pd.DataFrame) else ()
        return names

    @property
    def codebook(self) -> Any:
        return self._data.attrs.get(CODEBOOK) if isinstance(self._data, pd.DataFrame) else None

    def is_percent(self, position: int, cells: Cells) -> bool:
        """Whether a column is written as percentages, or was in the file that it came from."""
        if self.names[position] in self.percent_columns:
            return True
        is_text = cells.dtype.kind in "OU"
        return is_text and any("%" in str(cell) for cell in pd.Series(cells).dropna().head(PROBE_ROWS))

    def take(self, rows: Any) -> Table:
        """Some rows, by position."""
        return Table(take_rows(self._data, rows))

    def require_aligned(self, what: str, other: Any) -> None:
        """Rows are paired by position. Labels that pair them otherwise leave it open which was meant."""
        if not (isinstance(self._data, pd.DataFrame) and isinstance(other, pd.Series | pd.DataFrame)):
            return
        if len(other) == self.n_rows and not other.index.equals(self.index) and self.index.isin(other.index).all():
            raise DataError(
                f"The table and the {what} have the same index labels in different orders. Pair the rows by label with "
                ".loc[X.index], or by position with .to_numpy()."
            )

    def find(self, name: str | int) -> int:
        return self._positions[name] if name in self._positions else find_name(self.names, name)

    def require_distinct_names(self) -> None:
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            raise DataError(f"More than one column is called {listed(map(repr, repeated))}. Rename all but one.")

    @property
    def index(self) -> pd.Index[Any]:
        """The rows' labels in a frame, which for a file are their numbers there."""
        return self._data.index if isinstance(self._data, pd.DataFrame) else pd.RangeIndex(self.n_rows)

    def row_name(self, row: int) -> str:
        return f"row {self.index[row]}"


def find_name(names: Sequence[str], name: str | int) -> int:
    """The position of a column. Case and padding count only where they tell two columns apart."""
    if isinstance(name, int | np.integer) and 0 <= name < len(names) and not names[0].isdigit():
        return int(name)
    if names.count(name) == 1:
        return names.index(name)
    matches = [position for position, known in enumerate(names) if cell_key(known) == cell_key(name)]
    if not matches:
        raise DataError(no_such("column", name, names))
    if len(matches) > 1:
        raise DataError(f"More than one column is called {name!r}. Rename all but one.")
    return matches[0]


def by_partition[Method: Callable[..., Any]](method: Method) -> Method:
    """Lets a method that works row by row take a partitioned frame, such as Dask's, and give a lazy result."""

    @functools.wraps(method)
    def wrapper(self: Any, X: Any, *arguments: Any, **options: Any) -> Any:
        if not hasattr(type(X), "map_partitions"):
            return method(self, X, *arguments, **options)
        return X.map_partitions(
            lambda part: method(self, part, *arguments, **options), meta=method(self, X._meta, *arguments, **options)
        )

    return cast(Method, wrapper)


def take_rows(X: Any, rows: Any) -> Any:
    """Some rows of any table, by position."""
    data = _pandas_or_array(X)
    return data.iloc[rows] if isinstance(data, pd.DataFrame) else data[rows]


def _pandas_or_array(X: Any) -> pd.DataFrame | np.ndarray[Any, Any]:
    if isinstance(X, pd.DataFrame):
        return X
    if hasattr(X, "tocsr"):
        raise DataError("A sparse matrix is not supported. Pass X.toarray().")
    if hasattr(type(X), "map_partitions"):
        raise DataError("This needs all the rows in one place. Pass a sample of the partitioned frame, computed.")
    if isinstance(X, dict):
        return pd.DataFrame(X)
    if not isinstance(X, np.ndarray | list | tuple):
        import narwhals  # only here: pandas and numpy users never pay for the import

        frame = narwhals.from_native(X, pass_through=True)
        if isinstance(frame, narwhals.LazyFrame):
            frame = frame.collect()
        if isinstance(frame, narwhals.DataFrame):
            return frame.to_pandas()
    array = np.asarray(X)
    if array.dtype.kind in "US" and not isinstance(X, np.ndarray):
        array = np.asarray(X, dtype=object)  # numpy would turn the numbers beside text into text
    if array.ndim != 2:
        raise DataError(f"Expected a 2D table of rows and columns, got {array.ndim} dimension(s). Reshape your data.")
    return array
