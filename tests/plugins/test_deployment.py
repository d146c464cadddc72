"""Each export in the engine that would run it. MariaDB and Spark run only in `tox -e databases`."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import psycopg
import pypmml
import pytest
import sqlglot

from pslpipe import CreditScorecard, cascadize
from pslpipe_plugins.exporters.dialects import DIALECTS
from tables import SPECIAL, applications, fit, risk

FORMULA = "=HYPERLINK(\"x\") 'a' `b` [c]"
X, Y = applications()
X = X.rename(columns={"age": FORMULA})
EITHER = [
    ("income", "<", 20, 1.5, "weak"),
    ("home", "=", "Rent", 1.5, "weak"),
    (FORMULA, ">=", 70, 2),
    ("income", "missing", "", 1),
]
CARDS = {
    "scorecard": CreditScorecard(special_values=SPECIAL, threshold=0.2, risk_groups={"A": 0.05, "B's": 0.2, "C": 1})
    .fit(X, Y)
    .card_,
    "bedside": fit(X, Y, special_values=SPECIAL, threshold=0.2, risk_groups=[0.1]).card_,
    "published": cascadize(EITHER, X, Y, threshold=0.2, risk_groups=[0.1]),
}
ROWS = X[:400].assign(id=range(400))
ROWS.loc[::9, "home"], ROWS.loc[1::9, "home"], ROWS.loc[2::9, "home"], ROWS.loc[3::27, "home"] = (
    " SÜD",
    None,
    "tent",
    "sud",
)
ROWS.loc[::13, "bureau"] = np.nan
for place, rule in enumerate(
    rule for card in CARDS.values() for rule in card.rules if rule.column in ("bureau", "income")
):
    ROWS.loc[place, rule.column] = rule.condition.cut
TYPES = {"f": "DOUBLE PRECISION", "i": "INTEGER", "b": "BOOLEAN", "O": "VARCHAR(50)"}
AS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
each_card = pytest.mark.parametrize("card", CARDS.values(), ids=CARDS)


def program(*candidates):
    found = next(filter(None, map(shutil.which, candidates)), None)
    if not found and not os.environ.get("CI"):
        pytest.skip(f"needs {candidates[0]}")
    return found


def assert_agrees(scored, card, rows):
    assert scored["points"].astype(float).tolist() == card.total_points(rows).tolist()
    assert scored["probability"].astype(float).tolist() == pytest.approx(risk(card, rows), rel=1e-9)
    assert scored["prediction"].astype(int).tolist() == (risk(card, rows) > card.threshold).tolist()
    assert scored["group"].tolist() == card.predict_group(rows).tolist()


def through_cursor(connection, dialect, marker="%s"):
    def scored(query, rows):
        cursor, name = connection.cursor(), DIALECTS[dialect].identifier
        cursor.execute("DROP TABLE IF EXISTS data")
        cursor.execute(
            f"CREATE TABLE data ({', '.join(f'{name(column)} {TYPES[rows[column].dtype.kind]}' for column in rows)})"
        )
        values = rows.astype(object).where(rows.notna(), None).to_numpy().tolist()
        cursor.executemany(f"INSERT INTO data VALUES ({', '.join([marker] * rows.shape[1])})", values)
        cursor.execute(query)
        return pd.DataFrame(list(cursor.fetchall()), columns=[column[0] for column in cursor.description])

    return scored


@contextlib.contextmanager
def server(user, setup, command, connect):
    """One of its own, on a socket in a fresh folder. A database refuses to run as root."""
    with tempfile.TemporaryDirectory() as folder:
        as_user = {"user": user, "cwd": folder} if AS_ROOT else {}
        if AS_ROOT:
            shutil.chown(folder, user)
        subprocess.run([part.format(folder) for part in setup], check=True, capture_output=True, **as_user)
        with subprocess.Popen(
            [part.format(folder) for part in command], stderr=subprocess.DEVNULL, **as_user
        ) as process:
            try:
                for _ in range(300):
                    with contextlib.suppress(Exception):
                        connection = connect(folder)
                        break
                    time.sleep(0.1)
                with connection:
                    yield connection
            finally:
                process.terminate()


@contextlib.contextmanager
def postgresql():
    initdb = Path(program("initdb", *map(str, Path("/usr/lib/postgresql").glob("*/bin/initdb")))).resolve()
    setup = [str(initdb), "-D", "{}/data", "-U", "tester", "-E", "UTF8", "--no-locale", "--no-sync"]
    command = [
        str(initdb.with_name("postgres")),
        "-D",
        "{}/data",
        "-k",
        "{}",
        "-c",
        "listen_addresses=",
        "-c",
        "statement_timeout=20s",
    ]
    with server(
        "postgres",
        setup,
        command,
        lambda folder: psycopg.connect(host=folder, user="tester", dbname="postgres", autocommit=True),
    ) as connection:
        yield through_cursor(connection, "postgresql")


@contextlib.contextmanager
def mariadb():
    import pymysql

    setup = ["mariadb-install-db", "--no-defaults", "--datadir={}/data", "--auth-root-authentication-method=normal"]
    command = [
        program("mariadbd", "/usr/sbin/mariadbd"),
        "--no-defaults",
        "--datadir={}/data",
        "--socket={}/socket",
        "--skip-networking",
        "--character-set-server=utf8mb4",
    ]
    with server(
        "mysql",
        setup,
        command,
        lambda folder: pymysql.connect(unix_socket=f"{folder}/socket", user="root", database="test"),
    ) as connection:
        yield through_cursor(connection, "mariadb")


@contextlib.contextmanager
def spark():
    from pyspark.sql import SparkSession

    def scored(query, rows):
        values = rows.astype(object).where(rows.notna(), None).to_numpy().tolist()
        session.createDataFrame(values, list(rows)).createOrReplaceTempView("data")
        return pd.DataFrame([row.asDict() for row in session.sql(query).collect()])

    local = {"spark.driver.bindAddress": "127.0.0.1", "spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false"}
    with SparkSession.builder.master("local[1]").config(map=local).getOrCreate() as session:
        yield scored


ENGINES = {
    "sqlite": lambda: contextlib.nullcontext(through_cursor(sqlite3.connect(":memory:"), "sqlite", "?")),
    "duckdb": lambda: contextlib.nullcontext(through_cursor(duckdb.connect(), "duckdb", "?")),
    "postgresql": postgresql,
} | ({"mariadb": mariadb, "spark": spark} if os.environ.get("PSLPIPE_ALL_DATABASES") else {})


@pytest.fixture(scope="module", params=ENGINES)
def engine(request):
    with ENGINES[request.param]() as scored:
        yield request.param, lambda query, rows: scored(query, rows).sort_values("id")


@each_card
def test_sql_agrees_on_every_row(engine, card):
    name, scored = engine
    for dialect in [name, None] if name in ("sqlite", "duckdb", "postgresql") else [name]:
        assert_agrees(scored(card.export("sql", dialect=dialect, keep="id"), ROWS), card, ROWS)


def test_text_in_place_of_a_number_is_read_or_refused_and_never_a_gap(engine):
    (name, scored), card = engine, CARDS["scorecard"]
    rows = ROWS[:8].assign(
        income=pd.Series(["12.5", " 7e1 ", "n/a", None, "1,234.00", "1e", "<5", "12 k"], dtype=object)
    )
    for options in [{"dialect": name, "text": "income"}, *([{}] if name in ("sqlite", "duckdb", "postgresql") else [])]:
        found = scored(card.export("sql", keep="id", **options), rows)
        assert_agrees(found[:4], card, rows[:4])
        assert found[4:].drop(columns="id").isna().all(axis=None)
    query = card.export("sql", keep="id", dialect=name)
    if name in ("duckdb", "postgresql", "spark"):
        with contextlib.suppress(duckdb.BinderException, psycopg.errors.UndefinedFunction):
            assert scored(query, rows[4:])["points"].isna().all()
    else:
        assert scored(query, rows[4:])["points"].isna().all()


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_parses_and_typed_numbers_need_only_comparisons(dialect):
    for card in CARDS.values():
        query = sqlglot.parse_one(card.export("sql", dialect=dialect, text="income"), read=DIALECTS[dialect].name)
        assert FORMULA in {column.name for column in query.find_all(sqlglot.exp.Column)}
    assert not any(word in fit(X[["income"]], Y).export("sql", dialect=dialect) for word in ("TRIM", "LOWER", "LIKE"))


@each_card
def test_pmml_agrees_in_an_independent_evaluator(card):
    program("java")
    model, rows = pypmml.Model.fromString(card.export("pmml")), ROWS[:200]
    cases = [
        {name: str(cell) if isinstance(cell, bool) else cell for name, cell in row.items() if pd.notna(cell)}
        for row in rows.to_dict("records")
    ]
    scored = pd.DataFrame([dict(model.predict(case)) for case in cases])
    assert_agrees(scored, card, rows)
    reasons = card.reasons(rows, adverse=True)
    # Where there are too few reasons, the evaluator repeats the last.
    for theirs, ours in zip(scored[reasons.columns].fillna("").to_numpy(), reasons.to_numpy(), strict=True):
        assert list(dict.fromkeys(filter(None, theirs))) == list(filter(None, ours))


IN_PERCENT = fit(
    X.assign(income=X.income.map("{}%".format, na_action="ignore")), Y, threshold=0.2, risk_groups=[0.1]
).card_


@pytest.mark.parametrize("card", [*CARDS.values(), IN_PERCENT], ids=[*CARDS, "percent"])
def test_the_workbook_agrees_when_it_is_recalculated(card, tmp_path):
    office, rows = program("soffice"), ROWS[:60]
    (tmp_path / "card.xlsx").write_bytes(card.export("xlsx"))
    book = openpyxl.load_workbook(tmp_path / "card.xlsx")
    assert {cell.data_type for sheet in book for row in sheet for cell in row if cell.value == FORMULA} == {"s"}
    for row in [*rows.to_dict("records"), dict(rows.iloc[0]) | {"income": "1,2.3"}]:
        sheet = book.copy_worksheet(book["Calculator"])
        for place, column in enumerate(card.columns_by_stage[-1]):
            cell, value = sheet.cell(4 + place, 2), row[column.name] if pd.notna(row[column.name]) else None
            assert cell.number_format.endswith("%") == (card is IN_PERCENT and column.name == "income")
            cell.value = value / 100 if column.percent and isinstance(value, float) else value
    book.save(tmp_path / "filled.xlsx")
    command = [
        office,
        f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}",
        "--headless",
        "--convert-to",
        "xlsx",
        "--outdir",
        "out",
    ]
    subprocess.run([*command, "filled.xlsx", "card.xlsx"], cwd=tmp_path, check=True, capture_output=True, timeout=200)

    def results(name):
        sheets = openpyxl.load_workbook(tmp_path / "out" / name, data_only=True)
        return pd.DataFrame(
            [dict(sheet.iter_rows(max_col=2, values_only=True)) for sheet in sheets if "Calc" in sheet.title]
        )

    filled = results("filled.xlsx")[1:]
    assert filled["points"].tolist() == [*card.total_points(rows), "?"]
    assert_agrees(filled[:-1], card, rows)
    assert results("card.xlsx")["points"].item() == sum(question.missing_points for question in card.questions)
