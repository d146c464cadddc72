import csv
import io
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pslpipe import Component, cascadize, load, registry
from tables import clinic, fit, risk, three_classes

NASTY = [
    'a"b',
    "it's",
    "=1+1",
    "x; DROP TABLE data; --",
    "<b>x</b> | *y*",
    '"""+1',
    "back\\slash",
    "{0}",
    "points",
    "Ärztin",
]


def by_sql(query, X):
    lite = sqlite3.connect(":memory:")
    X.to_sql("data", lite, index=False)
    duck = duckdb.connect()
    duck.register("data", X)
    return [pd.read_sql(query, lite), duck.sql(query).df()]


def by_python(source, X):
    namespace = {}
    exec(source, namespace)
    return pd.DataFrame([namespace["score"](row) for row in X.to_dict("records")])


def assert_all_agree(model, X, cli, stage=-1):
    model.save("card.json")
    X.assign(row="r").to_csv("new.csv", index=False)
    card = load("card.json")
    exported = {to: cli("export", "card.json", "--to", to, "--stage", stage).stdout for to in ("sql", "python")}
    printed = pd.read_csv(io.StringIO(cli("predict", "card.json", "new.csv", "--stage", stage).stdout))
    function = by_python(exported["python"], X)
    assert np.array_equal(card.total_points(X, stage), model.total_points(X, stage))
    for scored in (*by_sql(exported["sql"], X), function, printed):
        assert scored["points"].tolist() == model.total_points(X, stage).tolist()
        assert scored["probability"].to_numpy() == pytest.approx(risk(model, X, stage=stage), rel=1e-12)
    unknown = card.unknown(X, stage)
    assert function["unknown"].tolist() == [[name for name in unknown if unknown[name][row]] for row in range(len(X))]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.integers(0, 999),
    st.integers(-9, 12),
    st.sampled_from([np.float32, float]),
    st.sampled_from([np.float32, float]),
    st.permutations(NASTY),
)
def test_every_way_of_applying_a_card_agrees(cli, seed, power, trained_as, used_as, text):
    def table(seed, dtype):
        X, y = clinic(300, seed, gaps=0.1)
        X["marker"] = np.array([f"{value}e{power}" if value == value else "nan" for value in X.marker], float).astype(
            dtype
        )
        X["ward"] = X.ward.replace({"north": text[0], "east": text[1]})
        return X.rename(columns={"age": text[2], "ward": text[3]}), y

    psl = fit(
        *table(seed, trained_as), score_set=[1, 2, 3] if seed % 2 else range(-5, 6), missing_values={"noise": [0.1]}
    )
    new, _ = table(seed + 1, used_as)
    new.loc[::9, text[3]], new.loc[1::9, text[3]], new.loc[::5, "smoker"], new.loc[::6, "noise"] = (
        "west",
        " SÜD\t",
        "TRUE",
        0.1,
    )
    for row, rule in enumerate(psl.rules_):
        if rule.condition.cut is not None and new[rule.column].dtype.kind == "f":
            new.loc[row, rule.column] = new[rule.column].dtype.type(rule.condition.cut)
    assert_all_agree(psl, new, cli)


@pytest.mark.parametrize("operator", [">", ">=", "<", "<=", "="])
@pytest.mark.parametrize("cut", [1.2, 1.3])
def test_a_float32_on_the_cut_is_on_the_cut(cli, operator, cut):
    X, y = clinic(200)
    card = cascadize([("marker", operator, cut, 4)], X, 1 - y if "<" in operator else y)
    new = pd.DataFrame({"marker": np.float32([cut, 1, 2, np.nan])})
    assert card.total_points(new)[:3].tolist() == [4 * ("=" in operator), 4 * ("<" in operator), 4 * (">" in operator)]
    assert_all_agree(card, new, cli)


@pytest.mark.parametrize("stage", [0, 2])
def test_codes_and_flags_agree_whatever_their_type(cli, stage):
    X, y = clinic()
    X = pd.DataFrame({"code": np.where(X.age > 60, 7, X.age % 3), "flag": X.marker > 1.5})
    new = pd.DataFrame({"code": [7.0, 1.0, np.nan, 99.0], "flag": [1, 0, 1, 0]})
    psl = fit(X, y, categorical=["code"])
    assert {"code is 7", "flag is yes"} <= set(map(str, psl.rules_))
    assert_all_agree(psl, new, cli, stage)


def test_sql_keeps_columns_reads_text_cells_and_misses_none_in_silence():
    X, y = clinic(gaps=0.1)
    psl = fit(X, y)
    as_text = X.astype(str).fillna({"marker": "n/a", "ward": ""}).assign(id=range(len(X)))
    for scored in by_sql(psl.export("sql", keep=["id"]), as_text):
        assert scored["id"].tolist() == list(range(len(X)))
        assert scored["points"].tolist() == psl.total_points(X).tolist()
    with pytest.raises(pd.errors.DatabaseError, match="no such column"):
        by_sql(psl.export("sql"), X.drop(columns="age"))


NUMBERS = ["7e+1", "-7e-1", "+70.", " 70 ", "70%", "70 %", ".7E2", "infinity", "-INF", "Yes", "n/a", "", "60"]
NO_NUMBERS = ["7_0", "70-80", "2020-01-01", "70.1.2", "<5", "1e", "e5", "--70", "1e2e3", "1e2.5", "0x46", "7 0", "+"]


