"""A stage is a question: one column, asked once, in bands."""

import json
import re

import attrs
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from pslpipe import Required, SettingError, cascadize, load
from pslpipe.binning.rounding import roundest
from tables import clinic, fit, risk, three_classes

GRADES = ["none", "mild", "moderate", "severe"]


def cohort(n=3000, seed=0):
    """A risk that rises smoothly with age and grade, and falls with albumin."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(30, 95, n),
            "albumin": rng.normal(38, 5, n),
            "grade": rng.choice(GRADES, n),
            "diabetes": rng.integers(0, 2, n),
        }
    )
    log_odds = (X.age - 60) / 12 - (X.albumin - 38) / 7 + 0.6 * X.grade.map(GRADES.index) + 0.8 * X.diabetes - 2
    return X, (rng.random(n) < expit(log_odds)).astype(int)


def points_of(psl):
    return {question.column: [band.points for band in question.bands] for question in psl.questions_}


def texts_of(psl):
    return {question.column: list(map(str, question.bands)) for question in psl.questions_}


X, Y = cohort()
PSL = fit(X, Y)


@pytest.mark.parametrize("guide", ["additive", None])
def test_a_column_is_asked_once_and_its_safest_band_has_no_points(guide):
    psl = fit(X, Y, guide=guide)
    assert sorted(question.column for question in psl.questions_) == sorted(X)
    assert all(min(points) == 0 for points in points_of(psl).values())
    assert len(points_of(psl)["age"]) > 3


def test_each_class_of_a_question_starts_at_zero():
    for question in fit(*three_classes()).questions_:
        assert np.min([band.points for band in question.bands], axis=0).tolist() == [0, 0, 0]


def test_a_score_set_is_taken_as_given():
    assert {rule.points for rule in fit(X, Y, score_set=[-2, -1]).rules_} <= {-2, -1}


def test_stages_count_questions_and_rules_have_their_own_limit():
    psl = fit(X, Y, max_stages=2, max_rules=5)
    assert (len(psl.questions_), len(psl.rules_)) == (2, 5)
    assert all(len(question.bands) == 2 for question in fit(X, Y, max_rules_per_column=1).questions_)


@pytest.mark.parametrize("seed", range(5))
def test_monotone_effects_come_out_monotone_on_a_small_study(seed):
    points = points_of(fit(*cohort(250, seed)))
    assert points["age"] == sorted(points["age"])
    assert points["albumin"] == sorted(points["albumin"], reverse=True)


def test_a_u_shape_keeps_both_arms():
    rng = np.random.default_rng(0)
    pulse = rng.normal(80, 20, (3000, 1))
    (points,) = points_of(fit(pulse, rng.random(3000) < expit(((pulse[:, 0] - 80) / 20) ** 2 - 2))).values()
    assert min(points[0], points[-1]) > 0 == min(points)


def test_a_sharp_edge_is_one_step():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 12, (4000, 1))
    y = 3.0 * (x[:, 0] > 3) + 2.0 * (x[:, 0] > 8) - 2.5 + rng.logistic(size=4000) > 0
    assert texts_of(fit(x, y)) == {"x0": ["up to 3", "4 to 8", "over 8"]}


def test_cuts_on_a_smooth_effect_are_round():
    assert all(rule.condition.cut % 0.5 == 0 for rule in PSL.rules_ if rule.column == "albumin")


@given(st.floats(-1e6, 1e6), st.floats(1e-3, 1e5), st.floats(0, 1))
def test_the_roundest_number_lies_within_its_range(low, width, share):
    assert low - width / 999 <= roundest(low, low + width, low + share * width) < low + width


@pytest.mark.parametrize(("low", "high", "cut"), [(58, 63, 60), (61, 67, 65), (1.17, 1.23, 1.2), (-0.3, 0.4, 0)])
def test_the_roundest_number(low, high, cut):
    assert roundest(low, high, (low + high) / 2) == cut


def test_a_column_of_zeros_and_ones_is_a_yes_or_no():
    assert texts_of(PSL)["diabetes"] == ["no", "yes"]
    assert np.array_equal(risk(PSL, X), risk(PSL, X.assign(diabetes=X.diabetes == 1)))


def test_ordered_categories_are_cut_along_their_order_and_take_a_direction():
    declared = fit(X, Y, ordered={"grade": GRADES})
    typed = fit(X.assign(grade=pd.Categorical(X.grade, GRADES, ordered=True)), Y)
    (question,) = (question for question in declared.questions_ if question.column == "grade")
    assert [name for band in question.bands for name in band.categories] == GRADES
    assert texts_of(typed) == texts_of(declared)
    assert "grade" not in points_of(fit(X, Y, ordered={"grade": GRADES}, directions={"grade": "down"}))


@pytest.mark.parametrize(
    ("items", "texts"),
    [
        ([("age", ">", 56, 3), ("age", ">", 66, 4)], ["up to 56", "57 to 66", "over 66"]),
        ([("age", ">=", 60, 1), ("age", ">=", 61, 1)], ["under 60", "60", "from 61"]),
        ([("age", "=", 60, 1)], ["not 60", "60"]),
        ([("albumin", "<", 30, 2), ("albumin", ">", 45.5, 1)], ["under 30", "from 30, up to 45.5", "over 45.5"]),
    ],
)
def test_bands_print_as_their_ranges(items, texts):
    assert texts_of(cascadize(items, X, Y)) == {items[0][0]: texts}


def test_the_print_is_enough_to_work_out_a_risk():
    rows = [re.split(r"  +", line.strip()) for line in PSL.describe().splitlines()]
    totals = [cell for row in rows if row[0] == "total" for cell in row[1:]]
    risks = [float(cell.strip("<>%")) / 100 for row in rows if row[0] == "risk" for cell in row[1:]]
    for total, exact in zip(PSL.total_points(X[:200]), risk(PSL, X[:200]), strict=True):
        (shown,) = (
            shown
            for span, shown in zip(totals, risks, strict=True)
            if int(span.split("-")[0]) <= total <= int(span.split("-")[-1])
        )
        assert shown == pytest.approx(exact, abs=0.04)


def test_not_known_lies_within_the_bands_unless_the_gaps_show_otherwise():
    rng = np.random.default_rng(0)
    at_random = fit(X.mask(rng.random(X.shape) < 0.1), Y)
    for question in at_random.questions_:
        assert 0 <= question.missing_points <= max(band.points for band in question.bands)
    too_ill_to_ask = (Y == 1) & (rng.random(len(Y)) < 0.3) | (rng.random(len(Y)) < 0.01)
    psl = fit(X.assign(diabetes=X.diabetes.mask(too_ill_to_ask)), Y)
    (question,) = (question for question in psl.questions_ if question.column == "diabetes")
    assert question.missing_points > max(band.points for band in question.bands)


def test_the_user_sets_the_points_for_not_known():
    X, y = clinic(gaps=0.1)
    assert {question.missing_points for question in fit(X, y, missing_points="zero").questions_} == {0}
    worst = fit(X, y, missing_points="worst")
    assert [q.missing_points for q in worst.questions_] == list(map(max, points_of(worst).values()))
    (table,), totals = worst.card_.stages[-1], worst.total_points(X, -1)
    assert list(table.events) == [y[totals == total].sum() for total in table.totals]
    with pytest.raises(SettingError, match="worst"):
        fit(X, y, missing_points="wurst")


@pytest.mark.parametrize("guide", ["auto", None])
def test_rules_that_were_not_searched_are_not_shrunk(guide):
    X, y = clinic(150)
    prefix = [Required("age", cut=60, points=3), Required("marker", cut=1.5, points=2)]
    given = cascadize([("age", ">", 60, 3), ("marker", ">", 1.5, 2)], X, y)
    assert risk(fit(X, y, prefix=prefix, guide=guide), X, stage=2) == pytest.approx(risk(given, X))


def test_a_saved_card_holds_the_training_range_and_what_plugins_add(tmp_path):
    attrs.evolve(PSL.card_, extensions={"labels": {"age": "Age, years"}}).save(tmp_path / "card.json")
    card = load(tmp_path / "card.json")
    assert json.loads((tmp_path / "card.json").read_text(encoding="utf-8"))["version"] == 2
    assert card.questions == PSL.card_.questions
    assert card.questions[0].source.range == (30, 94)
    assert card.extensions == {"labels": {"age": "Age, years"}}


def test_long_names_stay_whole_on_a_page_of_100_columns():
    names = {"age": "AgeAtTheFirstConsultation", "grade": "EnvironmentSatisfaction"}
    table = X.assign(grade=X.grade + "_Healthcare_Worker").rename(columns=names)
    text = fit(table, Y, threshold=0.4).describe()
    assert max(map(len, text.splitlines())) <= 100
    assert {*names.values(), "moderate_Healthcare_Worker"} <= set(text.split())


def test_a_column_of_two_codes_prints_them_as_they_are():
    sex = np.tile([1, 2], 200)
    y = np.random.default_rng(0).random(400) < 0.3 * sex
    assert [str(band) for band in fit(pd.DataFrame({"sex": sex}), y).questions_[0].bands] == ["1", "2"]
