import numpy as np
import pandas as pd
import pytest

from pslpipe import DataError, PslpipeWarning
from tables import clinic, fit, printed, risk

X, Y = clinic(600)
RNG = np.random.default_rng(1)
DAYS = pd.Timestamp("2020-01-01") + pd.to_timedelta(RNG.integers(0, 900, 600), "D")
UNFIT = {
    "patient_id": (RNG.integers(1000, 1200, 600), "identifier"),
    "PatientNo": (RNG.choice(10**6, 600, replace=False), "identifier"),
    "seq": (RNG.permutation(600) + 1, "row number"),
    "reference": ([f"P-{i:04}" for i in range(600)], "identifier"),
    "note": ([f"seen on the ward by the team, bed {i % 500}" for i in range(600)], "free text"),
    "admitted": (DAYS, "dates"),
    "iso": (DAYS.strftime("%Y-%m-%d"), "dates"),
    "german": (DAYS.strftime("%d.%m.%Y"), "dates"),
    "spelt": (DAYS.strftime("%b %d, %Y"), "dates"),
    "visit date": (DAYS.strftime("%Y%m%d").astype(int), "dates"),
    "site": ("main", "constant"),
    "empty": (np.nan, "constant"),
    "years": (X.age * 1.0, "repeats 'age'"),
}


@pytest.mark.parametrize("name", UNFIT)
def test_a_column_that_is_no_predictor_is_left_out_unless_the_user_insists(name):
    cells, reason = UNFIT[name]
    table = X.assign(**{name: cells})
    with pytest.warns(PslpipeWarning, match=f"Left out '{name}'.*{reason}"):
        assert printed(fit(table, Y)) == printed(fit(X, Y))
    assert name in [column.name for column in fit(table, Y, include=[name]).columns_]


@pytest.mark.parametrize(
    "cells",
    [
        np.sort(RNG.normal(size=600)),
        np.sort(RNG.choice(10**5, 600, replace=False)),
        RNG.normal(size=600).astype(str),
        np.linspace(0, 1, 600),
    ],
)
@pytest.mark.parametrize("name", ["lipid", "body mass index", "number of cells", "paid", "loan", "balance to date"])
def test_a_unique_or_sorted_measurement_stays(name, cells):
    psl = fit(X.assign(**{name: cells}), Y)
    assert (psl.columns_[-1].name, psl.columns_[-1].kind) == (name, "number")


def test_a_column_that_gives_the_outcome_away_is_pointed_out():
    with pytest.warns(PslpipeWarning, match="'autopsy' alone predicts"):
        fit(X.assign(autopsy=np.where(Y, 1.0, np.nan)), Y)


@pytest.mark.parametrize("stray", ["<5", "#DIV/0!", "1,5", "12 kg", "high"])
def test_a_numeric_column_never_turns_into_categories(stray):
    table = X.assign(marker=X.marker.astype(object).mask(X.index == 5, stray))
    for attempt in (lambda: fit(table, Y), lambda: fit(X, Y).predict(table)):
        with pytest.raises(DataError, match=f"'marker' holds numbers, but row 5 has '{stray}'"):
            attempt()


@pytest.mark.parametrize(
    ("cells", "kind", "categories"),
    [
        (["1", "2", "3a"], "category", ("1", "2", "3a")),
        (["007", "010"], "category", ("007", "010")),
        (["+", "-"], "category", ("+", "-")),
        (["F", "M", "None", "n/a"], "category", ("F", "M", "None")),
        (["36 months", "60 months"], "category", ("36 months", "60 months")),
        (["East", "East", " east"], "category", ("East",)),
        (["Y", "n"], "yes/no", ("no", "yes")),
        ([True, False, None], "yes/no", ("no", "yes")),
        (["1", "2.5", "NA"], "number", ()),
    ],
)
def test_the_type_of_a_column(cells, kind, categories):
    column = fit(X.assign(z=np.resize(np.array(cells, object), 600)), Y, include=["z"]).columns_[-1]
    assert (column.kind, column.categories) == (kind, categories)


