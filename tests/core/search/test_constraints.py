import numpy as np
import pytest

from pslpipe import PslpipeWarning, Required, SettingError, load, registry
from tables import clinic, fit, printed

X, Y = clinic(gaps=0.05)
every_search = pytest.mark.parametrize("search", registry().family("searches").usable())


def columns(psl):
    return [question.column for question in psl.questions_]


@every_search
def test_an_ordered_prefix_comes_first_and_counts(search):
    psl = fit(X, Y, search=search, prefix=["noise", "smoker", "age"], max_stages=4)
    assert columns(psl) == ["noise", "smoker", "age", "marker"]
    assert fit(X, Y, search=search, prefix=["noise"], max_stages=1).best_stage_ == 1


@every_search
def test_an_unordered_prefix_takes_its_best_order(search):
    assert columns(fit(X, Y, search=search, prefix=["noise", "ward"], prefix_ordered=False, max_stages=3)) == [
        "ward",
        "noise",
        "age",
    ]


@every_search
def test_fixed_conditions_and_points_stay_as_given(search):
    prefix = [
        Required("age", cut=64.5, points=7),
        {"column": "ward", "categories": ["EAST", "Süd", "St Ann's"]},
        Required("smoker", categories=["no"], points=-1),
        Required("marker", points=2),
    ]
    psl = fit(X, Y, search=search, prefix=prefix, max_stages=5, score_set=range(-5, 6))
    assert [str(rule) for rule in psl.rules_[:3]] == ["age > 64.5", "ward is east, St Ann's or Süd", "smoker is no"]
    assert [rule.points for rule in psl.rules_[:4]] == [7, psl.rules_[1].points, -1, 2]
    assert psl.rules_[1].points < 0
    (table,), totals = psl.card_.stages[4], psl.total_points(X, stage=4)
    assert list(table.events) == [Y[totals == total].sum() for total in table.totals]


def test_lookahead_looks_ahead_for_the_scores_of_the_prefix():
    greedy, ahead = (
        fit(X, Y, search=search, prefix=["ward", "age"], max_rules=2) for search in ("greedy", "lookahead")
    )
    assert abs(ahead.rules_[0].points) < abs(greedy.rules_[0].points)
    assert ahead.stage_losses_[2] < greedy.stage_losses_[2]


@every_search
@pytest.mark.parametrize("loss", ["log-loss", "rank"])
def test_a_column_moves_the_risk_only_in_its_direction(search, loss):
    psl = fit(X, Y, search=search, stage_loss=loss, directions={"age": "down", "marker": 1, "smoker": -1}, max_stages=6)
    steps = {question.column: np.diff([band.points for band in question.bands]) for question in psl.questions_}
    assert (steps["marker"] > 0).all()
    assert all((steps[column] < 0).all() for column in {"age", "smoker"} & set(steps))


@every_search
def test_the_card_ends_at_the_loss_to_stop_at(search):
    losses = fit(X, Y, search=search, stop_loss=0.55).stage_losses_
    assert losses[-1] <= 0.55 < losses[-2]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"directions": {"ward": 1}}, "no order"),
        ({"directions": {"age": "higher"}}, "up"),
        ({"prefix": [Required("ward", cut=1)]}, "takes categories"),
        ({"prefix": [Required("ward", categories=["west"])]}, "no category of 'ward' called 'west'"),
        ({"prefix": [{"column": "age", "score": 1}]}, "points"),
        ({"prefix": ["age", "ward"], "max_stages": 1}, "max_stages"),
    ],
)
def test_impossible_knowledge_is_refused(settings, message):
    with pytest.raises(SettingError, match=message):
        fit(X, Y, **settings)


def test_nothing_outlives_a_fit():
    psl = fit(X, Y, search="lookahead")
    assert printed(psl.fit(X, 1 - Y)) == printed(fit(X, 1 - Y, search="lookahead"))


@every_search
def test_an_unordered_prefix_asks_no_question_twice(search):
    psl = fit(X, Y, search=search, prefix=["age", Required("age", cut=60)], prefix_ordered=False, max_rules=2)
    assert len(set(map(str, psl.rules_))) == 2


def test_fixed_points_against_the_data_are_pointed_out():
    with pytest.warns(PslpipeWarning, match="against the data"):
        fit(X, Y, prefix=[Required("age", cut=60, points=-3)], max_stages=1)


@pytest.mark.parametrize("dtype", [float, np.float32, int])
@pytest.mark.parametrize("operator", [">", ">=", "<", "<="])
def test_a_required_rule_takes_an_operator(operator, dtype):
    X, y = clinic()
    X, points = X.astype({"age": dtype}), 3 if ">" in operator else -3
    psl = fit(X, y, prefix=[Required("age", cut=65, points=points, operator=operator)], max_stages=1)
    is_met = X.eval(f"age {operator} 65")
    assert np.array_equal(psl.total_points(X), points * is_met)
    assert str(psl.rules_[0]) == f"age {operator} 65"
    assert sorted(psl.card_.answer_counts[0]) == sorted([0, is_met.sum(), (~is_met).sum()])


def test_several_cuts_and_a_direction_from_the_command_line(cli):
    X, y = clinic()
    X.assign(outcome=y).to_csv("t.csv", index=False)
    options = ["--require", "age>=55,65", "--direction", "marker=down", "--folds", 0, "--out", "card.json"]
    cli("run", "t.csv", "--target", "outcome", *options)
    card = load("card.json")
    assert [str(band) for band in card.questions[0].bands] == ["under 55", "55 to 64", "from 65"]
    assert "marker" not in card.column_named
