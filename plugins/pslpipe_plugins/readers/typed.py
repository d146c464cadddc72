"""What the readers of files with their own types and names share."""

import pandas as pd

from pslpipe import ReadOptions


def as_in_file(frame: pd.DataFrame, first_row: int, options: ReadOptions) -> pd.DataFrame:
    """The frame with its rows' numbers as the index and the user's names for its columns, without the skipped rows."""
    frame.index = pd.RangeIndex(first_row, first_row + len(frame))
    frame.columns = [options.rename.get(number, name) for number, name in enumerate(frame.columns, 1)]
    return frame.drop(index=list(options.skip_rows), errors="ignore") if options.skip_rows else frame
