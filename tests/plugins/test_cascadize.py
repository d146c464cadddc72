import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import brier_score_loss

from pslpipe import PslpipeError, cascadize, load
from tables import clinic, risk, three_classes

SCORE = [
    ("smoker", "=", "TRUE", 10),
    ("ward", "in", "north|None", 30),
    ("noise", "<", 0, -7),
    ("Age", "≥", 61, 120),
    ("marker", ">", 1.5, 45),
]


def items(X):
    return [
        10 * (X.smoker == "yes"),
        30 * X.ward.isin(["north", "None"]),
        -7 * (X.noise < 0),
        120 * (X.age >= 61),
        45 * (X.marker > 1.5),
    ]


def test_it_keeps_the_score_and_finds_the_order_that_brute_force_does():
    X, y = clinic(400)
    card = cascadize(SCORE, X, y, calibrator="isotonic", stage_loss="brier")
    assert np.array_equal(card.total_points(X), sum(items(X)))
    sets = [frozenset(asked) for n in range(1, 6) for asked in itertools.combinations(range(5), n)]
    loss = {
        asked: brier_score_loss(y, IsotonicRegression().fit_transform(sum(items(X)[i] for i in asked) * 1.0, y))
        for asked in sets
    }
    best = min(sum(loss[frozenset(order[:n])] for n in range(1, 6)) for order in itertools.permutations(range(5)))
    assert sum(card.stage_losses[1:]) == pytest.approx(best)
    assert brier_score_loss(y, risk(card, X)) == pytest.approx(loss[sets[-1]])


def test_the_size_of_the_points_does_not_matter():
    X, y = clinic()
    small, large = (cascadize([(*item[:3], item[3] * factor) for item in SCORE], X, y) for factor in (1, 20))
    assert risk(small, X) == pytest.approx(risk(large, X))


def test_the_command_saves_a_card_that_predicts(cli, tmp_path):
    X, y = clinic(gaps=0.1)
    X.assign(outcome=y).to_csv(tmp_path / "data.csv", index=False)
    rows = [("Column", "Operator", "Value", "Points"), *SCORE, ("marker", "missing", "", 1)]
    (tmp_path / "score.csv").write_text("\n".join(",".join(map(str, row)) for row in rows), encoding="utf-8")
    assert "from 61" in cli("cascadize", "score.csv", "data.csv", "--target", "outcome", "--out", "card.json").stdout
    assert load("card.json") == cascadize(rows[1:], X, y)


@pytest.mark.parametrize(
    ("item", "message"),
    [
        (("age", ">", 60, 1.3), "must be whole"),
        (("age", "over", 60, 1), "no operator 'over'"),
        (("age", ">", "old", 1), "has 'old'"),
        (("ward", "=", "west", 1), "no category"),
        (("ward", ">", 1, 1), "takes = or in"),
        (("height", ">", 1, 1), "no column 'height'"),
        (("age", ">", 60, 10**6), "to 10000"),
    ],
)
def test_a_wrong_item_is_named(item, message):
    with pytest.raises(PslpipeError, match=message):
        cascadize([item], *clinic(100))


def test_several_classes_need_an_event():
    with pytest.raises(PslpipeError, match="--positive"):
        cascadize(SCORE, *three_classes(100))


def test_a_score_in_which_higher_is_safer_is_refused_not_flattened():
    X, y = clinic()
    with pytest.raises(PslpipeError, match="higher total means a lower risk"):
        cascadize([("age", "<", 60, 2)], X, y)
    assert np.ptp(risk(cascadize([("age", "<", 60, 2)], X, y, positive=0), X)) > 0.3


def test_a_cut_may_have_a_decimal_comma():
    assert str(cascadize([("marker", ">", "1,5", 2)], *clinic()).rules[0]) == "marker > 1.5"


def test_a_missing_value_gets_no_points_unless_the_score_gives_some():
    X, y = clinic(gaps=0.2)
    score, gap = [("marker", ">", 0.2, 5)], {"marker": None}
    assert cascadize(score, X, y).total_points(gap)[0] == 0
    assert cascadize([*score, ("marker", "missing", "", 2)], X, y).total_points(gap)[0] == 2


def test_bands_leave_no_gap_between_rounded_values():
    X, y = clinic()
    score = [
        ("age", "<=", 25, 1),
        ("age", "between", "26-30", 0.5),
        ("age", "between", "61 to 70", 2),
        ("age", ">=", 71, 3),
    ]
    card = cascadize([*score, ("marker", "between", "1,6–2,0", 1), ("marker", "between", (2.1, 900), 2)], X, y)
    ages = pd.DataFrame({"age": [25, 25.5, 30, 31, 60, 61, 70.5, 71], "marker": 0})
    assert card.total_points(ages).tolist() == [1, 0.5, 0.5, 0, 0, 2, 2, 3]
    assert card.total_points(pd.DataFrame({"age": 40, "marker": [1.5, 1.6, 2.05, 2.1]})).tolist() == [0, 1, 1, 2]
    assert "26 to 30" in card.describe()


def test_an_item_is_met_by_either_column(cli):
    X, y = clinic(gaps=0.1)
    score = [("marker", ">", 3, 1.5, "Risky"), ("ward", "in", "north|None", 1.5, "Risky"), ("age", ">=", 65, 2)]
    card = cascadize(score, X, y)
    assert np.array_equal(
        card.total_points(X), 1.5 * ((X.marker > 3) | X.ward.isin(["north", "None"])) + 2 * (X.age >= 65)
    )
    card.save("card.json")
    assert load("card.json") == card
    asked = cli("ask", "card.json", stdin="60\nunknown\nnorth\n").stdout
    assert "Risky: marker over 3, or ward None or north is yes: +1.5. Total 1.5" in asked


def test_higher_may_be_safer_throughout():
    X, y = clinic()
    card = cascadize([("age", "<=", 60, 3), ("marker", "<=", 1.5, 2)], X, y, higher_is_safer=True, threshold=0.5)
    totals = card.total_points(X)
    assert np.array_equal(totals, 3 * (X.age <= 60) + 2 * (X.marker <= 1.5))
    assert np.diff(pd.Series(risk(card, X)).groupby(totals).first()).max() < 0
    assert [rule.points for rule in card.rules] == [3, 2]
    assert "2 or less: high; 3 or more: low" in card.describe()
