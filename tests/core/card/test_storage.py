import json
from pathlib import Path

import attrs
import pandas as pd
import pytest

from pslpipe import CardError, load
from pslpipe.files import atomic_write

FORMAT_1 = Path(__file__).with_name("format_1.json")


def test_a_card_of_format_1_opens_whole(tmp_path):
    card, saved = load(FORMAT_1), json.loads(FORMAT_1.read_text(encoding="utf-8"))
    case = {"age": 61, "marker": -9999, "ward": "süd", "smoker": True}
    total = saved["rules"][0]["class_points"][0] + saved["rules"][1]["class_missing"][0]
    assert card.total_points(case, stage=2)[0] == total
    table = saved["stages"][2][0]
    assert card.predict_proba(case, stage=2)[0, 0] == table["risks"][table["totals"].index(total)]
    card.save(tmp_path / "again.json")
    assert load(tmp_path / "again.json") == card
    again = json.loads((tmp_path / "again.json").read_text(encoding="utf-8"))
    for (old,), (new,) in zip(saved.pop("stages"), again["stages"], strict=True):
        assert old.items() <= new.items()
    assert saved.pop("outcome").items() <= again["outcome"].items()
    assert {key for key in saved if again.get(key) != saved[key]} <= {"version", "columns", "rules", "answer_counts"}
    columns = {column["name"]: column for column in saved["columns"]}
    for rule, question in zip(saved["rules"], again["questions"], strict=True):
        assert question["rules"] == [{"condition": rule["condition"], "class_points": rule["class_points"]}]
        assert question["class_missing"] == rule["class_missing"]
        assert columns[rule["condition"]["column"]].items() <= question["source"].items()


@pytest.mark.parametrize("name", ["repeated_columns", "given_rules", "three_classes"])
def test_format_1_keeps_its_totals_and_risks_at_every_stage(name):
    """The expected results were written by the release that saved the cards."""
    card, cases = (
        load(FORMAT_1.with_name(f"format_1_{name}.json")),
        pd.read_csv(FORMAT_1.with_name("format_1_cases.csv")),
    )
    expected = json.loads(FORMAT_1.with_name("format_1_results.json").read_text())[name]
    assert len(expected) == len(card.stages)
    for stage, (totals, risks) in enumerate(expected):
        assert card.total_points(cases, stage).tolist() == totals
        assert card.predict_proba(cases, stage)[:, 1].round(9).tolist() == risks


def test_a_card_cannot_hold_rules_and_tables_that_disagree():
    card = load(FORMAT_1)
    with pytest.raises(CardError, match="totals that the rules give"):
        attrs.evolve(card, questions=(attrs.evolve(card.questions[0], class_missing=(40,)), *card.questions[1:]))


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("format", "other", "not a pslpipe card"),
        ("version", 99, "newer pslpipe"),
        ("version", None, "version"),
        ("default_stage", 9, "stages do not match"),
        ("rules/0/class_points/0", 2.5, "class_points"),
        ("rules/0/class_points/0", 1, "totals that the rules give"),
        ("rules/0/condition/operator", "exec", "operator"),
        ("rules/0/condition/cut", None, "a rule on"),
        ("rules/0/condition/column", "height", "a rule on"),
        ("stages/1/0/risks/0", 0.99, "fall"),
        ("stages/1/0/events/0", -1, "negative"),
        ("stages/1", [], "classes"),
        ("outcome/event", "asleep", "event"),
        ("pipeline", [], "pipeline"),
        ("pipeline/settings", "none", "pipeline"),
        ("pipeline/versions", 3, "pipeline"),
        ("pipeline/settings/calibrator", "smooth", "pipeline"),
        ("columns", 3, "columns"),
    ],
)
def test_a_damaged_or_newer_card_is_refused(tmp_path, path, value, message):
    content = place = json.loads(FORMAT_1.read_text(encoding="utf-8"))
    *steps, last = (int(step) if step.isdigit() else step for step in path.split("/"))
    for step in steps:
        place = place[step]
    place[last] = value
    (tmp_path / "card.json").write_text(json.dumps(content))
    with pytest.raises(CardError, match=message):
        load(tmp_path / "card.json")


def test_a_truncated_card_is_refused(tmp_path):
    (tmp_path / "card.json").write_bytes(FORMAT_1.read_bytes()[:500])
    with pytest.raises(CardError, match="not valid JSON"):
        load(tmp_path / "card.json")


def test_an_interrupted_write_leaves_the_old_file_whole(tmp_path):
    def interrupted():
        with atomic_write(tmp_path / "out") as stream:
            stream.write("half")
            raise KeyboardInterrupt

    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "old")]
