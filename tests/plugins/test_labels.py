import io
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import wcwidth

from pslpipe import PslpipeWarning, ReadOptions, SettingError, load, read_table, validate
from pslpipe.table.reading import read_chunks
from pslpipe_plugins.validation.recipes import refit_template
from tables import clinic, fit, risk

X, Y = clinic(2000)
CODED = X[["age"]].assign(grade=np.where(X.marker > 1.5, 2, np.where(X.noise > 0, 1, 3)), north=(X.ward == "north") * 1)
LABELS = {
    "age": {"label": "Age at entry", "unit": "years"},
    "grade": {"label": "Swelling", "values": {1: "none", 2: "marked", 3: "slight"}},
    "north": {"values": "0=elsewhere|1=up north"},
    "outcome": "Death in hospital",
}
WORDS = ["Age at entry, years", "Swelling", "marked", "up north", "Risk of Death in hospital"]


def test_labels_are_saved_and_shown_everywhere(cli):
    psl = fit(CODED, Y, labels=LABELS)
    psl.save("card.json")
    card = load("card.json")
    assert card == psl.card_
    asked = cli("ask", "card.json", stdin="70\nmarked\nup north\n").stdout
    for shown in [asked, *map(card.export, ["text", "markdown", "html", "svg", "dot"])]:
        assert [word for word in WORDS if word not in shown] == []
    assert "Swelling: marked" in str(validate(psl, CODED, Y, bootstrap=0))
    assert card.reasons(CODED[:1], top=3).iloc[0].str.startswith("Age at entry").any()


def test_named_numbers_are_codes_and_their_names_are_read_too():
    psl = fit(CODED, Y, labels=LABELS)
    assert [str(band) for band in psl.questions_[1].bands] == ["none or slight", "marked"]
    named = CODED.assign(grade=CODED.grade.map(LABELS["grade"]["values"]).str.upper())
    assert np.array_equal(risk(psl, named), risk(psl, CODED))
    as_numbers = fit(CODED.assign(grade=CODED.grade.map({1: 1, 2: 3, 3: 2})), Y, labels=LABELS, numeric=["grade"])
    assert [str(band) for band in as_numbers.questions_[1].bands] == ["none or marked", "slight"]


def test_a_number_with_a_few_names_stays_one():
    psl = fit(CODED, Y, labels={"age": {"values": "89=89 or older"}})
    assert psl.questions_[0].source.kind == "number"
    assert "age: 89 is 89 or older." in psl.describe()


@pytest.mark.parametrize(
    "text",
    [
        "column,label,unit,values\nage,Age at entry,years,\ngrade,Swelling,,1=none|2=marked|3=slight\n",
        "Dictionary\n\nColumn;Label;Unit;Values\n AGE ;Age at entry;years;\n"
        '\nGrade;Swelling;;"1 = none; 2 = marked, 3 = slight"\n',
    ],
)
def test_a_file_of_labels_as_people_save_it(tmp_path, text):
    (tmp_path / "labels.csv").write_text(text)
    expected = fit(CODED, Y, labels={name: LABELS[name] for name in ("age", "grade")})
    assert fit(CODED, Y, labels=tmp_path / "labels.csv").card_ == expected.card_


def test_faulty_labels_are_named():
    with pytest.warns(PslpipeWarning, match="not among the predictors: 'agee'"):
        fit(CODED, Y, labels={"agee": "Age"})
    for labels, message in [({"age": {"values": "none|some"}}, "as 1=none"), ({"age": {"units": "y"}}, "'unit'")]:
        with pytest.raises(SettingError, match=message):
            fit(CODED, Y, labels=labels)


def test_wide_characters_keep_the_columns_in_line():
    lines = fit(CODED, Y, labels={"age": "入院時の\u3000年齢", "grade": "گروه\u200cبندی"}).describe().splitlines()
    assert len({wcwidth.width(line) for line in lines if line[:1].isdigit()}) == 1
    assert not any("\\u" in line for line in lines)


