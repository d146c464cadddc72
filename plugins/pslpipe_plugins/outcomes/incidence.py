"""The events over time in each risk group: a table, and Kaplan–Meier curves with the numbers at risk."""

import functools
from typing import Any

import numpy as np
import pandas as pd

from pslpipe import Card, FloatArray, IntArray
from pslpipe_plugins.outcomes.times import CENSORED, COMPETING, EVENT, Times
from pslpipe_plugins.plotting import axis_or_new
from pslpipe_plugins.validation.kinds import Further
from pslpipe_plugins.validation.results import Section

POINTS, TICKS = 100, 4
COLOURS = ["#1b6ca8", "#a07800", "#c8501e", "#7b4fa3", "#2e8b57", "#42505c"]


def cumulative_incidence(times: FloatArray, ends: IntArray, weights: FloatArray, at: FloatArray) -> FloatArray:
    """Aalen and Johansen's. Without competing events, it is one less Kaplan and Meier's. NaN beyond the follow-up."""
    moments, moment = np.unique(times, return_inverse=True)
    at_risk = np.bincount(moment, weights)[::-1].cumsum()[::-1]
    events, leaving = (np.bincount(moment, weights * rows) / at_risk for rows in (ends == EVENT, ends != CENSORED))
    free = np.append(1, np.cumprod(1 - leaving))
    incidence = np.append(0, np.cumsum(free[:-1] * events))[np.searchsorted(moments, at, side="right")]
    return np.where((at > moments[-1]) & (free[-1] > 1e-12), np.nan, incidence)


def by_group(card: Card, read: Times, until: float, risks: FloatArray, weights: FloatArray, rows: str) -> Further:
    """The table and plot of the incidence over time, by the card's risk groups or else by thirds of the `risks`."""
    if card.risk_groups:
        names, group = card.risk_groups.names, card.risk_groups.positions(risks)
    else:
        names, group = (
            ("lowest third", "middle third", "highest third"),
            np.searchsorted(np.quantile(risks, [1 / 3, 2 / 3]), risks),
        )
    at, curves, table = np.linspace(0, until, POINTS + 1), {}, {}
    for position in np.unique(group):
        times, ends, own = (part[group == position] for part in (read.times, read.ends, weights))
        curves[names[position]] = curve = cumulative_incidence(times, ends, own, at)
        for time, incidence in zip(at[:: POINTS // TICKS], curve[:: POINTS // TICKS], strict=True):
            table[names[position], time] = {
                "time": f"{time:.4g}",
                "at risk": own @ (times >= time),
                "observed": incidence,
            }
    frame = pd.DataFrame(table.values(), pd.Index([name for name, _ in table], name="group"))
    method = "Aalen–Johansen" if (read.ends == COMPETING).any() else "Kaplan–Meier"
    plot = functools.partial(_plot, at=at, curves=curves, method=method, time=read.time)
    return Further(
        {"incidence": Section(f"The share with the event over time ({method}), by risk group, {rows}", frame)}, [plot]
    )


def _plot(result: Any, ax: Any = None, *, at: FloatArray, curves: dict[str, FloatArray], method: str, time: str) -> Any:
    ax, ticks = axis_or_new(ax), at[:: POINTS // TICKS]
    under = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points", "size": 8, "parse_math": False}
    ax.annotate("at risk", (0, 0), (0, -40), ha="center", **under)
    for line, (name, curve) in enumerate(curves.items()):
        colour = COLOURS[line % len(COLOURS)]
        ax.step(at, curve, where="post", color=colour, label=name.replace("$", r"\$"))
        for tick, count in zip(ticks, result["incidence"].loc[name, "at risk"], strict=True):
            ax.annotate(f"{count:,.0f}", (tick, 0), (0, -51 - 10 * line), ha="center", color=colour, **under)
    ax.set_title(f"{method} curves by risk group\n{result.cohort['rows']:,.0f} rows, {result.rows}", loc="left", size=9)
    ax.set(xticks=ticks, ylabel="share with the event", ylim=(0, None))
    ax.set_xlabel(time, parse_math=False)
    ax.legend(frameon=False)
    ax.spines[["top", "right"]].set_visible(False)
    return ax
