import pytest

from pslpipe import cascadize
from pslpipe_plugins.layout.words import percent
from tables import clinic, risk

CARD = cascadize(
    [("age", ">", 60, 4), ("marker", ">", 1.5, 3), ("ward", "in", "north|None", 3), ("age", ">", 80, 1)], *clinic(3000)
)


@pytest.fixture
def ask(cli):
    CARD.with_threshold(0.5).save("card.json")
    return lambda *answers, options=(): cli("ask", "card.json", *options, stdin="\n".join(answers) + "\n").stdout


def test_it_stops_once_the_decision_is_settled(ask):
    text = ask("70", "2,5")
    assert f"Total 7, risk {percent(risk(CARD, {'age': 70, 'marker': 2.5}, stage=2)[0])} (95% interval" in text
    assert "Decision after 2 question(s): high risk" in text
    assert "ward" not in text


def test_it_asks_again_after_a_typo_and_accepts_unknown(ask):
    text = ask("sevnty", "1,500", "70", "Unknown", "nroth", " NORTH")
    assert text.count("Type a plain number") == 2
    assert "marker is not known" in text
    assert "Did you mean 'north'?" in text
    assert "ward is None or north: +3" in text


def test_it_never_asks_for_a_column_twice(ask):
    between = risk(CARD, {"age": [70, 85], "marker": 1, "ward": "east"}).mean()
    text = ask("85", "1", "east", options=["--threshold", between])
    assert text.count("age (20 to 89): ") == 1
    assert "age is over 80: +5" in text


def test_without_a_threshold_it_asks_everything_and_gives_no_verdict(cli):
    CARD.save("card.json")
    text = cli("ask", "card.json", stdin="70\n2.5\neast\n").stdout
    assert f"The risk is {percent(risk(CARD, {'age': 70, 'marker': 2.5, 'ward': 'east'})[0])}" in text
    assert "Decision" not in text


def test_it_gives_no_verdict_that_hangs_on_an_unknown_value(ask):
    assert ask("unknown", "2.5", "east").endswith(
        "No verdict: the risk could be on either side of 50%, depending on age.\n"
    )


def test_it_queries_a_value_far_outside_the_usual_range(ask):
    text = ask("850", "n", "-85", "n", "130", "y", "2.500", "north")
    assert text.count("far outside the usual range of 20 to 89") == 3
    assert "age is over 80" in text
    assert "marker is over 1.5" in text


def test_it_refuses_a_number_that_may_have_thousands(cli):
    X, y = clinic()
    cascadize([("income", ">", 1000, 1)], X.assign(income=40 * X.age), y).save("card.json")
    text = cli("ask", "card.json", stdin="1.500\n1500\n").stdout
    assert "Type a plain number" in text
    assert "income is over 1000" in text
