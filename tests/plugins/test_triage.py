"""No output lists people, no real predictor is lost, and repeated people count as people."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from pslpipe import DataError, PslpipeWarning, evaluate, validate
from tables import clinic, fit, printed, risk

X, Y = clinic(1500)
PERSON = np.arange(1500) % 60
FIRST, LAST = (
    ["Ada", "Ben", "Cleo", "Dev", "Eva", "Finn"],
    ["Aho", "Berg", "Cruz", "Dahl", "Eze", "Fox", "Gill", "Holm", "Ito", "Jung"],
)
PEOPLE = {
    "social security": [f"123-45-{i:04}" for i in range(60)],
    "e-mail": [f"{FIRST[i % 6]}{i}@example.org" for i in range(60)],
    "names": [f"{first} {last}" for first in FIRST for last in LAST],
    "names turned round": [f"{last}, {first}" for first in FIRST for last in LAST],
    "phone": [f"+44 20 7946 {i:04}" for i in range(60)],
    "phone as a number": [2025550100 + 37 * i for i in range(60)],
    "address": [f"{i + 1} {LAST[i % 10]} Street" for i in range(60)],
    "serial": [f"P{i:04}" for i in range(60)],
}


@pytest.mark.parametrize("kind", PEOPLE)
def test_people_are_left_out_and_grouped_whatever_the_column_is_called(kind):
    outcome = np.random.default_rng(0).random(1500) < 0.1 + 0.6 * (PERSON % 3 == 0)
    psl = fit(X.assign(z=np.take(PEOPLE[kind], PERSON)), outcome)
    assert (list(psl.left_out_), psl.group_) == (["z"], "z")


@pytest.mark.parametrize(
    "kept", [np.arange(1500) != 10, np.random.default_rng(0).random(1500) < 0.3], ids=["one", "many"]
)
def test_row_numbers_with_gaps_are_left_out(kept):
    assert list(fit(X.assign(seq=np.arange(1500))[kept], Y[kept]).left_out_) == ["seq"]


@pytest.mark.parametrize(
    ("name", "levels"),
    [
        ("gene", ["AA", "Aa", "aa"]),
        ("form", ["b", "B", "c"]),
        ("titre", ["1:20", "1:40", "1:80"]),
        ("shift", ["06:00", "14:00", "22:00"]),
        ("plan_id", [2, 1, 3]),
        ("region", ["EU", "NA", "APAC"]),
        ("continent", ["Europe", "NA", ""]),
        ("phone", ["no", "land line", "mobile"]),
    ],
)
def test_a_real_predictor_keeps_its_levels(name, levels):
    rng = np.random.default_rng(7)
    level = rng.integers(0, 3, 1500)
    table, y = pd.DataFrame({name: np.take(levels, level)}), rng.random(1500) < np.take([0.05, 0.8, 0.3], level)
    psl = fit(table, y)
    assert roc_auc_score(y, risk(psl, table)) == roc_auc_score(y, np.take([0, 2, 1], level))
    assert not psl.card_.unknown(table[level == 1])[name].any()


@pytest.mark.parametrize("levels", [["M", "m", "F", "f"], ["east", "NA", "west"], ["B", "O", "NA"]])
def test_case_and_na_mean_nothing_elsewhere(levels):
    assert len(fit(X.assign(z=np.resize(levels, 1500)), Y).columns_[-1].categories) == 2


def repeated_noise(seed):
    rng = np.random.default_rng(seed)
    people = pd.DataFrame(rng.normal(size=(100, 10)).round(2)).add_prefix("v").assign(y=rng.random(100) < 0.4)
    return people.assign(patient_id=1000 + 7 * people.index).loc[people.index.repeat(8)].reset_index(drop=True)


@pytest.mark.parametrize("name", ["patient_id", "Kennung"])
def test_the_number_of_people_sets_what_counts_as_chance(name):
    tables = [repeated_noise(seed).rename(columns={"patient_id": name}) for seed in range(10)]
    with pytest.warns(PslpipeWarning, match=f"'{name}' repeats.*100 independent rows"):
        fits = [fit(table.drop(columns="y"), table.y) for table in tables]
    assert sum(psl.best_stage_ == 0 for psl in fits) >= 8
    assert fit(tables[0].drop(columns="y"), tables[0].y, group=None).best_stage_ > 3


def test_people_stay_together_in_validation_unasked(cli):
    table = repeated_noise(0)
    table.to_csv("visits.csv", index=False)
    stages = json.loads(cli("run", "visits.csv", "--target", "y", "--json").stdout)["cross_validation"]["stages"]
    assert max(stage["auc"] for stage in stages) < 0.68
    X, y = table.drop(columns="y"), table.y
    psl = fit(X, y)
    assert validate(psl, X, y, bootstrap=0).method["grouped"]
    assert evaluate(psl, X, y)["stages"].equals(evaluate(psl, X, y, groups=X.patient_id)["stages"])


def test_of_two_identifiers_the_one_that_ties_outcomes_together_is_the_group():
    table = repeated_noise(0).rename(columns={"patient_id": "household_id"})
    assert fit(table.drop(columns="y").assign(doctor_id=table.index % 300), table.y).group_ == "household_id"


def test_visits_with_outcomes_of_their_own_all_count():
    psl = fit(X.assign(patient_id=PERSON), Y)
    assert (psl.group_, printed(psl)) == ("patient_id", printed(fit(X, Y)))


@pytest.mark.parametrize(
    ("time", "outcome"), [("time", "status"), ("Days", "DEATH_EVENT"), ("os_months", "died"), ("futime", "y")]
)
def test_a_follow_up_time_is_asked_about(time, outcome):
    table, y = X.rename(columns={"age": time}), Y.rename(outcome)
    with pytest.raises(DataError, match=f"'{time}' looks like the follow-up time.*--ignore.*--include"):
        fit(table, y)
    assert fit(table, y, include=[time]).rules_[0].column == time
    assert time in fit(table, y, ignore=[time]).left_out_


@pytest.mark.parametrize(
    ("time", "outcome"),
    [("Time", "outcome"), ("age_years", "death"), ("months_employed", "status"), ("protime", "status")],
)
def test_other_times_are_predictors(time, outcome):
    assert fit(X.rename(columns={"age": time}), Y.rename(outcome)).rules_[0].column == time


@pytest.mark.parametrize(
    ("base", "codes"),
    [
        (X.age, [-9999, -9998]),
        (X.age, [-2, -1]),
        (X.age - 20, [-2, -1]),
        (X.age, [998, 999]),
        (X.age % 5 + 1, [-9, -8]),
        (X.noise, [-999]),
    ],
)
def test_undeclared_codes_are_pointed_out(base, codes):
    coded = base.mask(X.index < 200, pd.Series(np.resize(codes, 1500)))
    with pytest.warns(PslpipeWarning, match=f"'z' holds {', '.join(map(str, codes))}, apart"):
        fit(X.assign(z=coded), Y)


@pytest.mark.filterwarnings("error:'z' holds")
@pytest.mark.parametrize(
    "values", [(X.noise * 3 + 6).round(), X.age + 10, X.age % 5 - 2, X.age % 2 * 2 - 1, X.age - 23]
)
def test_measurements_are_no_codes(values):
    assert "z" not in fit(X.assign(z=values), Y).left_out_
