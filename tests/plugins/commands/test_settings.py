import json

import pytest

CONFIG = """
max_stages = 2
score_set = [-2, 2]
prefix = [{ column = "mean radius", cut = 15 }]

[search]
name = "lookahead"
depth = 3

[stage-loss]
name = "cost"
miss-cost = 2
"""


def settings_of(cli, *options):
    return json.loads(cli("run", "--folds", 0, "--json", *options).stdout)["card"]["pipeline"]["settings"]


def test_options_come_from_a_file_and_the_command_line_wins(cli, tmp_path):
    (tmp_path / "pipeline.toml").write_text(CONFIG)
    settings = settings_of(cli, "--config", "pipeline.toml", "--set", "search.width=2", "--set", "max-bins=none")
    assert settings["search"] == {"name": "lookahead", "depth": 3, "width": 2, "shortlist": 24, "exhaustive": False}
    assert settings["stage_loss"] == {"name": "cost", "miss_cost": 2}
    assert (settings["max_stages"], settings["max_bins"], settings["prefix"][0]["cut"]) == (2, None, 15)
    assert settings_of(cli, "--config", "pipeline.toml", "--search", "greedy")["search"]["name"] == "greedy"


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("search.dept=3", "depth, width, shortlist, exhaustive"),
        ("search.depth=deep", "depth must be a whole number"),
        ("serch.depth=3", "Did you mean 'search'"),
        ("max_stages.depth=3", "has no options"),
        ("directions=up", "directions must be a mapping"),
        ("depth", "NAME=VALUE"),
    ],
)
def test_a_wrong_option_names_the_valid_ones(cli, assignment, message):
    assert message in cli("run", "--search", "lookahead", "--set", assignment, exits=2).stderr
