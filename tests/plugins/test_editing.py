import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from pslpipe import (
    CardError,
    PslpipeWarning,
    SettingError,
    alternatives,
    cascadize,
    edit,
    evaluate,
    load,
    stand_ins,
    validate,
)
from pslpipe_plugins.banding.effects import fit_effects
from pslpipe_plugins.banding.steps import best_steps
from tables import clinic, fit, risk, three_classes

X, Y = clinic(3000, gaps=0.1)
PSL = fit(X, Y, threshold=0.3, risk_groups=[0.2, 0.6], labels={"age": "Age at entry"})
AGE, MARKER, WARD = PSL.questions_


def bands(question):
    return {str(band): band.points for band in question.bands}


def test_no_change_gives_the_same_card():
    assert edit(PSL, X[:500], Y[:500], round_to={"age": 10}) == PSL.card_
    card = edit(edit(PSL, X, Y, order="ward"), X, Y, order=["age", "marker"])
    assert card.questions == PSL.card_.questions
    assert risk(card, X) == pytest.approx(risk(PSL, X))
    assert (card.threshold, card.risk_groups) == (0.3, PSL.card_.risk_groups)


def test_weights_are_not_forgotten(cli):
    weights = pd.Series(np.where(Y, 1, 4.5), name="w")
    psl = fit(X, Y, weights)
    with pytest.raises(SettingError, match="fitted with weights"):
        edit(psl, X, Y, drop="ward")
    psl.save("card.json")
    X.assign(outcome=Y, w=weights).to_csv("t.csv", index=False)
    cli("edit", "card.json", "t.csv", "--cut", "age<65", "--out", "new.json")
    assert load("new.json") == edit(psl, X, Y, weights, cuts={"age": ["<65"]})


def test_new_cuts_get_new_points_and_the_rest_stays():
    card = edit(PSL, X, Y, cuts={"Age at entry": [">=40", 60]})
    old = AGE.bands[-1].points
    assert bands(card.questions[0]) == {"under 40": 0, "40 to 60": 0, "over 60": pytest.approx(old, abs=1)}
    assert card.questions[1:] == (MARKER, WARD)
    assert card.pipeline["edits"] == ["new bands for Age at entry"]
    assert risk(card, X).mean() == pytest.approx(Y.mean(), abs=0.005)


def test_groups_points_and_half_points_are_taken_as_given():
    card = edit(
        PSL,
        X,
        Y,
        groups={"ward": [["east"], ["NORTH", "None"]]},
        points={"ward": [0, 0.5, 2.5]},
        missing_points={"ward": 1},
    )
    wards = X[:4].assign(age=30, marker=0.1, ward=["Süd", "east", "north", None])
    assert card.total_points(wards).tolist() == [0, 0.5, 2.5, 1]
    assert bands(card.questions[0]) == bands(AGE)


def test_a_dropped_question_can_be_added_again():
    short = edit(PSL, X, Y, drop="marker", order=["ward"])
    assert [question.column for question in short.questions] == ["ward", "age"]
    again = edit(short, X, Y, add=["marker"])
    assert MARKER.limits[0] in again.questions[-1].limits
    assert again.stage_losses[-1] == pytest.approx(PSL.stage_losses_[-1], rel=0.005)
    assert again.pipeline["edits"] == ["dropped marker", "a new order", "added marker"]
    assert "Edited by hand: dropped marker; a new order; added marker." in again.describe()


def test_rounding_touches_only_cuts_that_move():
    card = edit(PSL, X, Y, round_to={"age": 10, "marker": 2})
    assert card.questions[0] == AGE
    assert list(bands(card.questions[1])) == ["up to 2", "over 2"]


def test_other_kinds_of_card_can_be_edited():
    table, y = three_classes()
    psl = fit(table, y)
    assert log_loss(y, edit(psl, table, y, cuts={"age": [59]}).predict_proba(table)) < 1.03 * log_loss(
        y, psl.predict_proba(table)
    )
    labelled = Y * (X.index % 2)
    card = edit(fit(X, labelled, pu="spies", prior=Y.mean()), X, labelled, cuts={"age": [59]})
    assert risk(card, X).mean() == pytest.approx(Y.mean(), abs=0.01)
    values = X[["age", "noise"]].to_numpy()
    assert list(bands(edit(fit(values, Y), values, Y, cuts={0: [65]}).questions[0])) == ["up to 65", "over 65"]
    safer = cascadize([("age", "<", 60, 4), ("marker", "<", 1.5, 3)], X, Y, higher_is_safer=True)
    assert bands(edit(safer, X, Y, cuts={"age": [61]}).questions[0]) == {
        "under 61": 4,
        "from 61": 0,
    }


def test_an_old_card_that_asks_twice_for_a_column_can_be_edited():
    old = load(Path(__file__).parents[1] / "core/card/format_1_repeated_columns.json")
    name = next(q.column for q in old.questions if sum(other.column == q.column for other in old.questions) > 1)
    cut = next(rule.condition.cut for rule in old.rules if rule.column == name)
    card = edit(old, X, Y.map(dict(enumerate(old.outcome.classes))), cuts={name: [cut]})
    assert [question.column for question in card.questions].count(name) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cuts": {"ward": [1]}}, "takes groups"),
        ({"cuts": {"age": ["old"]}}, "must be a number"),
        ({"groups": {"ward": [["west"]]}}, "no category"),
        ({"points": {"age": [1, 2, 3]}}, "each of its 2 bands: up to 60; over 60"),
        ({"points": {"age": [0, 0.3]}}, "halves"),
        ({"drop": ["noise"]}, "no question on the card"),
        ({"add": ["age"]}, "already asks"),
    ],
)
def test_a_faulty_edit_is_named(change, message):
    with pytest.raises(SettingError, match=message):
        edit(PSL, X, Y, **change)


