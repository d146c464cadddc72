"""The files of SPSS, Stata and SAS, with their own labels and missing codes."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
import pandas as pd

from pslpipe import DataError, ReadOptions
from pslpipe.table import CODEBOOK, Codebook, as_text
from pslpipe_plugins.readers.typed import as_in_file

SAS_DATA = b"\0" * 12 + b"\xc2\xea\x81\x60"


@attrs.frozen
class Statistical:
    """Coded values stay codes, and their names go into the frame's codebook. A missing code becomes a gap.

    SAS keeps the names in a catalog: `formats.sas7bcat`, or one with the table's name, in the same folder.
    """

    suffixes = (".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt")
    signatures = (b"$FL2", b"$FL3", b"<stata_dta>", b"HEADER RECORD***", SAS_DATA)

    def __call__(self, path: Path, options: ReadOptions) -> Iterator[pd.DataFrame]:
        import pyreadstat  # only here: every reader is imported to see which suits a file

        read, first = _function_for(path, options.encoding), 1
        try:
            while True:
                frame, meta = read(row_offset=first - 1, row_limit=options.chunk_rows or 0)
                codebook = _codebook(meta, frame, _catalog(path))
                for name, ranges in meta.missing_ranges.items():
                    for ends in ranges:
                        frame[name] = frame[name].mask(frame[name].between(ends["lo"], ends["hi"]))
                if len(frame) or first == 1:
                    yield _with_codebook(frame, codebook, first, options)
                if len(frame) != options.chunk_rows:
                    return
                first += len(frame)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
            raise DataError(f"{path.name} cannot be read as a file of SPSS, Stata or SAS: {error}") from error


def _function_for(path: Path, encoding: str | None) -> Any:
    """pyreadstat's reader for the file, chosen by its first bytes, since one from standard input has no name."""
    import pyreadstat

    with path.open("rb") as stream:
        head = stream.read(16)
    if head.startswith(b"$FL"):
        return functools.partial(pyreadstat.read_sav, path, encoding=encoding, user_missing=True)
    if path.suffix.lower() == ".por":
        return functools.partial(pyreadstat.read_por, path)
    sas = {SAS_DATA: pyreadstat.read_sas7bdat, b"HEADER RECORD***": pyreadstat.read_xport}
    return functools.partial(sas.get(head, pyreadstat.read_dta), path, encoding=encoding)


def _catalog(path: Path) -> dict[str, dict[Any, str]]:
    """The names of the values, by SAS format."""
    import pyreadstat

    for catalog in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if path.suffix.lower() == ".sas7bdat" and catalog.is_file():
            return dict(pyreadstat.read_sas7bcat(catalog)[1].value_labels)
    return {}


def _codebook(meta: Any, frame: pd.DataFrame, catalog: dict[str, dict[Any, str]]) -> dict[str, dict[str, Any]]:
    codebook = {}
    for name, label in meta.column_names_to_labels.items():
        values = meta.variable_value_labels.get(name) or catalog.get(meta.variable_to_label.get(name), {})
        ranges = meta.missing_ranges.get(name, ())
        # A range of codes, such as 97 to 99, is remembered by those that are named or used.
        codes = [
            *(end for ends in ranges for end in ends.values()),
            *values,
            *(frame[name].dropna().unique() if ranges else ()),
        ]
        missing = [code for code in codes if any(ends["lo"] <= code <= ends["hi"] for ends in ranges)]
        codebook[name] = {
            "label": label,
            "values": {code: values[code] for code in sorted(values, key=_rank) if code not in missing},
            "missing": list(dict.fromkeys(map(as_text, missing))),
            "ordered": meta.variable_measure.get(name) == "ordinal",
        }
    return codebook


def _rank(code: Any) -> tuple[bool, Any]:
    """Stata names its missing codes, which are letters, among the numbers."""
    return isinstance(code, str), code


def _with_codebook(
    frame: pd.DataFrame, codebook: dict[str, dict[str, Any]], first: int, options: ReadOptions
) -> pd.DataFrame:
    entries = [codebook[name] for name in frame.columns]
    frame = as_in_file(frame, first, options)
    frame.attrs[CODEBOOK] = Codebook(zip(frame.columns, entries, strict=True))
    return frame
