import io
import json
import re

import numpy as np
import pandas as pd
import pytest

from pslpipe import load
from tables import clinic, fit, risk


@pytest.fixture
def data(tmp_path):
    X, y = clinic(gaps=0.1)
    X.assign(outcome=y).to_csv(tmp_path / "data.csv", index=False)
    return X, y


def test_run_without_a_table_says_which_it_uses(cli):
    result = cli("run", "--search", "lookahead", "--calibrator", "beta")
    assert "breast-cancer" in result.stderr
    assert "Risk of diagnosis = malignant      569 rows, 212 events" in result.stdout
    assert "Cross-validated" in result.stdout


def test_run_show_and_predict_agree_with_python(cli, data):
    X, y = data
    printed = cli("run", "data.csv", "--target", "outcome", "--out", "card.json").stdout
    card = load("card.json")
    assert card == fit(X, y).card_
    assert cli("show", "card.json").stdout in printed
    scored = pd.read_csv(io.StringIO(cli("predict", "card.json", "data.csv", "--stage", 2, "--keep", "age").stdout))
    assert list(scored) == ["age", "probability", "lower", "upper", "prediction", "points", "stage", "unknown"]
    assert np.allclose(
        scored[["probability", "lower", "upper"]], np.c_[risk(card, X, stage=2), card.predict_interval(X, stage=2)]
    )
    assert scored["unknown"].notna().equals(X.marker.isna())


def test_the_figures_are_not_training_figures(cli, tmp_path):
    rng = np.random.default_rng(0)
    pd.DataFrame(rng.normal(size=(300, 40))).add_prefix("x").assign(y=np.arange(300) % 2).to_csv(
        tmp_path / "n.csv", index=False
    )
    result = json.loads(cli("run", "n.csv", "--target", "y", "--guide", "none", "--json").stdout)
    last = result["cross_validation"]["stages"][-2]
    assert result["card"]["stage_losses"][-1] < 0.65 < np.log(2) <= last["log-loss"]
    assert last["auc"] < 0.6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run data.csv", "--target"),
        ("run absent.csv --target outcome", "no file absent.csv"),
        ("run data.csv --target outcom", "Did you mean 'outcome'"),
        ("run data.csv --target marker", "missing"),
        ("run data.csv --target noise", "continuous"),
        ("run --search lookahed", "lookahead"),
        ("run --out absent/card.json", "Cannot write"),
        ("run data.csv --target outcome --out data.csv", "would overwrite"),
        ("predict data.csv data.csv", "not a card"),
        ("prodict", "predict"),
    ],
)
def test_bad_input_exits_2_with_one_message(cli, data, arguments, message):
    result = cli(*arguments.split(), exits=2)
    assert message in result.stderr
    assert result.stderr.count("Error") == 1
    assert not result.stdout


@pytest.mark.parametrize("arguments", ["--help", "plugins", "run --help"])
def test_help_and_the_listing_import_nothing_heavy(program, arguments):
    done = program(*arguments.split(), PYTHONPROFILEIMPORTTIME=1)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numba", "sklearn", "pandas"}


@pytest.mark.parametrize(
    ("labels", "event"),
    [
        (("No", "YES"), "YES"),
        ((-1, 1), "1"),
        (("negative", "positive"), "positive"),
        ((1, 2), None),
        (("survived", "died"), None),
    ],
)
def test_the_event_is_evident_or_asked_for(cli, tmp_path, labels, event):
    X, y = clinic(200)
    X.assign(outcome=np.take(labels, y)).to_csv(tmp_path / "data.csv", index=False)
    command = ["run", "data.csv", "--target", "outcome", "--folds", 0]
    if event is None:
        assert "--positive" in cli(*command, exits=2).stderr
        event, command = labels[1], [*command, "--positive", labels[1]]
    assert f"Risk of outcome = {event}      200 rows, {y.sum()} events" in cli(*command).stdout


def test_special_columns_and_notices(cli, tmp_path):
    X, y = clinic()
    weights = np.arange(len(y)) % 3
    X.assign(outcome=y, w=weights, id=range(len(y)), leak=y).to_csv(tmp_path / "data.csv", index=False)
    options = "--weight w --ignore leak --possibly-missing marker=0.2 --categorical smoker --out card.json"
    result = cli("run", "data.csv", "--target", "outcome", *options.split())
    assert result.stderr.count("Left out 'id'") == 1
    assert (
        load("card.json").stages
        == fit(X, y, weights, possibly_missing={"marker": 0.2}, categorical=["smoker"]).card_.stages
    )


