import pytest

from pslpipe import cascadize
from pslpipe_plugins.layout.words import percent
from tables import clinic, risk

CARD = cascadize(
    [("age", ">", 60, 4), ("marker", ">", 1.5, 3), ("ward", "in", "north|None", 3), ("age", ">", 80, 1)], *clinic(3000)
)


@pytest.fixture
def ask(cli):
    CARD.save("card.json")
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
    assert text.count("age: ") == 1
    assert "age is over 80: +5" in text
