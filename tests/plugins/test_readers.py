import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from pslpipe import DataError, ReadOptions, load, read_table
from pslpipe.table.reading import read_chunks
from pslpipe_plugins.readers import splitting
from tables import clinic, fit, printed, risk

X, Y = clinic(400, gaps=0.1)
X["income"] = (X.age * 811.5).round(1)
TABLE = X.assign(outcome=Y)


def text(table=TABLE, **options):
    return table.to_csv(index=False, **options)


def grouped(value):
    return f"{value:,.1f}"


FORMS = {
    "semicolons and decimal commas": text(sep=";", decimal=","),
    "quoted decimal commas": text(decimal=","),
    "tabs": text(sep="\t"),
    "pipes": text(sep="|"),
    "thousands": text(TABLE.assign(income=X.income.map(grouped))),
    "german thousands": text(
        TABLE.assign(income=X.income.map(grouped).str.translate({44: 46, 46: 44})), sep=";", decimal=","
    ),
    "spaced thousands": text(TABLE.assign(income=X.income.map(grouped).str.replace(",", "\u00a0"))),
    "currency": text(TABLE.assign(income="$" + X.income.map(grouped))),
    "byte-order mark": text().encode("utf-8-sig"),
    "cp1252": text().encode("cp1252"),
    "utf-16": text(sep="\t").encode("utf-16"),
    "crlf": text(lineterminator="\r\n"),
    "cr": text(lineterminator="\r"),
    "titles": 'Study, "March"\nExported,2024-01-31\n\n' + text(),
    "empty rows": text().replace("\n", "\n\n,,,,,,\n  \n", 5),
    "empty columns": "".join(f",{line},,\n" for line in text().splitlines()),
    "trailing separator on the rows": text().replace("\n", ",\n").replace(",\n", "\n", 1),
    "trailing separator on the header": text().replace("\n", ",\n", 1),
    "padded": text().replace(",", " , "),
    "spelt-out gaps": text(na_rep="N/A"),
    "question marks": text(na_rep="?"),
    "true and false": text(
        TABLE.assign(smoker=X.smoker.map({"yes": "TRUE", "no": "False"}), outcome=Y.map({1: "Yes", 0: "no"}))
    ),
    "case": text(TABLE.assign(ward=X.ward.mask(X.index % 7 == 0, X.ward.str.upper())).rename(columns=str.title)),
    "spaces": text(sep=" "),
    "aligned": TABLE.replace("St Ann's", '"St Ann\'s"').to_string(index=False),
    "joined files": text(TABLE[:100]) + text(TABLE[100:]),
    "decomposed accents": text().replace("ü", "u\u0308"),
    "line breaks in a cell": text(TABLE.assign(note=[f"seen today, bed {i}\nno pain, no fever" for i in range(400)])),
    "row numbers": TABLE.to_csv(),
    "gzip": gzip.compress(text().encode()),
}