@pytest.mark.parametrize("suffix", ["sav", "zsav", "dta", "xpt", "por"])
def test_a_statistical_file_gives_the_card_of_its_values(cli, suffix):
    table = CODED.assign(outcome=Y).rename(columns=str.upper)
    writers = {"dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport, "por": pyreadstat.write_por}
    options = {"compress": True} if suffix == "zsav" else {}
    writers.get(suffix, pyreadstat.write_sav)(table, f"t.{suffix}", column_labels={"AGE": "Age at entry"}, **options)
    assert "Age at entry" in cli("run", f"t.{suffix}", "--target", "outcome", "--folds", 0, "--out", "card.json").stdout
    scored = pd.read_csv(io.StringIO(cli("predict", "card.json", f"t.{suffix}").stdout))
    assert np.allclose(scored.probability, risk(fit(CODED, Y), CODED))
    chunks = list(read_chunks(f"t.{suffix}", ReadOptions(chunk_rows=1000, skip_rows=[1500])))
    assert pd.concat(chunks).equals(read_table(f"t.{suffix}").drop(index=1500))


def test_spss_brings_missing_codes_orders_and_the_events_name(cli):
    table = CODED.assign(
        age=CODED.age.mask(X.index % 9 == 0, 998), grade=CODED.grade.mask(X.index % 7 == 0, 9), dead=2 - Y
    )
    pyreadstat.write_sav(
        table,
        "t.sav",
        variable_value_labels={
            "dead": {1: "Yes", 2: "No"},
            "grade": {1: "none", 2: "marked", 3: "slight", 9: "refused"},
        },
        missing_ranges={"age": [{"lo": 997, "hi": 999}], "grade": [9]},
        variable_measure={"grade": "ordinal"},
    )
    printed = cli("run", "t.sav", "--target", "dead", "--folds", 0, "--out", "card.json").stdout
    card = load("card.json")
    assert printed.startswith("Risk of dead = Yes")
    assert (card.outcome.event, card.column_named["age"].range) == (1, (20, 89))
    assert card.column_named["grade"].ordered
    assert card.column_named["grade"].shown_categories == ("none", "marked", "slight")
    assert np.array_equal(risk(card, table), risk(card, read_table("t.sav")))
    cli("run", "t.sav", "--target", "dead", "--positive", "no", "--folds", 0, "--out", "card.json")
    assert load("card.json").outcome.event == 2


def test_a_damaged_statistical_file_is_named(cli):
    CODED.assign(outcome=Y).to_stata("t.dta", write_index=False, version=118)
    Path("t.dta").write_bytes(Path("t.dta").read_bytes()[:3000])
    assert "SPSS, Stata or SAS" in cli("run", "t.dta", "--target", "outcome", exits=2).stderr


def test_a_class_that_is_called_none_is_not_taken_for_the_event():
    assert fit(CODED, Y, labels={"outcome": {"values": "0=none|1=some"}}).card_.outcome.event == 1


def test_refits_do_not_read_the_labels_file_again(tmp_path):
    (path := tmp_path / "labels.csv").write_text("column,label\nage,Age at entry\n")
    table, y = clinic(300)
    template = refit_template(fit(table, y, labels=path))
    path.unlink()
    assert "Age at entry" in template.fit(table, y).describe()


def test_new_labels_keep_the_names_of_values_and_so_the_risks():
    table, y = clinic()
    table = table.assign(age=(table.age > 60) + 1)
    card = fit(table, y, labels={"age": {"values": "1=young|2=old", "unit": "class"}}).card_
    named, relabelled = table.assign(age=table.age.map({1: "young", 2: "old"})), card.with_labels({"AGE": "Age"})
    assert "Age, class" in relabelled.describe()
    assert np.array_equal(relabelled.predict_proba(named), card.predict_proba(table))


def test_columns_that_differ_only_in_case_have_their_own_labels_and_costs():
    table, y = clinic()
    table = table[["age", "marker"]].set_axis(["t", "T"], axis=1)
    card = fit(table, y, labels={"t": "small", "T": "big"}, costs={"t": 1, "T": 2}, cost_weight=0).card_
    assert {q.column: (q.title, q.source.cost) for q in card.questions} == {"t": ("small", 1), "T": ("big", 2)}
