import numpy as np
import pandas as pd
import pytest

from pslpipe import PslpipeWarning, SettingError, edit, load, validate
from tables import SPECIAL, applications, fit, risk

X, Y = applications()


def bands(model, column="bureau"):
    return {
        str(band): band.points for question in model.questions_ if question.column == column for band in question.bands
    }


@pytest.mark.parametrize("guide", ["auto", None])
def test_each_gets_a_band_with_its_own_risk_outside_the_direction(guide, tmp_path):
    psl = fit(X, Y, special_values=SPECIAL, directions={"bureau": "down"}, guide=guide)
    *ordinary, no_hit, thin = bands(psl).values()
    assert list(bands(psl))[-2:] == ["no hit", "thin file"]
    assert ordinary == sorted(ordinary, reverse=True)
    assert min(*ordinary, thin) == 0 <= thin < no_hit
    for code in SPECIAL["bureau"]:
        assert risk(psl, X[X.bureau == code]).mean() == pytest.approx(Y[X.bureau == code].mean(), rel=0.2)
    assert psl.card_.column_named["bureau"].range[0] > 0
    assert not psl.card_.unknown(X)["bureau"].any()
    psl.save(tmp_path / "card.json")
    assert load(tmp_path / "card.json") == psl.card_
    assert [risk(psl, row)[0] for row in X[:40].to_dict("records")] == risk(psl, X[:40]).tolist()


def test_a_column_is_asked_for_its_special_values_alone():
    rng = np.random.default_rng(0)
    values = rng.choice([-1, -2, np.nan, *range(10)], 4000)
    y = rng.random(4000) < np.select([values == -1, values == -2], [0.5, 0.1], 0.3)
    psl = fit(pd.DataFrame({"months": values}), y, special_values={"months": [-1, -2]})
    assert list(bands(psl, "months")) == ["any other value", "-1", "-2"]
    assert risk(psl, {"months": [5, -1, -2, None]}) == pytest.approx([0.3, 0.5, 0.1, 0.3], abs=0.05)
    assert psl.card_.answer_counts[0] == (
        (values >= 0).sum(),
        (values == -1).sum(),
        (values == -2).sum(),
        np.isnan(values).sum(),
    )


def test_they_may_be_text_and_stand_among_categories():
    expected = risk(fit(X, Y, special_values=SPECIAL), X)
    as_text = X.assign(bureau=X.bureau.astype(object).replace({-9999: "ND", -9998: "thin"}))
    assert np.array_equal(risk(fit(as_text, Y, special_values={"bureau": ["nd", "THIN"]}), as_text), expected)
    assert list(bands(fit(X, Y, special_values={"home": {"own": "owner"}}, prefix=["home"]), "home"))[-1] == "owner"
    with pytest.raises(SettingError, match="spell a gap"):
        fit(X, Y, special_values={"bureau": ["NA"]})


def test_they_survive_edits_validation_and_the_command_line(cli):
    X.assign(bad=Y).to_csv("t.csv", index=False)
    specials = ["--special", "bureau=-9999:no hit", "--special", "bureau=-9998:thin file"]
    assert "-9999 is no hit" in cli("run", "t.csv", "--target", "bad", *specials, "--out", "card.json").stdout
    psl = fit(X, Y, special_values=SPECIAL)
    assert np.array_equal(risk(load("card.json"), X), risk(psl, X))
    assert "bureau is thin file" in cli("ask", "card.json", stdin="Thin file\n" + "unknown\n" * 6).stdout
    edited = bands(edit(psl, X, Y, cuts={"bureau": [650]}))
    assert list(edited) == ["up to 650", "over 650", "no hit", "thin file"]
    assert edited["thin file"] < edited["over 650"] < edited["no hit"]
    assert "bureau: no hit" in str(validate(psl, X, Y, bootstrap=0, folds=2))


def test_one_may_have_a_decimal_comma_and_one_that_no_row_holds_is_pointed_out():
    table = X.assign(income=X.income.mask(X.bureau == -9999, 999.9))
    with pytest.warns(PslpipeWarning, match="No row of 'income' holds the special value '-1'"):
        psl = fit(table, Y, special_values={"income": ["999,9", -1]}, prefix=["income"])
    assert psl.card_.answer_counts[0][-3:-1] == ((X.bureau == -9999).sum(), 0)


@pytest.mark.parametrize("limit", [{"max_stages": 2}, {"budget": 2}])
def test_a_column_with_special_values_is_one_question_and_is_paid_for_once(limit):
    questions = fit(X, Y, special_values=SPECIAL, **limit).questions_
    assert len(questions) == 2
    assert len(next(q for q in questions if q.column == "bureau").class_special) == 2


def test_a_decimal_code_in_float32_is_special_in_a_single_row_too():
    table = X[["bureau"]].replace(-9999, -99.9).astype(np.float32)
    psl, rows = fit(table, Y, special_values={"bureau": [-99.9]}), table[X.bureau == -9999]
    assert risk(psl, rows[:1])[0] == risk(psl, rows)[0] != risk(psl, {"bureau": None})[0]