def test_every_reading_of_a_cell_gives_one_answer_or_none():
    card = cascadize([("age", ">", 60, 4), ("age", "missing", "", 2)], *clinic())
    cells = pd.DataFrame({"age": NUMBERS + NO_NUMBERS})
    expected = card.total_points(cells[: len(NUMBERS)]).tolist()
    assert expected == [4, 0, 4, 4, 4, 4, 4, 4, 0, 0, 2, 2, 0]
    assert by_python(card.export("python"), cells[: len(NUMBERS)])["points"].tolist() == expected
    for scored in by_sql(card.export("sql"), cells):
        assert scored["points"][: len(NUMBERS)].tolist() == expected
        assert scored[len(NUMBERS) :].isna().all(axis=None)
    for cell in NO_NUMBERS:
        for score in (card.predict, lambda row: by_python(card.export("python"), pd.DataFrame([row]))):
            with pytest.raises(ValueError, match="holds numbers"):
                score({"age": cell})


def test_names_of_tables_and_columns_may_be_numbers():
    assert 'source."7" AS psl_kept_1' in fit(*clinic()).export("sql", table=2024, keep=7)


def test_an_exporter_may_give_bytes_and_is_found_by_its_suffix(cli, monkeypatch, tmp_path):
    def zipped(card, stage):
        return b"PK\x03\x04\xff" + bytes([stage])

    zipped.suffix = ".ods"
    monkeypatch.setitem(registry().family("exporters").claims, "zipped", {"test": Component("zipped", "", zipped)})
    psl = fit(*clinic())
    psl.save("card.json")
    cli("export", "card.json", "--out", "card.ods", "--stage", 2)
    assert (tmp_path / "card.ods").read_bytes() == psl.export("zipped", 2) == b"PK\x03\x04\xff\x02"
    assert "would not be a .xlsx" in cli("export", "card.json", "--to", "sql", "--out", "a.xlsx", exits=2).stderr


@pytest.mark.parametrize("name", [*NASTY, "[x](http://example.org)", "a\nb"])
def test_names_stay_text_in_markdown(name):
    X, y = clinic()
    text = fit(X.rename(columns={"age": name}), y.rename(name)).export("markdown")
    inline = [token.children for token in MarkdownIt().enable("table").parse(text) if token.type == "inline"]
    assert {part.type for parts in inline for part in parts} == {"text"}
    assert name.replace("\n", "\\n") in ["".join(part.content for part in parts) for parts in inline]


def test_csv_output_holds_no_formula(cli):
    X, y = clinic(gaps=0.3)
    X = X.rename(columns={"marker": "=marker"}).assign(
        note=np.resize(["=HYPERLINK(1)", "-1+1", "@a", 'a,"b"', "-5"], len(X))
    )
    fit(X, np.where(y, "+ill", "-well")).save("card.json")
    X.to_csv("new.csv", index=False)
    rows = list(csv.DictReader(io.StringIO(cli("predict", "card.json", "new.csv", "--keep", "note").stdout)))
    assert [row["note"] for row in rows[:5]] == ["'=HYPERLINK(1)", "'-1+1", "'@a", 'a,"b"', "-5"]
    assert {row["prediction"] for row in rows} == {"'+ill", "'-well"}
    assert {row["unknown"] for row in rows} == {"", "ward", "'=marker", "'=marker; ward"}


def test_a_multiclass_card_is_translated_too(cli):
    X, y = three_classes()
    psl = fit(X, y)
    psl.save("card.json")
    X.to_csv("new.csv", index=False)
    assert "risk of liver" in psl.export("markdown")
    expected = pd.read_csv(io.StringIO(cli("predict", "card.json", "new.csv").stdout)).drop(
        columns=["stage", "unknown"]
    )
    for scored in (*by_sql(psl.export("sql"), X), by_python(psl.export("python"), X)):
        pd.testing.assert_frame_equal(scored[expected.columns], expected, check_dtype=False)


@pytest.mark.parametrize("sign", [1, -1])
def test_half_points_and_an_item_of_two_columns_agree(cli, sign):
    X, y = clinic(gaps=0.2)
    either = [("marker", ">", 3, 1.5 * sign, "risky"), ("ward", "in", "north|None", 1.5 * sign, "risky")]
    card = cascadize(
        [*either, ("age", ">", 60, 3 * sign), ("marker", ">", 1, 0.5 * sign)], X, y, higher_is_safer=sign < 0
    )
    assert_all_agree(card, X, cli)


def test_padded_codes_genotypes_and_accents_agree_in_any_type(cli):
    X, y = clinic()
    gene = np.where(X.marker > 1.5, "Aa", np.resize(["AA", "aa"], len(X)))
    X = pd.DataFrame({"code": (X.age // 10).map("{:02}".format), "gene": gene, "ward": X.ward.replace("north", "Nörd")})
    psl = fit(X, y)
    new = X.assign(code=X.code + ".000", ward=X.ward.str.normalize("NFD"))
    assert np.array_equal(psl.total_points(new), psl.total_points(X))
    assert_all_agree(psl, new[:60], cli)
