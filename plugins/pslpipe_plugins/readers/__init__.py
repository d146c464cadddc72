"""Readers: from a file to frames."""

from pslpipe import Component, hookimpl


@hookimpl
def pslpipe_readers() -> list[Component]:
    return [
        Component("csv", "Delimited text, as spreadsheets save it", f"{__name__}.delimited:Delimited"),
        Component("xlsx", "A sheet of a workbook", f"{__name__}.excel:Excel"),
        Component("parquet", "Apache Parquet", f"{__name__}.parquet:Parquet"),
        Component("statistical", "SPSS, Stata and SAS, with their labels", f"{__name__}.statistical:Statistical"),
    ]
