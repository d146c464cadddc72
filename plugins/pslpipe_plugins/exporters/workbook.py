"""A card as a workbook: a calculator with live formulas, the printed card, and the tables that the formulas read."""

import datetime
import io
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import xlsxwriter
from xlsxwriter.utility import xl_range_abs

from pslpipe import Card
from pslpipe.card import Lookup, ScoringTable
from pslpipe.table import Column
from pslpipe_plugins.layout import card_text
from pslpipe_plugins.layout.usual import plausible_range, usual_range

FIRST_ROW = 4  # of the calculator's fields, counted from 1 as a formula does
TYPO = "?"
VERDICTS = ("prediction", "group")


@attrs.frozen
class Workbook:
    """Users' text is written only as text, and reaches a formula only through the cells that hold it."""

    suffix = ".xlsx"

    def __call__(self, card: Card, stage: int) -> bytes:
        card.require_two_classes("The workbook")
        with xlsxwriter.Workbook(stream := io.BytesIO(), {"in_memory": True}) as book:
            book.set_properties({"created": datetime.datetime(2000, 1, 1)})  # so that the same card gives the same file
            calculator, printed, tables = map(book.add_worksheet, ("Calculator", "Card", "Tables"))
            _write_card(printed, card, stage, book.add_format({"bold": True}))
            Calculator(book, calculator, Tables(tables)).write(card, stage)
        return stream.getvalue()


def _write(sheet: Any, row: int, column: int, value: Any, style: Any = None) -> None:
    write = (
        sheet.write_string
        if isinstance(value, str)
        else sheet.write_boolean
        if isinstance(value, bool)
        else sheet.write_number
    )
    write(row, column, value, style)


def _typed(cell: str, column: Column) -> str:
    """A field's value. A percent cell holds 0.85 whether 85 or 85% is typed, and the card counts that as 85."""
    return f'IF(ISNUMBER({cell}),ROUND(100*{cell},9),{cell}&"")' if column.percent else cell


def _write_card(sheet: Any, card: Card, stage: int, bold: Any) -> None:
    blocks = [
        [[card_text.title(card)], [card_text.cohort(card)], *([text] for text in card_text.preamble(card, stage))]
    ]
    blocks += [card_text.question_rows(card, stage), *card_text.risk_tables(card, stage)]
    lines = [(row, place == 0) for block in blocks for place, row in enumerate([*block, []])]
    for row, (cells, is_header) in enumerate([*lines, *(([note], False) for note in card_text.notes(card, stage))]):
        for column, cell in enumerate(cells):
            _write(sheet, row, column, cell, bold if is_header else None)
    sheet.set_column(1, 2, 24)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    sheet.fit_to_pages(1, 1)


@attrs.define
class Tables:
    sheet: Any
    n_columns: int = 0

    def column(self, heading: str, values: Sequence[Any]) -> str:
        """Write one more, and return the reference to its values."""
        place, self.n_columns = self.n_columns, self.n_columns + 1
        for row, value in enumerate([heading, *values]):
            _write(self.sheet, row, place, value)
        return f"Tables!{xl_range_abs(1, place, len(values), place)}"


