"""A sheet reads alike in every format, and as its CSV does."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from odf import opendocument, table, text

from pslpipe import DataError, ReadOptions, read_table
from tables import clinic, fit, risk

ERROR = "#DIV/0!"
CALC = "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"


def write_xlsx(path, rows, percent=(), merged_down=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in book.active.iter_rows():
        for column in percent:
            cells[column].number_format = "0.0%"
    for row, column in merged_down:
        book.active.merge_cells(None, row + 1, column + 1, row + 2, column + 1)
    book.save(path)


def write_xls(path, rows, percent=(), merged_down=()):
    book, styles = xlwt.Workbook(), [xlwt.easyxf(), xlwt.easyxf(num_format_str="0.0%")]
    sheet = book.add_sheet("data")
    for r, row in enumerate(rows):
        for c, cell in enumerate(row):
            if (r, c) in merged_down:
                sheet.write_merge(r, r + 1, c, c, cell)
            elif cell == ERROR:
                sheet.row(r).set_cell_error(c, ERROR)
            elif cell is not None:
                sheet.write(r, c, cell, styles[c in percent])
    book.save(path)


def write_ods(path, rows, percent=(), merged_down=()):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="data")
    for r, row in enumerate(rows):
        sheet.addElement(line := table.TableRow())
        for c, cell in enumerate(row):
            if cell is None:
                line.addElement(table.CoveredTableCell())
                continue
            kind = "string" if isinstance(cell, str) else "percentage" if c in percent else "float"
            line.addElement(element := table.TableCell(valuetype=kind, **{} if kind == "string" else {"value": cell}))
            element.addElement(text.P(text=str(cell)))
            if (r, c) in merged_down:
                element.setAttribute("numberrowsspanned", 2)
            if cell == ERROR:
                element.setAttribute("stringvalue", "")
                element.setAttrNS(CALC, "value-type", "error")
    book.spreadsheet.addElement(sheet)
    book.save(path)


@pytest.fixture(params=[write_xlsx, write_xls, write_ods], ids=lambda write: write.__name__)
def workbook(request, tmp_path):
    def write(rows, **formats):
        path = tmp_path / f"book.{request.param.__name__.removeprefix('write_')}"
        request.param(str(path), rows, **formats)
        return path

    return write


def test_percentages_errors_and_merged_cells_are_read_as_they_are_shown(workbook):
    rows = [["ward", "share", "ratio"], ["east", 0.07, 1.5], [None, 0.125, ERROR], ["west", 1, 2]]
    read = read_table(workbook(rows, percent=[1], merged_down=[(1, 0)]))
    assert read.to_dict("list") == {
        "ward": ["east", "east", "west"],
        "share": [7, 12.5, 100],
        "ratio": ["1.5", ERROR, "2"],
    }


def test_a_header_of_two_rows_gives_its_lower_names(workbook):
    rows = [["age", "vitals", ""], [None, "pulse", "pressure"], [50, 70, 120], [60, 80, 130]]
    assert list(read_table(workbook(rows, merged_down=[(0, 0)]), ReadOptions(expected=["age"]))) == [
        "age",
        "pulse",
        "pressure",
    ]


X, Y = clinic(400)
FRACTIONS = pd.DataFrame({"share": X.age / 100})


def test_a_card_from_fractions_scores_percent_cells(workbook):
    psl, shown = fit(FRACTIONS, Y), read_table(workbook([["share"], *FRACTIONS.to_numpy().tolist()], percent=[0]))
    assert np.array_equal(risk(psl, shown), risk(psl, FRACTIONS))
    assert np.array_equal(risk(psl, shown[:1]), risk(psl, FRACTIONS[:1]))


def test_a_card_from_percent_cells_takes_no_fraction_for_a_percentage(workbook):
    shown = read_table(workbook([["share"], *FRACTIONS.to_numpy().tolist()], percent=[0]))
    psl = fit(shown, Y)
    assert "share > 60" in map(str, psl.rules_)
    assert np.array_equal(risk(psl, shown), risk(psl, pd.DataFrame({"share": X.age})))
    assert psl.total_points({"share": "0.7%"}) == 0
    for fractions in (FRACTIONS, {"share": 0.7}):
        with pytest.raises(DataError, match="'share' held percentages"):
            psl.predict(fractions)
