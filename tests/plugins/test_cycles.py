import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pslpipe import Component, registry
from pslpipe_plugins.cycles import (
    Case,
    Weights,
    aggregate_score,
    cycle_eval,
    cycle_loss,
    cycle_rank,
    objective,
    suggest,
    tune,
    tune_tables,
)
from pslpipe_plugins.cycles.alignment import MATCH_COST, SLIP_COST, _cheapest_path
from pslpipe_plugins.cycles.invented import invent_cases

ROUTINE = ["open", "copy", "paste", "check", "save", "close"]


def first_loss(cases, weights=None):
    found = [suggest(case["actions"], 1, weights) for case in cases]
    return np.mean(
        [
            cycle_loss(suggestions[0].cycle, case["targets"]) if suggestions else 1
            for suggestions, case in zip(found, cases, strict=True)
        ]
    )


@given(st.lists(st.integers(0, 3), min_size=1, max_size=14), st.lists(st.integers(0, 3), min_size=1, max_size=4))
def test_the_alignment_is_the_shortest_path(log, cycle):
    from scipy.sparse.csgraph import dijkstra

    n, m, costs, entering = len(log), len(cycle), np.array([3.0, 2.1, 4.0, 3.0]), 2.0
    graph = np.full((n + 1, m + 1, n + 1, m + 1), np.inf)  # place m is outside the cycle
    for t, action in enumerate(log):
        naming = costs[action]
        graph[t, m, t + 1, m] = naming
        for j in range(m):
            graph[t, j, t + 1, j], graph[t + 1, j, t + 1, m] = SLIP_COST + naming, 1e-7
            graph[t + 1, (j - 1) % m, t + 1, j] = SLIP_COST
            graph[t, (j - 1) % m, t + 1, j] = MATCH_COST if action == cycle[j] else SLIP_COST + naming
            graph[t, m, t + 1, j] = entering if action == cycle[j] else np.inf
    expected = dijkstra(graph.reshape((n + 1) * (m + 1), -1), indices=range(m + 1), min_only=True)[-1]
    assert _cheapest_path(np.int32(log), np.int32(cycle), costs, entering)[1] == pytest.approx(expected, abs=1e-4)


def test_the_consensus_is_right_though_no_round_was():
    rounds = [ROUTINE.copy() for _ in range(6)]
    del rounds[0][1], rounds[3][4]
    rounds[1][2], rounds[4][5] = "typo", "oops"
    rounds[2].insert(4, "scroll")
    rounds[5].insert(1, "zoom")
    assert [suggestion.cycle for suggestion in suggest([action for one_round in rounds for action in one_round])] == [
        tuple(ROUTINE)
    ]


def test_an_inner_loop_comes_second_and_lies_deeper():
    outer, inner = suggest([*ROUTINE, *["down", "tick"] * 5] * 5)[:2]
    assert (len(outer.cycle), outer.metrics["depth"], outer.metrics["repetitions"], outer.metrics["coverage"]) == (
        16,
        0,
        5,
        1,
    )
    assert (inner.cycle, inner.metrics["depth"]) == (("down", "tick"), 1)


def test_a_routine_in_which_every_action_comes_twice_and_a_long_log():
    assert suggest(list("abcacb" * 2000))[0].cycle == tuple("abcacb")


@pytest.mark.parametrize(
    "actions", [[], ["a"], list(range(200)), np.random.default_rng(0).integers(0, 30, 300).tolist()]
)
def test_without_repetition_there_is_no_suggestion(actions):
    assert suggest(actions) == []


def test_the_default_weights_serve_new_routines():
    assert first_loss(invent_cases(60, seed=7)) < 0.08


def test_the_five_functions():
    table = pd.DataFrame({"a": [0, 5, 10, 10], "b": [4, 2, 0, 0]})
    assert aggregate_score({"a": 0.5, "b": 0.2}, {"a": 2, "a*b": 10}) == 2
    assert cycle_eval(table, {"a": 1, "a*b": 4}).tolist() == [0, 1.5, 1, 1]
    assert cycle_rank(table, {"a": 1}, top=3).tolist() == [2, 3, 1]
    assert cycle_loss("cdax", ["zzzz", "abcd"]) == 0.25
    assert objective([Case(table, [0.9, 0.5, 0.1, 0.3]), Case(table[:0], [])], {"a": 1}, top=2) == pytest.approx(0.6)


def test_any_table_of_candidates_can_be_tuned():
    rng = np.random.default_rng(0)
    tables = [pd.DataFrame(rng.random((8, 3)), columns=["good", "bad", "idle"]) for _ in range(60)]
    cases = [Case(table, (1 - table.good + table.bad) / 2) for table in tables]
    weights = tune_tables(cases, trials=60)
    tuned, equal, single, best = weights.report["held_out_loss"].values()
    assert best <= tuned < min(single, equal) - 0.03
    assert weights.terms["good"] > 0 > weights.terms["bad"]
    assert weights == tune_tables(cases, trials=60)