@attrs.define
class Calculator:
    """A row for each field. Column B takes the value, C shows the points, and from E on stand the answers, counted from 1."""

    book: Any
    sheet: Any
    tables: Tables

    def write(self, card: Card, stage: int) -> None:
        scoring, columns = ScoringTable.of(card, stage), card.columns_by_stage[stage]
        bold = self.book.add_format({"bold": True})
        self.sheet.write_string("A1", card_text.title(card), bold)
        self.sheet.write_string("A2", "Fill in the yellow cells. An empty one counts as not known.")
        self.sheet.set_column("A:D", 22)
        self.sheet.set_column("A:A", 40)
        self.sheet.set_column("E:G", None, None, {"hidden": True})
        cell_of = {column.name: _typed(f"$B${FIRST_ROW + place}", column) for place, column in enumerate(columns)}
        for place, column in enumerate(columns):
            self._field(FIRST_ROW + place - 1, column)

        # One hidden row for each question: its answer, its points, and whether it is not known.
        for row, (lookup, question) in enumerate(zip(scoring.lookups, card.questions, strict=False), FIRST_ROW):
            points = self.tables.column(f"{lookup.column}: points", [points for (points,) in lookup.points])
            self._formula(f"E{row}", self._answer(lookup, cell_of))
            self._formula(f"F{row}", f"INDEX({points},E{row})")
            self._formula(f"G{row}", f"IF(E{row}={len(lookup.points)},{int(question.not_known > 1)},0)")
        for place, column in enumerate(columns):
            own = [
                f"F{row}"
                for row, q in enumerate(card.questions[:stage], FIRST_ROW)
                if q.sources[-1].name == column.name
            ]
            self._formula(f"C{FIRST_ROW + place}", f'IFERROR({"+".join(own)},"Type a number")' if own else '""')
        self._results(FIRST_ROW + len(columns) + 1, scoring, bold)

    def _field(self, row: int, column: Column) -> None:
        self.sheet.write_string(row, 0, column.title)
        style = {"bg_color": "#fff6cc", "border": 1} | ({"num_format": "0.0#%"} if column.percent else {})
        self.sheet.write_blank(row, 1, None, self.book.add_format(style))
        specials = [special.value for special in column.special_values]
        if column.categories:
            choices = self.tables.column(f"{column.name}: choices", [*column.shown_categories, *specials])
            self.sheet.data_validation(row, 1, row, 1, {"validate": "list", "source": f"={choices}"})
        elif column.range:
            low, high = (end / 100 if column.percent else end for end in plausible_range(column))
            query = {"error_type": "warning", "error_message": f"That is far outside the usual {usual_range(column)}."}
            self.sheet.data_validation(
                row, 1, row, 1, {"validate": "decimal", "criteria": "between", "minimum": low, "maximum": high} | query
            )
            codes = "".join(f"; {special.value} is {special.label}" for special in column.special_values)
            self.sheet.write_string(row, 3, f"usually {usual_range(column)}{codes}")

    def _answer(self, lookup: Lookup, cell_of: Mapping[str, str]) -> str:
        """The steps of the `Lookup`, as one formula. Text in place of a number gives an error."""
        not_known = len(lookup.points)
        if lookup.either:
            met = " + ".join(self._is_met(part, cell_of) for part in lookup.either)
            yes, no = (lookup.words[word] + 1 for word in ("yes", "no"))
            return f"IF({met}>=1,{yes},IF({met}>0,{not_known},{no}))"
        cell, found = cell_of[lookup.column], str(lookup.above + 1)
        if lookup.ranges:
            cuts, inclusive, answers = zip(*lookup.ranges, strict=True)
            own = [
                self.tables.column(f"{lookup.column}: {name}", values)
                for name, values in (("cuts", cuts), ("up to", list(map(int, inclusive))))
            ]
            by_range = self.tables.column(
                f"{lookup.column}: answers", [answer + 1 for answer in (*answers, lookup.above)]
            )
            found = f"INDEX({by_range},1+SUMPRODUCT(({cell}>{own[0]})+({cell}={own[0]})*(1-{own[1]})))"
        as_text = "NA()" if lookup.is_number else not_known
        found = f"IF(ISNUMBER({cell}),{self._among(lookup, lookup.numbers, cell, found)},{as_text})"
        word = f'TRIM({cell}&"")' if lookup.case_matters else f'LOWER(TRIM({cell}&""))'
        # A spreadsheet's TRIM also makes one space of several.
        words = {" ".join(filter(None, text.split(" "))): answer for text, answer in lookup.words.items() if text}
        return f'IF({cell}&""="",{not_known},{self._among(lookup, words, word, found)})'

    def _is_met(self, part: Lookup, cell_of: Mapping[str, str]) -> str:
        """1 or 0, or a sliver if it is not known."""
        states = self.tables.column(f"{part.column}: met", [*(points for (points,) in part.points[:-1]), 0.001])
        return f"INDEX({states},{self._answer(part, cell_of)})"

    def _among(self, lookup: Lookup, answers: Mapping[Any, int], value: str, otherwise: str) -> str:
        """A formula that looks a value up among the answers. MATCH would take a * in a category for a wildcard."""
        if not answers:
            return otherwise
        keys = self.tables.column(f"{lookup.column}: values", list(answers))
        numbers = self.tables.column(f"{lookup.column}: answers", [answer + 1 for answer in answers.values()])
        is_met = f"EXACT({value},{keys})" if isinstance(next(iter(answers)), str) else f"({value}={keys})"
        return f"IF(SUMPRODUCT({is_met}*1)>0,SUMPRODUCT({is_met}*{numbers}),{otherwise})"

    def _results(self, row: int, scoring: ScoringTable, bold: Any) -> None:
        last, total = FIRST_ROW + max(len(scoring.lookups), 1) - 1, f"$B${row}"
        totals, unknown = self.tables.column("total", list(scoring.risks[0])), f"SUM(G{FIRST_ROW}:G{last})"
        self.sheet.write_string(f"A{row}", "points", bold)
        self._formula(f"B{row}", f'IFERROR(SUM(F{FIRST_ROW}:F{last}),"{TYPO}")', bold)
        as_risk = self.book.add_format({"bold": True, "num_format": "0.0%"})
        for line, (name, by_total) in enumerate({"probability": scoring.risks[0], **scoring.results}.items(), row + 1):
            found = f"INDEX({self.tables.column(name, list(by_total.values()))},MATCH({total},{totals},0))"
            if name in VERDICTS:
                self._formula(
                    f"C{line}", f'IFERROR(IF({unknown}>0,"This may change once all values are known.",""),"")'
                )
            self.sheet.write_string(f"A{line}", name, bold)
            self._formula(f"B{line}", f'IFERROR({found},"{TYPO}")', bold if name in VERDICTS else as_risk)

    def _formula(self, cell: str, formula: str, style: Any = None) -> None:
        """Write a formula with no stored result, so that every program works it out."""
        self.sheet.write_formula(cell, f"={formula}", style, "")
