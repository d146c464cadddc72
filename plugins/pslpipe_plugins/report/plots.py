"""Each plot takes a `Validation` and a matplotlib axis, draws the default stage's held-out risks, and returns the axis."""

from typing import Any

import numpy as np

from pslpipe import DataError, FloatArray
from pslpipe_plugins.plotting import axis_or_new
from pslpipe_plugins.validation.figures import Z
from pslpipe_plugins.validation.results import Validation

BLUE, RED, GREEN, GREY = "#1b6ca8", "#c8501e", "#2e8b57", "#8a949c"


def plot_calibration(result: Validation, ax: Any = None) -> Any:
    ax, top = axis_or_new(ax), 0.0
    ax.plot([0, 1], [0, 1], ":", color=GREY)
    for (risk, events, non_events), style in _cards(result):
        rows = events + non_events
        tenth = np.unique(((rows.cumsum() - rows / 2) / rows.sum() * 10).astype(int), return_inverse=True)[1]
        n = np.bincount(tenth, rows)
        predicted, observed = np.bincount(tenth, rows * risk) / n, (np.bincount(tenth, events) / n).clip(0, 1)
        errors = None if result.card.prior else Z * np.sqrt(observed * (1 - observed) / n)
        ax.errorbar(predicted, observed, errors, marker="o", **style)
        top = min(1.0, max(top, 1.15 * predicted.max(), 1.15 * observed.max()))
    limits: dict[str, Any] = {"xlim": (0, top), "ylim": (0, top)}
    return _labelled(ax, result, "Calibration", "predicted risk, in tenths of the cases", "observed rate", **limits)


def plot_roc(result: Validation, ax: Any = None) -> Any:
    ax = axis_or_new(ax)
    for (_, *counts), style in _cards(result):
        found, alarms = (np.append(0, by_total[::-1].cumsum()) / by_total.sum() for by_total in counts)
        ax.plot(alarms, found, **style)
    ax.plot([0, 1], [0, 1], ":", color=GREY)
    return _labelled(ax, result, "ROC curve", "1 − specificity", "sensitivity", xlim=(0, 1), ylim=(0, 1))


def plot_decision_curve(result: Validation, ax: Any = None) -> Any:
    cards, ax = _cards(result), axis_or_new(ax)
    thresholds = np.linspace(0, min(max(float(risk.max()) for (risk, _, _), _ in cards) + 0.02, 0.95), 100)
    for (risk, events, non_events), style in cards:
        benefit = (events - non_events * (thresholds / (1 - thresholds))[:, None]) / (events + non_events).sum()
        ax.plot(
            thresholds, (benefit * (risk > thresholds[:, None])).sum(axis=1), **{"label": "act by the card"} | style
        )
    ax.plot(thresholds, benefit.sum(axis=1), "--", color=RED, label="act on all")
    ax.axhline(0, ls=":", color=GREY, label="act on none")
    if result.card.threshold is not None:
        ax.axvline(result.card.threshold, lw=0.8, color=GREY, label="the chosen threshold")
    limits = np.array([-0.15, 1.05]) * benefit[0].sum()
    return _labelled(ax, result, "Decision curve", "risk at which one would act", "net benefit", ylim=limits)


def plot_risk_distribution(result: Validation, ax: Any = None) -> Any:
    (risk, events, non_events), _ = _cards(result)[0]
    edges, ax = np.linspace(0, min(1.0, float(risk.max()) * 1.05), 16), axis_or_new(ax)
    for weights, colour, label in ((non_events, BLUE, "without the event"), (events, RED, "with the event")):
        ax.stairs(
            np.histogram(risk, edges, weights=weights / weights.sum())[0].clip(0),
            edges,
            fill=True,
            alpha=0.5,
            color=colour,
            label=label,
        )
    return _labelled(ax, result, "Risks", "predicted risk", "share of the outcome's cases")


def plot_gain(result: Validation, ax: Any = None) -> Any:
    stages, ax = result["stages"].drop(index="default", errors="ignore"), axis_or_new(ax)
    asked = np.arange(len(stages))
    ax.plot(asked, stages["auc"], marker="o", color=BLUE)
    ax.fill_between(asked, stages["auc lower"], stages["auc upper"], color=BLUE, alpha=0.15, lw=0)
    return _labelled(ax, result, "Gain", "questions asked", "AUC, with its 95% interval", "each question", xticks=asked)


def _cards(result: Validation) -> list[tuple[tuple[FloatArray, FloatArray, FloatArray], dict[str, str]]]:
    """For the card and any other, the risks with their events and non-events, and the style of its line."""
    result.card.require_two_classes("This plot")
    if result.predictions is None:
        raise DataError("This plot needs outcomes.")
    lines = [(result.predictions, {"color": BLUE} | ({"label": "this card"} if result.other else {}))]
    lines += [(result.other, {"color": GREEN, "label": "the other card"})] if result.other else []
    tabulated = ((*predictions.tables(), style) for predictions, style in lines)
    return [((risk[0], tables.events[0], tables.non_events[0]), style) for tables, risk, style in tabulated]


def _labelled(
    ax: Any, result: Validation, title: str, x: str, y: str, of: str = "the whole card", **limits: Any
) -> Any:
    ax.set_title(f"{title} of {of}\n{result.cohort['rows']:,.0f} rows, {result.rows}", loc="left", size=9)
    ax.set(xlabel=x, ylabel=y, **limits)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


PLOTS = (plot_calibration, plot_roc, plot_decision_curve, plot_risk_distribution, plot_gain)