def test_a_third_partys_metric_gets_a_weight_and_a_useless_one_does_no_harm(monkeypatch):
    def cases(seed):  # of two routines, these users want the one with "save" in it, which nothing else tells apart
        rng = np.random.default_rng(seed)
        pairs = [
            [[f"x{i}" for i in range(rng.integers(4, 9))] * rng.integers(4, 8), ROUTINE * rng.integers(4, 8)]
            for _ in range(16)
        ]
        return [{"actions": pair[i % 2] + pair[1 - i % 2], "targets": [ROUTINE]} for i, pair in enumerate(pairs)]

    def install(name, metric):
        monkeypatch.setitem(
            registry().family("cycle_metrics").claims, name, {"acme:acme": Component(name, "A test", metric)}
        )

    invented, new = invent_cases(40), invent_cases(40, seed=1)
    before = first_loss(new, tune(invented, trials=40))
    install("dice", lambda log: np.random.default_rng(len(log.text)).random(len(log.candidates)))
    assert first_loss(new, tune(invented, trials=40)) <= before + 0.005
    install("saves", lambda log: ["save" in log.actions_of(candidate) for candidate in log.candidates])
    weights = tune(cases(0) + invented[:20], trials=80)
    assert weights.terms["saves"] > 0
    assert first_loss(cases(1), weights) < 0.1 < 0.3 < first_loss(cases(1))


def test_the_command_line(cli, tmp_path):
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, invent_cases(8))))
    assert (
        "best possible"
        in cli(
            *["cycles", "tune", "cases.jsonl", "--out", "w.json", "--trials", "5", "--degree", "2", "--tune-models"]
        ).stdout
    )
    assert "length*coverage" in Weights.load("w.json").terms
    pd.DataFrame({"time": range(24), "event": ROUTINE * 4, "where": "007"}).to_csv("log.csv", index=False, sep=";")
    found = json.loads(
        cli(
            *["cycles", "suggest", "log.csv", "--column", "event", "--column", "where", "--weights", "w.json", "--json"]
        ).stdout
    )
    assert found[0]["cycle"] == [f"{action}:007" for action in ROUTINE]
    assert "6 action(s), repeated 3.0 times" in cli("cycles", "suggest", "-", stdin="\r\n".join(ROUTINE * 3)).stdout
    assert "No cycle is repeated" in cli("cycles", "suggest", "-", stdin="\n".join(ROUTINE)).stderr
    assert "--column" in cli("cycles", "suggest", "log.csv", exits=2).stderr
    assert "no cycle weights" in cli("cycles", "suggest", "-", "--weights", "log.csv", stdin="a", exits=2).stderr


@pytest.mark.parametrize("n", [200, 2000])
@pytest.mark.parametrize("shares", [1 / np.arange(1, 51), np.ones(3), np.ones(20), np.array([8, 1, 1])], ids=len)
def test_frequent_actions_make_no_cycle_by_chance(n, shares):
    logs = (np.random.default_rng(seed).choice(len(shares), n, p=shares / shares.sum()) for seed in range(5))
    assert [suggest(log) for log in logs] == [[]] * 5


def test_two_clean_rounds_are_enough_and_a_gap_is_an_action():
    assert suggest(ROUTINE * 2)[0].score > 0
    assert len(suggest(pd.Series([1, 2, np.nan] * 5))[0].cycle) == 3


def noisy_log(routine, n, slip, rate, strays, start=0):
    """`start` stray actions, and then `n` steps of the routine, of which a share slips."""
    rng = np.random.default_rng(0)
    log = [f"stray {i}" for i in rng.integers(strays, size=start)]
    for i in range(n):
        action = routine[i % len(routine)]
        if rng.random() >= rate:
            log.append(action)
            continue
        stray = f"stray {rng.integers(strays)}"
        log += {"replaced": [stray], "inserted": [action, stray], "dropped": []}[slip]
    return log


def is_found(routine, log):
    return first_loss([{"actions": log, "targets": [routine]}]) == 0


@pytest.mark.parametrize("slip", ["replaced", "inserted", "dropped"])
@pytest.mark.parametrize(
    ("length", "rate", "strays"), [(3, 0.2, 10**6), (8, 0.1, 50), (8, 0.3, 1), (40, 0.3, 50), (200, 0.2, 1000)]
)
def test_a_long_log_gives_its_routine_and_not_many_rounds_of_it(length, slip, rate, strays):
    routine = list(range(length))
    assert is_found(routine, noisy_log(routine, 20_000, slip, rate, strays))


@pytest.mark.parametrize("strays", [3, 5, 300, 10**6])
def test_a_routine_that_begins_late_is_found(strays):
    routine = list(range(50))
    assert is_found(routine, noisy_log(routine, 2000, "replaced", 0.2, strays, start=30_000))


def test_drops_do_not_shorten_a_run_of_one_action():
    routine = list("abcccdefgh")
    assert is_found(routine, noisy_log(routine, 5000, "dropped", 0.25, 1))


def test_a_long_log_keeps_both_an_outer_and_an_inner_loop():
    routine = [*ROUTINE, *["down", "tick"] * 5]
    found = suggest(noisy_log(routine, 20_000, "replaced", 0.05, 50))
    assert [len(suggestion.cycle) for suggestion in found] == [16, 2]