def test_many_codes_that_look_like_numbers_are_pointed_out():
    for cells in (X.age.astype(str) + "y", (X.age - 20).astype(str).str.zfill(2)):
        with pytest.warns(PslpipeWarning, match="'age' is read as 70 codes.*--numeric"):
            fit(X.assign(age=cells), Y)
    assert fit(X.assign(age=(2 * X.age).astype(str).mask(X.index == 0, "05")), Y).columns_[0].kind == "number"


def test_special_values_are_missing_in_training_and_in_use():
    gaps, y = clinic(gaps=0.2)
    coded = gaps.fillna({"marker": -9999, "ward": "refused"})
    psl = fit(coded, y, missing_values=[-9999, "Refused"])
    assert np.array_equal(risk(psl, coded), risk(fit(gaps, y), gaps))
    assert "marker: -9999" in psl.describe()


@pytest.mark.parametrize(
    ("table", "y", "weights", "message"),
    [
        (X, Y.mask(Y.index == 3), None, "outcome is missing .* row 3"),
        (X, ["a", np.nan] * 300, None, "outcome is missing"),
        (X, Y * 0, None, "only one class"),
        (X, Y, Y, "only one class"),
        (X[:0], Y[:0], None, "no rows"),
        (X[[]].assign(a=1), Y, None, "No column is usable"),
        (X, Y[:5], None, "600 rows, but the outcome has 5"),
        (X, Y, np.where(Y, np.inf, 1), "infinite"),
        (X, Y, Y - 0.5, "negative"),
        (X, Y, Y * 0, "zero"),
        (X, Y, Y * np.nan, "weight is missing"),
        (X.rename(columns={"noise": "age"}), Y, None, "More than one column"),
        (np.zeros((2, 100_001)), [0, 1], None, "limit of 100,000"),
        (
            pd.DataFrame({"product": np.arange(122_000) % 61_000}).astype(str).radd("c"),
            np.arange(122_000) % 2,
            None,
            "limit of 60,000",
        ),
    ],
)
def test_each_kind_of_unusable_data_has_its_own_message(table, y, weights, message):
    with pytest.raises(DataError, match=message):
        fit(table, y, weights)


def test_pandas_own_types_are_heeded():
    psl = fit(X.assign(region=(X.age % 9).astype("category"), seen=DAYS.as_unit("ns")), Y)
    assert (psl.columns_[-1].kind, list(psl.left_out_)) == ("category", ["seen"])


def test_a_whole_number_names_a_label_before_a_position():
    assert list(fit(X.set_axis(range(1, 6), axis=1), Y, ignore=[1]).left_out_) == ["1"]


def test_a_stray_letter_is_no_number():
    with pytest.raises(DataError, match="has 'N'"):
        fit(X, Y).predict(X[:1].assign(age="N"))


def test_one_row_scores_as_it_does_in_a_batch():
    table, y = clinic(gaps=0.2)
    psl = fit(table, y, missing_values={"age": table.age[:3].tolist()})
    as_objects = table.astype(object).where(table.notna(), None)
    as_text = table.astype(str).fillna("n/a")
    for arrived in (
        table,
        table.convert_dtypes(),
        table.astype({"marker": np.float32, "ward": "category"}),
        as_objects,
        as_text,
    ):
        assert [psl.total_points(arrived[i : i + 1], -1)[0] for i in range(40)] == psl.total_points(
            table[:40], -1
        ).tolist()


def test_a_float32_code_scores_alone_as_in_a_batch():
    table = pd.DataFrame({"dose": np.where(X.age > 60, 0.3, 0.1)}, dtype=np.float32)
    psl = fit(table, Y, categorical=["dose"])
    assert [psl.total_points(table[i : i + 1])[0] for i in range(9)] == psl.total_points(table[:9]).tolist()