def write(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def assert_clean_result(cli, source, *options, stdin=None):
    expected = fit(X, Y)
    cli("run", source, "--target", "outcome", "--folds", 0, "--out", "card.json", *options, stdin=stdin)
    card = load("card.json")
    assert str(printed(card)).lower() == str(printed(expected)).lower()
    assert np.array_equal(risk(card, X, stage=-1), risk(expected, X, stage=-1))
    expected.save("card.json")
    scored = pd.read_csv(io.StringIO(cli("predict", "card.json", source, "--stage", -1, *options, stdin=stdin).stdout))
    assert scored["points"].tolist() == expected.total_points(X, -1).tolist()


@pytest.mark.parametrize("form", FORMS)
def test_a_file_as_people_save_it_gives_the_clean_result(cli, tmp_path, form):
    assert_clean_result(cli, write(tmp_path / ("data.csv.gz" if form == "gzip" else "data.csv"), FORMS[form]))


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_each_format_from_a_file_and_from_standard_input(cli, tmp_path, suffix):
    path = tmp_path / f"data.{suffix}"
    getattr(TABLE, "to_" + suffix.replace("xlsx", "excel"))(path, index=False)
    assert_clean_result(cli, path)
    assert_clean_result(cli, "-", stdin=path.read_bytes())


def test_a_workbook_with_several_tables_needs_a_sheet(cli, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        TABLE[:50].to_excel(book, sheet_name="pilot", index=False)
        TABLE.to_excel(book, sheet_name="Main", index=False, startrow=3, startcol=2)
    assert "pilot, Main. Name one with --sheet" in cli("run", "book.xlsx", "--target", "outcome", exits=2).stderr
    assert_clean_result(cli, "book.xlsx", "--sheet", "main")


def with_row(number, row, content=None):
    lines = (content or text()).splitlines()
    return "\n".join([*lines[: number - 1], row, *lines[number - 1 :]]) + "\n"


@pytest.mark.parametrize(
    ("content", "words", "remedy"),
    [
        (with_row(7, "50,<5,east,no,0,1,1"), ["row 7", "'marker'", "'<5'", "--missing"], ["--missing", "<5"]),
        (
            with_row(9, "50;#DIV/0!;east;no;0;1;1", text(sep=";", decimal=",")),
            ["row 9", "'marker'", "#DIV/0!"],
            ["--missing", "#DIV/0!"],
        ),
        (with_row(3, "", with_row(4, "50,1,east")), ["Row 5", "column 3", "--skip-row 5"], ["--skip-row", 5]),
        (with_row(4, "50,1,5,east,no,0,1,1"), ["Row 4", "column 8", "--skip-row 4"], ["--skip-row", 4]),
        (text() + "Total,1,,,,,\n", ["Row 402", "'age'", "--skip-row 402"], ["--skip-row", 402]),
        (
            text(pd.concat([TABLE, TABLE.sum(numeric_only=True).to_frame().T])),
            ["Row 402", "--keep-last-row"],
            ["--skip-row", 402],
        ),
        (text().replace("noise", "AGE ", 1), ["row 1", "columns 1 and 5", "--rename 5="], ["--rename", "5=noise"]),
        (
            text(TABLE[["ward", "outcome"]].assign(dose=np.resize(["2", "1,125"], 400))),
            ["Row 3", "'dose'", "--decimal"],
            ["--decimal", ","],
        ),
        (
            text(TABLE[["ward", "outcome"]].assign(pay=np.resize(["190.000", "85"], 400)), sep=";"),
            ["Row 2", "'pay'"],
            ["--decimal", ","],
        ),
    ],
    ids=["below", "error", "short", "long", "total", "sums", "headers", "1,125", "190.000"],
)
def test_an_ambiguous_file_gets_the_row_the_column_and_the_option(cli, tmp_path, content, words, remedy):
    command = ["run", write(tmp_path / "data.csv", content), "--target", "outcome", "--folds", 0]
    message = cli(*command, exits=2).stderr
    assert [word for word in words if word not in message] == []
    cli(*command, *remedy)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a;b\n190.000;1\n85,5;2\n", [190_000, 85.5]),
        ("a;b\n1,125;1\n2,5;2\n", [1.125, 2.5]),
        ('a,b\n"1,125",1\n2.5,2\n', [1125, 2.5]),
        ('a,b\n1.125,"1,2"\n2,2\n', [1.125, 2]),
    ],
)
def test_a_column_settles_its_decimal_mark(tmp_path, content, expected):
    assert read_table(write(tmp_path / "data.csv", content))["a"].tolist() == expected


@pytest.mark.parametrize("content", ['a,b\n"2,500","1,2"\n', 'a,b\n"2,500",1.5\n', "a;b\n190.000;1,5\n"])
def test_another_column_does_not_settle_it(tmp_path, content):
    with pytest.raises(DataError, match=r"Row 2, column 'a'.*--decimal"):
        read_table(write(tmp_path / "data.csv", content))


@pytest.mark.parametrize(("first", "last", "value"), [('"2,500"', '"1,5"', 2.5), ("2.500", '"1.000,5"', 2500)])
def test_the_decimal_mark_does_not_change_with_the_chunk(tmp_path, monkeypatch, first, last, value):
    monkeypatch.setattr(splitting, "BLOCK_BYTES", 256)
    path = write(tmp_path / "data.csv", "a,b\n" + f"{first},1\n" * 400 + f"{last},2\n")
    chunks = list(read_chunks(path, ReadOptions(chunk_rows=50)))
    assert len(chunks) > 2
    assert pd.concat(chunks).equals(read_table(path))
    assert chunks[0]["a"].iloc[0] == value


@pytest.mark.parametrize("content", [b"", b"\n\n", b"PK\x03\x04 cut short", b"PAR1 cut short", bytes(range(256))])
def test_an_empty_or_damaged_file_is_refused(cli, tmp_path, content):
    assert (
        cli("run", write(tmp_path / "data.csv", content), "--target", "outcome", exits=2).stderr.count("Error: ") == 1
    )


