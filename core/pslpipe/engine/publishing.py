"""From rules and their count tables to the tables on a card."""

from collections.abc import Sequence

import attrs
import numpy as np

from pslpipe.card.model import Card, Prior
from pslpipe.card.risks import RiskTable
from pslpipe.card.rules import Rule, points_array, reachable_totals
from pslpipe.engine.binning import Bins
from pslpipe.engine.chance import default_stage
from pslpipe.engine.problem import Problem
from pslpipe.engine.rules import CodedRule
from pslpipe.engine.tables import CountTables
from pslpipe.engine.unlabelled import expected_counts
from pslpipe.errors import PluginError
from pslpipe.plugin.contracts import Calibrator, Counts
from pslpipe.plugin.options import name_of
from pslpipe.table.columns import Column, typical_size

ROUNDING = 1e-9


def publish(
    problem: Problem, coded: Sequence[CodedRule], prior: Prior | None = None, labelled: Counts | None = None
) -> Card:
    """With a `prior`, the default stage and the tables rest on the `labelled` counts, not on those of the search."""
    bins, stop = problem.bins, problem.constraints.stop_loss
    n_required = len(problem.constraints.prefix)
    stages = problem.stage_tables(coded)
    losses = problem.judge.summed(stages)[0]
    if stop is not None and (reached := losses[n_required:-1] <= stop).any():
        return publish(problem, coded[: n_required + int(reached.argmax())], prior, labelled)
    rules = tuple(rule.decoded(bins) for rule in coded)
    costs = problem.constraints.costs.by_column.tolist()
    columns = tuple(
        attrs.evolve(bins.columns[c], cost=costs[c], typical=_typical(bins, c))
        for c in sorted({rule.column for rule in coded})
    )
    seen = labelled.patterns(coded).stage_tables(points_array(coded, 1)) if labelled else stages
    true = [expected_counts(seen[0], prior.share)] if prior else seen
    # The best by stage loss of the stages that beat chance; of equals the last, whose likelihood is better.
    eligible = losses[n_required : default_stage(coded, seen, true, len(bins.columns)) + 1]
    best = n_required + int(np.flatnonzero(eligible <= eligible.min() + ROUNDING)[-1])
    tables = risk_tables(rules, columns, seen, problem.judge.calibrator, true=true, balance=bins.evidence.balance)
    return Card(
        bins.outcome,
        bins.inputs,
        bins.named_inputs,
        columns,
        rules,
        tables,
        best,
        tuple(losses.tolist()),
        problem.patterns(coded).answer_counts(bins.evidence.balance),
        prior,
        bins.evidence.effective_rows,
    )


def _typical(bins: Bins, c: int) -> float | None:
    """The grid's cuts are quantiles, so their median is the column's."""
    return typical_size(bins.cuts[c][bins.on_grid[c]]) if bins.columns[c].kind == "number" else None


def risk_tables(
    rules: Sequence[Rule],
    columns: Sequence[Column],
    stages: Sequence[CountTables],
    calibrator: Calibrator,
    *,
    searched: bool = True,
    true: Sequence[CountTables] | None = None,
    balance: tuple[float, float] | None = None,
) -> tuple[tuple[RiskTable, ...], ...]:
    """The card's tables at `[stage][column of points]`. Rules that were not `searched` on these counts owe chance nothing.

    The risks come from the `true` counts, if `stages` count only the labelled events.
    """
    by_name, by_class = {column.name: column for column in columns}, []
    for k, (tables, counts) in enumerate(zip(stages, true or stages, strict=True)):
        finalize = getattr(calibrator, "finalize", None)
        risk = finalize(counts, np.arange(len(tables)) * searched) if finalize else calibrator.fit(counts)
        if not (risk.min() >= -ROUNDING and risk.max() <= 1 + ROUNDING and np.diff(risk).min(initial=0) >= -ROUNDING):
            raise PluginError(f"{name_of(calibrator)} gave risks that fall as the total rises, or lie outside 0..1.")
        tables, risk = tables.in_population(risk, balance)
        low = int(tables.totals[0])
        values = np.stack([tables.events, tables.non_events, np.maximum.accumulate(risk.clip(0, 1), axis=1)], axis=1)
        by_class.append(
            [
                RiskTable(tuple(totals), *map(tuple, stage.take([total - low for total in totals], axis=1).tolist()))
                for stage, totals in zip(values, reachable_totals(rules, by_name, k), strict=True)
            ]
        )
    return tuple(zip(*by_class, strict=True))
