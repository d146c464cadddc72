"""The connection to a Dask scheduler, and the files that it reads."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import attrs
import joblib

from pslpipe import DataError, SettingError

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}


@attrs.frozen
class DaskCluster:
    @contextmanager
    def connected(self, address: str) -> Iterator[None]:
        """Send frames' work and joblib's to a scheduler. `local` starts one that listens on this machine alone."""
        from distributed import Client

        try:
            client = Client(**LOOPBACK) if address == "local" else Client(address, timeout=15)
        except (OSError, ValueError) as error:
            raise SettingError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
        with client, joblib.parallel_config(backend="dask"):
            yield

    def read(self, pattern: str) -> Any:
        """Parquet files, or a folder of them, as a lazy frame. None for anything else."""
        import dask.dataframe

        if not (pattern.lower().endswith(".parquet") or Path(pattern).is_dir()):
            return None
        try:
            if "://" not in pattern and not glob.glob(pattern):  # noqa: PTH207
                raise DataError("there is no such file")
            frame = dask.dataframe.read_parquet(pattern)
        except ValueError as error:
            raise DataError(f"{pattern} cannot be read as Parquet: {error}") from error
        # As the Parquet reader has it, an index with a name is a column like any other.
        stored = [name for name in frame._meta.index.names if name and not name.startswith("__")]
        return frame.map_partitions(lambda part: part.reset_index(stored)) if stored else frame