def test_a_failed_prediction_leaves_the_old_output(cli, data, tmp_path):
    fit(*data).save("card.json")
    (tmp_path / "out.csv").write_text("old")
    cli("predict", "card.json", "-", "--out", "out.csv", stdin="age,marker,ward\nold,1,east\n", exits=2)
    assert (tmp_path / "out.csv").read_text() == "old"


def test_a_marker_for_gaps_holds_at_prediction_too(cli, data):
    fit(*data).save("card.json")
    marked, blank = (
        cli("predict", "card.json", "-", "--missing", -99, stdin=f"age,marker,ward\n{age},1,east\n").stdout
        for age in (-99, "")
    )
    assert marked == blank


def test_an_undeclared_marker_is_pointed_out(cli, data, tmp_path):
    X, y = data
    X.fillna({"marker": -9999}).assign(outcome=y).to_csv(tmp_path / "coded.csv", index=False)
    command = ["run", "coded.csv", "--target", "outcome", "--folds", 0]
    assert "'marker' holds -9999" in cli(*command).stderr
    assert "-9999" not in cli(*command, "--missing", -9999).stderr


def test_another_unit_or_language_at_prediction_is_pointed_out(cli, data, tmp_path):
    X, y = data
    fit(X, y).save("card.json")
    X.assign(marker=X.marker * 17, ward=X.ward.replace("north", "Nord")).to_csv(tmp_path / "new.csv", index=False)
    marker, ward, far, unseen = cli("predict", "card.json", "new.csv").stderr.splitlines()
    assert f"never saw in {(X.ward == 'north').sum()} row(s), first 'Nord' in row 2" in unseen
    assert far.startswith("'marker' lies far outside its training range")
    assert re.match(r"'marker' is over [\d.]+ in 8\d% of these rows, against [23]\d%", marker)
    assert "is not known in" in ward
    assert not cli("predict", "card.json", "data.csv").stderr


def last_auc(result):
    return json.loads(result.stdout)["cross_validation"]["stages"][-2]["auc"]


def test_large_whole_weights_must_be_explained_and_only_declared_frequencies_are_split(cli, tmp_path):
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(300, 8))).add_prefix("x")
    noise.assign(y=np.arange(300) % 2, w=rng.integers(500, 5000, 300)).to_csv(tmp_path / "n.csv", index=False)
    command = ["run", "n.csv", "--target", "y", "--weight", "w"]
    assert "--survey-weights" in cli(*command, exits=2).stderr
    assert last_auc(cli(*command, "--survey-weights", "--json")) < 0.6
    noise.assign(y=np.arange(300) % 2, w=rng.integers(3, 12, 300)).to_csv(tmp_path / "small.csv", index=False)
    command_small = ["run", "small.csv", *command[2:], "--json"]
    assert last_auc(cli(*command_small)) < 0.6 < last_auc(cli(*command_small, "--frequency-weights"))
    assert re.search(r" 2\d\d effective rows", cli(*command, "--survey-weights").stdout)


def test_a_table_of_counts_needs_no_explanation(cli, data, tmp_path):
    X, y = data
    X.assign(age=X.age > 60, y=y).value_counts(["age", "smoker", "y"]).to_csv(tmp_path / "counts.csv")
    assert "1,200 rows" in cli("run", "counts.csv", "--target", "y", "--weight", "count").stdout


def test_counts_beside_an_identifier_are_still_resampled_as_cases(cli, data, tmp_path):
    X, y = (part[:200] for part in data)
    counts = X.assign(age=X.age > 60, y=y).value_counts(["age", "smoker", "ward", "y"]).reset_index()
    counts.to_csv(tmp_path / "plain.csv", index=False)
    counts.to_csv(tmp_path / "numbered.csv", index_label="id")
    plain, numbered = (
        cli("run", name, "--target", "y", "--weight", "count", "--json") for name in ("plain.csv", "numbered.csv")
    )
    assert last_auc(plain) == last_auc(numbered) > 0.6


def test_the_help_of_run_begins_with_what_a_newcomer_needs(cli):
    text = cli("run", "--help").stdout
    assert re.findall(r"^  (--\w+)", text, re.MULTILINE)[:3] == ["--target", "--out", "--report"]
    assert max(block.count("\n  --") for block in text.split("\n\n")) <= 10
    assert "pslpipe run patients.csv" in text