def test_the_card_decides_how_a_cell_is_read(cli, tmp_path):
    table = pd.DataFrame({"code": np.where(X.age > 60, "007", np.resize(["7", "70", "A1"], 400)), "outcome": Y})
    cli("run", write(tmp_path / "data.csv", text(table)), "--target", "outcome", "--out", "card.json")
    assert str(load("card.json").rules[0]) == "code is 007"
    for code, points in (("007", 6), ("7", 0)):
        row = cli(
            "predict", "card.json", "-", "--keep", "code", "--stage", 1, stdin=f"code\n{code}\n"
        ).stdout.splitlines()[1]
        assert row.startswith(f"{code},")
        assert row.endswith(f",{points},1,")


def test_chunks_are_bounded_and_keep_their_row_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(splitting, "BLOCK_BYTES", 1024)
    monkeypatch.setattr(splitting, "BLOCK_CELLS", 200)
    path = write(
        tmp_path / "data.csv",
        with_row(150, " ", "x" + text().replace("Süd", "south") + "1,1,Süd,no,0,1,1\n").encode("cp1252"),
    )
    chunks = list(read_chunks(path, ReadOptions(chunk_rows=50)))
    assert max(map(len, chunks)) < 300
    assert pd.concat(chunks).equals(read_table(path))
    assert [number for chunk in chunks for number in chunk.index] == [*range(2, 150), *range(151, 404)]
    assert chunks[-1].ward.iloc[-1] == "Süd"


def test_a_missing_file_is_named():
    with pytest.raises(DataError, match="no file absent"):
        read_table("absent")


def test_an_error_in_a_worksheet_is_no_silent_gap(cli, tmp_path):
    TABLE.assign(marker=X.marker.astype(object).mask(X.index == 5, "#DIV/0!")).to_excel(
        tmp_path / "book.xlsx", index=False
    )
    assert (
        "'marker' holds numbers, but row 7 has '#DIV/0!'"
        in cli("run", "book.xlsx", "--target", "outcome", exits=2).stderr
    )


def test_a_worksheets_percentages_are_read_as_they_are_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["built in", "custom", "plain", "unit"])
    book.active.append([0.07, 1, 0.07, 7])
    book.active.append([0.5, 0.25, 1, 1])
    for cell, style in zip(["A2", "B2", "D2", "A9"], ["0%", "0.0%", '0"%"', "0%"], strict=True):
        book.active[cell].number_format = style
    book.save(tmp_path / "book.xlsx")
    exported = write(tmp_path / "book.csv", "built in,custom,plain,unit\n7%,100.0%,0.07,7%\n50%,25%,1,1\n")
    assert read_table(tmp_path / "book.xlsx").equals(read_table(exported))


def test_a_name_that_begins_like_a_total_is_a_case(tmp_path):
    assert len(read_table(write(tmp_path / "data.csv", "name,age\nA,1\nB,5\nMean Lee,2\n"))) == 3


LATE_FAULTS = [
    "05,1,east,no,0,1,1",
    "",
    ",,,,,,",
    "50,1,east",
    "50,1,east,no,0,1,1,9",
    "50,<5,east,no,0,1,1",
    '50,"1,5",east,no,0,1,1',
]


@pytest.mark.parametrize("late", [*LATE_FAULTS, "0.1234567890123456789,NA, None ,,1e-3,-0,1", "Total,,,,,,1"])
@pytest.mark.parametrize("form", ["clean", "titles", "cp1252", "crlf", "row numbers", "spelt-out gaps", "gzip"])
def test_both_splitters_give_the_same_table(tmp_path, monkeypatch, form, late):
    content = FORMS.get(form, text())
    content = gzip.decompress(content) if form == "gzip" else content if form == "cp1252" else content.encode()
    content += f"{'400,' if form == 'row numbers' else ''}{late}\n".encode()
    path = (
        write(tmp_path / "a.csv.gz", gzip.compress(content)) if form == "gzip" else write(tmp_path / "a.csv", content)
    )

    def outcome():
        try:
            frame = read_table(path)
            return frame.to_csv().replace(", ", ","), frame.dtypes.tolist()
        except DataError as error:
            return str(error)

    expected = outcome()
    monkeypatch.setattr(splitting, "MOST_ARROW_COLUMNS", 0)
    assert outcome() == expected


NOTED = text(TABLE.assign(note="ok")).splitlines()


@pytest.mark.parametrize(
    "strays",
    [{30: '"fell'}, {300: '"fell'}, {401: '"fell'}, {300: '"fell', 350: '"slipped'}, {300: '"', 302: '"'}],
    ids=str,
)
@pytest.mark.parametrize("chunk_rows", [None, 50])
def test_a_quote_that_is_not_closed_loses_no_row(tmp_path, strays, chunk_rows):
    lines = [line.replace("ok", strays.get(number, "ok")) for number, line in enumerate(NOTED, 1)]
    with pytest.raises(DataError, match=f"Row {min(strays)} opens a quote"):
        list(read_chunks(write(tmp_path / "data.csv", "\n".join(lines) + "\n"), ReadOptions(chunk_rows=chunk_rows)))


