from collections.abc import Iterator
from pathlib import Path

import attrs
import pandas as pd
import pyarrow as pa

from pslpipe import DataError, ReadOptions
from pslpipe_plugins.readers.typed import as_in_file

# Beside a gap, pandas would make floats of them, which lose an identifier's last digits.
LONG_INTEGERS = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
UNNAMED_INDEX = ("__index_level_", "__null_dask_index__")


@attrs.frozen
class Parquet:
    """The file's own types stand."""

    suffixes = (".parquet", ".pq")
    signatures = (b"PAR1",)

    def __call__(self, path: Path, options: ReadOptions) -> Iterator[pd.DataFrame]:
        import pyarrow.parquet  # only here: every reader is imported to see which suits a file

        try:
            file, first = pyarrow.parquet.ParquetFile(path, pre_buffer=False), 1
            streams = options.chunk_rows and file.metadata.num_rows
            for batch in file.iter_batches(options.chunk_rows) if streams else [file.read()]:
                # Without pandas' own notes, a saved index is a column like any other.
                kept = [i for i, name in enumerate(batch.schema.names) if not name.startswith(UNNAMED_INDEX)]
                frame = batch.select(kept).to_pandas(ignore_metadata=True, types_mapper=LONG_INTEGERS.get)
                yield as_in_file(frame, first, options)
                first += len(batch)
        except pa.ArrowException as error:
            raise DataError(f"{path.name} cannot be read as Parquet: {error}") from error
