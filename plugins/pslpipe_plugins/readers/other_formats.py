"""Formats that no reader takes, so that such a file is refused by its name and not as damaged text."""

from pathlib import Path

from pslpipe import DataError

# Each format's suffixes, and how its files begin.
FORMATS: dict[str, tuple[tuple[str, ...], tuple[bytes, ...]]] = {
    "JSON": ((".json", ".jsonl", ".ndjson"), (b'{"', b"[{", b"{\n", b"[\n", b"{\r", b"[\r")),
    "HTML or XML": ((".html", ".htm", ".xml"), (b"<?xml", b"<!DOCTYPE", b"<!doctype", b"<html", b"<table")),
    "R data": ((".rds", ".rda", ".rdata"), (b"RDX",)),
    "ARFF": ((".arff",), (b"@relation", b"@RELATION")),
    "Feather or Arrow": ((".feather", ".arrow"), (b"ARROW1", b"FEA1")),
    "SQLite": ((".sqlite", ".db"), (b"SQLite format",)),
    "pickle": ((".pkl", ".pickle"), (b"\x80\x04", b"\x80\x05")),
    "PDF": ((".pdf",), (b"%PDF",)),
    "Word": ((".doc", ".docx"), ()),
    "compressed (zip, 7z or xz)": ((".zip", ".7z", ".xz"), (b"7z\xbc", b"\xfd7zXZ")),
}


def refuse_other_formats(path: Path) -> None:
    with path.open("rb") as stream:
        head = stream.read(16)
    for name, (suffixes, signatures) in FORMATS.items():
        if path.suffix.lower() in suffixes or head.startswith(signatures):
            raise DataError(
                f"{path.name} is a {name} file, which pslpipe does not read. Save the table as CSV, xlsx or Parquet."
            )