@pytest.mark.parametrize("n_rows", [1, 30, 3000])
@pytest.mark.parametrize(
    ("word", "encoding"), [("≥35", "utf-8"), ("5 €", "utf-8"), ("Ö Å Ä", "cp1252"), ("€ µ", "cp1252")]
)
def test_the_encoding_is_told_from_one_cell_anywhere(tmp_path, monkeypatch, word, encoding, n_rows):
    monkeypatch.setattr(splitting, "BLOCK_BYTES", 1024)
    content = "a,b\n" + "plain,1\n" * (n_rows - 1) + f"x {word},2\n"
    assert read_table(write(tmp_path / "data.csv", content.encode(encoding)))["a"].iloc[-1] == f"x {word}"


@pytest.mark.parametrize("separator", [",", " ", ";"])
def test_a_file_without_a_header_keeps_its_first_row(cli, tmp_path, separator):
    write(tmp_path / "data.csv", text(TABLE.drop(columns="income"), header=False, sep=separator))
    result = cli("run", "data.csv", "--target", 6, "--folds", 0, "--out", "card.json")
    assert "400 rows" in result.stdout
    assert "no header" in result.stderr
    scored = pd.read_csv(io.StringIO(cli("predict", "card.json", "data.csv").stdout))
    assert scored["points"].tolist() == fit(X.drop(columns="income"), Y).total_points(X).tolist()


@pytest.mark.parametrize("header", ["0,1,2", "2019,2020,outcome"])
def test_numbers_may_be_names(tmp_path, header):
    assert ",".join(read_table(write(tmp_path / "data.csv", f"{header}\n5,6,0\n7,8,1\n"))) == header


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("data.csv", with_row(2, "years,ng/ml,,,,EUR,"), "Row 2 looks like a second header row"),
        ("data.json", TABLE.to_json(orient="records"), "JSON file"),
        ("data.csv", TABLE.to_html(), "HTML or XML file"),
        ("data.sav", b"$FL2\0\0", "SPSS, Stata or SAS"),
        ("data.zip", b"PK\x03\x04", "zip"),
    ],
    ids=["units", "json", "html", "spss", "zip"],
)
def test_what_cannot_be_read_is_named(cli, tmp_path, name, content, words):
    assert words in cli("run", write(tmp_path / name, content), "--target", "outcome", exits=2).stderr


def test_a_wide_file_takes_memory_in_proportion(program, tmp_path):
    pd.DataFrame(np.ones((100, 20_000))).add_prefix("g").to_csv(tmp_path / "wide.csv", index=False)
    script = (
        "import pslpipe, pyarrow as pa; pslpipe.read_table('wide.csv'); print(pa.default_memory_pool().max_memory())"
    )
    assert int(program("-c", script).stdout) < 100e6


@pytest.mark.parametrize("width", [3, 600], ids=["long", "wide"])
@pytest.mark.parametrize("chunk_rows", [None, 50])
@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ",")])
@pytest.mark.parametrize("surprise", [None, "n/a", " 2 ", "1e3", '"1{other}234{mark}5"', "blank row", "header"])
def test_the_quick_way_gives_what_the_careful_one_does(
    tmp_path, monkeypatch, width, chunk_rows, separator, mark, surprise
):
    values = np.random.default_rng(0).normal(size=(400, width)).round(2)
    table = pd.DataFrame(values).add_prefix("x").mask(values > 2).assign(ward="Süd", code=7)
    lines = table.to_csv(index=False, sep=separator, decimal=mark).splitlines()
    if surprise in ("blank row", "header"):
        lines.insert(300, lines[0] if surprise == "header" else separator * (width + 1))
    elif surprise:
        cell = surprise.format(mark=mark, other=".,".replace(mark, ""))
        lines[300] = separator.join([cell, *lines[300].split(separator)[1:]])
    (path := tmp_path / "t.csv").write_text("\n".join(lines), encoding="utf-8-sig")
    monkeypatch.setattr("pslpipe_plugins.readers.plain.PIECE_BYTES", 2000)
    quick = read_table(path, ReadOptions(chunk_rows=chunk_rows))
    monkeypatch.setattr("pslpipe_plugins.readers.delimited.plain_columns", lambda *_: None)
    pd.testing.assert_frame_equal(quick, read_table(path, ReadOptions(chunk_rows=chunk_rows)), check_index_type=False)
