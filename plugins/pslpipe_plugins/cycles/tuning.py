"""Optuna's search for the weights, over scores that were computed once."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from pslpipe import DataError, Extra
from pslpipe.cli import progress
from pslpipe.plugin import require_number, with_options
from pslpipe_plugins.cycles.candidates import Log
from pslpipe_plugins.cycles.distance import cycle_loss
from pslpipe_plugins.cycles.ranking import Case, Stack
from pslpipe_plugins.cycles.suggesting import scorers, scores_of
from pslpipe_plugins.cycles.weights import Weights

# Description length is right for the right reason on any routine. Weights that are free to wander learn one routine.
START = {"compression": 1.0}
PULL = 0.005
OPTION_STEPS = 5


def tune(
    cases: Sequence[Mapping[str, Any]], random_state: int = 0, *, tune_models: bool = False, **settings: Any
) -> Weights:
    """Weights for `suggest`, from cases with "actions" and "targets". `settings` are those of `tune_tables`.

    Cases with the same "routine", or else with the same actions in their targets, are held out together.
    """
    components, variants, tables = scorers({}), dict[str, dict[str, dict[str, float]]](), []
    for name, model in list(components.items()) if tune_models else ():
        if ranges := getattr(model, "tunable", {}):
            grid = itertools.product(*(np.geomspace(low, high, OPTION_STEPS).tolist() for low, high in ranges.values()))
            variants[name] = {f"{name} #{i}": dict(zip(ranges, values, strict=True)) for i, values in enumerate(grid)}
            components |= {column: with_options(model, options) for column, options in variants[name].items()}
    for number, case in enumerate(cases, 1):
        targets = case.get("targets") if isinstance(case, Mapping) else None
        if not (targets and all(isinstance(part, list | tuple) for part in (case.get("actions"), targets, *targets))):
            raise DataError(f'Case {number} must have "actions", a list, and "targets", a list of lists.')
        log = Log(case["actions"])
        losses = [cycle_loss(log.actions_of(candidate), targets) for candidate in log.candidates]
        tables.append(
            Case(scores_of(log, components), losses, case.get("routine") or frozenset(itertools.chain(*targets)))
        )
    choices = {name: [name, *columns] for name, columns in variants.items()}
    found = tune_tables(tables, random_state, start=START, alternatives=choices, **settings)
    chosen = found.report.pop("alternatives")
    return attrs.evolve(
        found, options={name: variants[name][column] for name, column in chosen.items() if column != name}
    )


def tune_tables(
    cases: Sequence[Case],
    random_state: int = 0,
    *,
    degree: int = 1,
    top: int = 1,
    trials: int = 120,
    start: Mapping[str, float] | None = None,
    alternatives: Mapping[str, Sequence[str]] | None = None,
) -> Weights:
    """Weights for any table of candidates, scores and losses, drawn gently toward `start` or the best single score.

    `alternatives` lists, for some scores, the columns among which tuning picks the one that stands for it. The report
    comes from a first tuning that held out a quarter of the groups; the weights from a second on all cases.
    """
    Extra.of_pslpipe("tune", "optuna").require("Tuning")
    require_number("degree", degree, 1, 2, whole=True)
    require_number("top", top, 1, whole=True)
    require_number("trials", trials, 1, whole=True)
    if len(cases) < 2:
        raise DataError("Tuning needs at least two cases, so that one can be held out.")
    alternatives = alternatives or {}
    names = [name for name in cases[0].scores if not any(name in columns[1:] for columns in alternatives.values())]
    terms = [
        "*".join(factors)
        for size in range(1, degree + 1)
        for factors in itertools.combinations_with_replacement(names, size)
    ]
    groups = [i if case.group is None else case.group for i, case in enumerate(cases)]
    groups = groups if len(set(groups)) > 1 else list(range(len(cases)))
    distinct = list(dict.fromkeys(groups))
    held = {
        distinct[i]
        for i in np.random.default_rng(random_state).permutation(len(distinct))[: max(1, len(distinct) // 4)]
    }
    train, test = (
        Stack([case for case, group in zip(cases, groups, strict=True) if (group in held) == out])
        for out in (False, True)
    )
    single = min(
        ({name: sign} for name in names for sign in (1.0, -1.0)), key=lambda weights: train.objective(weights, top)
    )
    everything = Stack(cases)
    with progress("Tuning", 2 * trials) as advance:
        first, final = (
            _Study(stack, terms, start or single, alternatives, top).run(trials, random_state, advance)
            for stack in (train, everything)
        )
    weights, chosen = final
    base = everything.objective(_renamed(weights, chosen), top)
    held_out = {
        "tuned": test.objective(_renamed(*first), top),
        "equal weights": test.objective(dict.fromkeys(names, 1.0), top),
        f"best single metric ({next(iter(single))})": test.objective(single, top),
        "best possible": test.loss_by(-test.losses, top),
    }
    without = {
        name: {term: weight for term, weight in weights.items() if name not in term.split("*")} for name in names
    }
    matters = {name: everything.objective(_renamed(rest, chosen), top) - base for name, rest in without.items()}
    report = {
        "held_out_cases": len(test.losses),
        "held_out_loss": held_out,
        "loss_added_without": matters,
        "alternatives": chosen,
    }
    return Weights(weights, report=report)


def _renamed(weights: Mapping[str, float], chosen: Mapping[str, str]) -> dict[str, float]:
    return {"*".join(chosen.get(name, name) for name in term.split("*")): weight for term, weight in weights.items()}


@attrs.frozen
class _Study:
    stack: Stack
    terms: Sequence[str]
    start: Mapping[str, float]
    alternatives: Mapping[str, Sequence[str]]
    top: int

    def run(self, trials: int, seed: int, advance: Callable[[], None]) -> tuple[dict[str, float], dict[str, str]]:
        import optuna

        def judge(trial: Any) -> float:
            weights = {term: trial.suggest_float(term, -1, 1) for term in self.terms}
            advance()
            return self._cost(
                weights,
                {name: trial.suggest_categorical(f"{name}:", columns) for name, columns in self.alternatives.items()},
            )

        start = {term: self.start.get(term, 0.0) for term in self.terms}
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        try:
            study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
            study.enqueue_trial(start | {f"{name}:": columns[0] for name, columns in self.alternatives.items()})
            study.optimize(judge, trials)
        finally:
            optuna.logging.set_verbosity(verbosity)
        best = {term: round(study.best_params[term], 3) for term in self.terms}
        chosen = {name: study.best_params[f"{name}:"] for name in self.alternatives}
        for term in self.terms:  # a weight that does not earn its distance from the start goes back there
            best = min(best | {term: start[term]}, best, key=lambda weights: self._cost(weights, chosen))
        return best, chosen

    def _cost(self, weights: Mapping[str, float], chosen: Mapping[str, str]) -> float:
        distance = sum(abs(weight - self.start.get(term, 0.0)) for term, weight in weights.items())
        return self.stack.objective(_renamed(weights, chosen), self.top) + PULL * distance
