"""What an xlsx sheet shows its user, and writes into its CSV, but calamine does not pass on."""

import re
import zipfile
from collections import Counter
from decimal import Decimal
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

CELL = rb'<c r="([A-Z]+)(\d+)"[^>]*? '
ERROR_CELL = re.compile(CELL + rb't="e"[^>]*>(?:<f[^<]*(?:</f>)?)?<v>([^<]*)</v>')
BUILT_IN_PERCENT = {"9", "10"}
LITERAL_TEXT = re.compile(r'"[^"]*"|\\.')


def show_as_excel_does(rows: list[list[Any]], path: Path, sheet_index: int) -> None:
    """In place: #DIV/0! for the gap that stands for it, and 45 for a 0.45 that is shown as 45%."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return
        xml, percent = _sheet_xml(archive, sheet_index), _percent_styles(archive)
    for letters, number, text in ERROR_CELL.findall(xml) if b't="e"' in xml else ():
        rows[int(number) - 1][_column(letters)] = text.decode()
    styled = re.findall(CELL + rb's="(?:%s)"[^>]*(?<!/)>' % b"|".join(percent), xml) if percent else []
    for letters, n_styled in Counter(letters for letters, _ in styled).items():
        column = _column(letters)
        with_number = [row for row in rows if column < len(row) and type(row[column]) in (int, float)]
        # A column keeps one scale, though some of its cells have lost their format.
        for row in with_number if 2 * n_styled >= len(with_number) else ():
            row[column] = float(Decimal(repr(row[column])) * 100)


def _sheet_xml(archive: zipfile.ZipFile, index: int) -> bytes:
    sheet = ElementTree.fromstring(archive.read("xl/workbook.xml")).findall("{*}sheets/{*}sheet")[index]
    link = next(value for name, value in sheet.items() if name.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(own.attrib["Target"] for own in links if own.get("Id") == link)
    return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")


def _percent_styles(archive: zipfile.ZipFile) -> list[bytes]:
    if "xl/styles.xml" not in archive.namelist():
        return []
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    custom = styles.findall("{*}numFmts/{*}numFmt")
    formats = BUILT_IN_PERCENT | {
        own.get("numFmtId") for own in custom if "%" in LITERAL_TEXT.sub("", own.get("formatCode", ""))
    }
    return [b"%d" % i for i, own in enumerate(styles.findall("{*}cellXfs/{*}xf")) if own.get("numFmtId") in formats]


def _column(letters: bytes) -> int:
    return int(sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))) - 1
