"""What the readers of files with their own types and names share."""

import pandas as pd

from pslpipe import ReadOptions


def as_in_file(frame: pd.DataFrame, first_row: int, options: ReadOptions) -> pd.DataFrame:
    """With the rows' numbers as the index, the user's names for the columns, and without the rows that they skip."""
    frame.index = pd.RangeIndex(first_row, first_row + len(frame))
    frame.columns = [options.rename.get(number, name) for number, name in enumerate(frame.columns, 1)]
    return frame.drop(index=list(options.skip_rows), errors="ignore") if options.skip_rows else frame
