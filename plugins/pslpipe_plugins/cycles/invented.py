"""Invented logs with known routines, from which the default weights are tuned."""

from typing import Any

import numpy as np


def invent_case(rng: np.random.Generator, rounds: int | None = None) -> dict[str, Any]:
    """A routine with shared actions and perhaps an inner loop, repeated with slips, perhaps after other work."""
    size, slips = int(rng.integers(3, 45)), rng.uniform(0, 0.18)
    routine = [f"step {i}" if rng.random() < 0.8 else f"common {rng.integers(3)}" for i in range(size)]
    inner = [f"inner {i}" for i in range(rng.integers(2, 5))] * int(rng.random() < 0.5)
    at, usual = int(rng.integers(size)), int(rng.integers(2, 7))

    def one_round(loops: int) -> list[str]:
        return routine[:at] + inner * loops + routine[at:]

    actions = [f"other {i}" for i in rng.integers(0, 20, rng.integers(0, 30) * (rng.random() < 0.5))]
    actions += [f"earlier {i}" for i in range(rng.integers(2, 8))] * int(rng.integers(2, 5) * (rng.random() < 0.3))
    for _ in range(rounds or int(rng.integers(4, 9))):
        for action in one_round(usual + int(rng.choice([-1, 0, 0, 0, 0, 1]))):
            stray = routine[rng.integers(size)]
            actions += ([], [stray], [action, stray])[rng.integers(3)] if rng.random() < slips else [action]
    return {"actions": actions[: len(actions) - int(rng.integers(size))], "targets": [one_round(usual)]}


def invent_cases(n: int, seed: int = 0) -> list[dict[str, Any]]:
    rng = np.random.default_rng(seed)
    return [invent_case(rng) | {"routine": f"invented {i}"} for i in range(n)]
