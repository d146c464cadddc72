import re

import attrs
import numpy as np
import pytest
from scipy.stats import binomtest

from pslpipe import SettingError, load
from pslpipe.card.risks import RiskTable
from pslpipe_plugins.layout.words import percent
from tables import clinic, fit, risk


@pytest.fixture(scope="module")
def psl():
    return fit(*clinic(gaps=0.1), max_stages=4)


def test_a_card_is_frozen(psl):
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        psl.card_.default_stage = 0


def test_saving_keeps_everything(psl, tmp_path):
    psl.save(tmp_path / "card.json")
    card = load(tmp_path / "card.json")
    assert card == psl.card_
    assert card.pipeline == psl.card_.pipeline


def test_predicting_needs_neither_numba_nor_plugins(psl, program, tmp_path):
    psl.save(tmp_path / "card.json")
    row = {"age": 70, "marker": 2.0, "ward": "east", "smoker": "no", "noise": 0.0}
    done = program(
        "-c",
        "import sys; sys.modules.update(numba=None, sklearn=None, pslpipe_plugins=None); import pslpipe;"
        f"card = pslpipe.load('card.json'); card.predict_interval({row}); print(card.predict_proba({row})[0, 1])",
    )
    assert float(done.stdout) == risk(psl, row)[0]


def test_intervals_are_clopper_pearson_with_bonferroni():
    table = RiskTable((0, 1, 2, 3), (2, 0, 30, 45), (38, 0, 30, 5), (0.05, 0.2, 0.5, 0.9))
    lower, upper = table.bounds(0.9)
    for i, (events, n) in {0: (2, 40), 2: (30, 60), 3: (45, 50)}.items():
        assert (lower[i], upper[i]) == pytest.approx(tuple(binomtest(events, n).proportion_ci(1 - 0.1 / 3)))
    assert (lower[1], upper[1]) == (lower[0], upper[2])


def test_intervals_hold_the_risk_and_ignore_the_batch(psl):
    X, _ = clinic(300, seed=1, gaps=0.2)
    for stage in range(4):
        lower, upper = psl.predict_interval(X, stage=stage).T
        assert ((lower <= risk(psl, X, stage=stage)) & (risk(psl, X, stage=stage) <= upper)).all()
    assert np.array_equal(psl.predict_interval(X[7:8])[0], psl.predict_interval(X)[7])


def test_stages_count_from_either_end(psl):
    X, y = clinic(gaps=0.1)
    assert risk(psl, X, stage=0) == pytest.approx(y.mean())
    assert np.array_equal(risk(psl, X, stage=-1), risk(psl, X, stage=3))
    with pytest.raises(SettingError, match="stages 0 to 3"):
        psl.predict_proba(X, stage=4)


def test_the_printed_card_can_be_worked_by_hand(psl):
    lines = psl.describe(max_stage=1, feature_names=["Age in years", *"bcde"]).splitlines()
    cells = [re.split(r"  +", line.strip()) for line in lines]
    assert next(row for row in cells if row[0] == "1")[:4] == ["1", "Age in years", "up to 60", "0"]
    points = next(row[1] for row in cells if row[0] == "over 60")
    totals, risks = (next(row for row in cells if row[0] == name) for name in ("total", "risk"))
    assert risks[totals.index(points)] == percent(risk(psl, {"age": 61}, stage=1)[0])
    assert "marker" not in "".join(lines)


def test_inspect_has_a_row_for_each_stage(psl):
    frame = psl.inspect()
    assert frame["question"].tolist() == ["", *map(str, psl.questions_)]
    assert frame.loc[1, ["bands", "points"]].tolist() == [("up to 60", "over 60"), (0, 6)]
    assert frame["stage"][frame["default"]].item() == psl.best_stage_
    assert frame.loc[1, psl.rules_[0].points] == risk(psl, {"age": 61}, stage=1)[0]


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.28, "28%"), (0.0215, "2.1%"), (0.004, "0.4%"), (1e-5, "<0.1%"), (0.9999, ">99.9%"), (0, "0%")],
)
def test_rounding_never_claims_certainty(value, text):
    assert percent(value) == text


def test_blocks_of_rows_change_nothing(psl, monkeypatch):
    X, _ = clinic(101, seed=1, gaps=0.2)
    expected = psl.predict_proba(X), psl.total_points(X)
    monkeypatch.setattr("pslpipe.card.card.BLOCK_ROWS", 10)
    assert np.array_equal(psl.predict_proba(X), expected[0])
    assert np.array_equal(psl.total_points(X), expected[1])
