import itertools

import numpy as np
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
        (("age", ">", 60, 1.5), "must be whole"),
        (("age", "over", 60, 1), "no operator 'over'"),
        (("age", ">", "old", 1), "has 'old'"),
        (("ward", "=", "west", 1), "no category"),
        (("ward", ">", 1, 1), "takes = or in"),
        (("height", ">", 1, 1), "no column 'height'"),
        (("age", ">", 60, 10**6), "limit"),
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