def test_a_band_without_rows_is_pointed_out():
    with pytest.warns(PslpipeWarning, match="no row is over 600"):
        assert len(set(bands(edit(PSL, X, Y, cuts={"age": [60, 600]}).questions[0]).values())) == 2


def test_the_command_says_what_changed(cli):
    PSL.save("card.json")
    X.assign(outcome=Y).to_csv("t.csv", index=False)
    changes = ["--cut", "age>=65", "--bands", "ward=north|None", "--add", "smoker", "--threshold", 0.4]
    printed = cli("edit", "card.json", "t.csv", *changes, "--out", "new.json").stdout
    expected = edit(PSL, X, Y, cuts={"age": [">=65"]}, groups={"ward": [["north", "None"]]}, add="smoker")
    assert load("new.json") == expected.with_threshold(0.4)
    assert "now under 65: 0; from 65:" in printed
    assert "On the 3,000 rows that the risks were just fitted to" in printed


def test_a_file_that_was_changed_by_hand_is_refused_unless_only_its_words_were(tmp_path):
    PSL.save(path := tmp_path / "card.json")
    text = path.read_text()
    path.write_text(json.dumps(json.loads(text.replace("Age at entry", "Age").replace("60.0", "60")), sort_keys=True))
    assert load(path).questions[0].title == "Age"
    for old, new in [('"cut": 60.0', '"cut": 65.0'), ('"operator": ">"', '"operator": ">="'), ('"seal"', '"x"')]:
        path.write_text(text.replace(old, new))
        with pytest.raises(CardError, match="pslpipe edit"):
            load(path)


def test_an_edited_cards_figures_do_not_pass_for_a_fixed_scores():
    card = edit(PSL, X, Y, cuts={"age": [65]})
    result = validate(card, X, Y, bootstrap=2)
    assert "optimistic" in result.headline
    assert "edited by hand (new bands for Age at entry)" in result.report()
    assert "own training rows" in evaluate(card, X, Y).headline
    assert "outside data" in evaluate(card, *clinic(seed=5)).headline
    assert "optimistic" not in validate(cascadize([("age", ">", 65, 1)], X, Y), X, Y, bootstrap=2).headline


TWINS = X.assign(twin=X.age + np.random.default_rng(0).normal(0, 1, len(X)), echo=X.marker * (1 + X.noise / 10))


def test_alternatives_differ_keep_the_prefix_and_find_the_stand_in():
    psl = fit(TWINS, Y, max_stages=3, prefix=["ward"])
    cards = alternatives(psl, TWINS, Y, n=3)
    columns = [frozenset(card.column_named) for card in [psl.card_, *cards]]
    assert len(set(columns)) == 4
    assert all("ward" in names for names in columns)
    losses = [log_loss(Y, card.predict_proba(TWINS)) for card in cards]
    assert losses == sorted(losses)
    assert stand_ins(psl, TWINS, Y).loc["age", "stand-in"] == "twin"


def test_alternatives_are_shown_side_by_side_and_saved(cli):
    TWINS.assign(outcome=Y).to_csv("t.csv", index=False)
    run = ["run", "t.csv", "--target", "outcome", "--max-stages", 3, "--alternatives", 2]
    assert "All of them ask for: " in cli(*run, "--alternatives-out", "other").stdout
    assert [load(f"other{n}.json") for n in (1, 2)] == alternatives(fit(TWINS, Y, max_stages=3), TWINS, Y, n=2)
    found = json.loads(cli(*run, "--json").stdout)
    assert found["alternatives"][0]["auc"] == pytest.approx(found["cross_validation"]["stages"][-1]["auc"], abs=0.02)


@given(arrays(float, (3, 6), elements=st.floats(0.1, 3)), st.integers(1, 4), st.floats(0, 0.4))
def test_the_steps_are_those_that_brute_force_finds(values, most, least):
    effects, curvatures, shares = values[0], values[1], values[2] / values[2].sum()

    def cost(firsts):
        parts = np.split(np.arange(6), firsts)
        if len(firsts) and min(shares[part].sum() for part in parts) < least - 1e-12:
            return np.inf
        errors = (curvatures[p] @ (effects[p] - np.average(effects[p], weights=curvatures[p])) ** 2 for p in parts)
        return sum(errors) / 2 + 0.1 * len(firsts)

    best = min(cost(list(cuts)) for n in range(most) for cuts in itertools.combinations(range(1, 6), n))
    assert cost(best_steps(effects, curvatures, shares, np.full(5, 0.1), least, most)) == pytest.approx(best, abs=1e-6)


def test_the_effects_are_a_ridge_regressions():
    answers = np.array([X.age // 30, X.smoker == "yes"], int)
    found = fit_effects(answers, [3, 2], Y.to_numpy(float), np.ones(len(Y)), ridge=2.0)
    dummies = pd.get_dummies(pd.DataFrame(answers.T).astype(str))
    expected = LogisticRegression(alpha=2, tol=1e-9).fit(dummies, Y)
    assert np.concatenate(found.by_question) == pytest.approx(expected.coef_[0], abs=0.01)
