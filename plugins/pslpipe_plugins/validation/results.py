"""What a validation found, as frames, text and JSON."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs
import pandas as pd

from pslpipe import Card
from pslpipe.table import as_text
from pslpipe_plugins.layout.words import aligned, paragraph, percent
from pslpipe_plugins.validation.predictions import Predictions

HEADINGS = {
    "auc": "AUC",
    "brier": "Brier",
    "log-loss": "log loss",
    "calibration-slope": "slope",
    "calibration-intercept": "intercept",
}
HEADINGS |= {"ppv": "PPV", "npv": "NPV", "psi": "PSI", "stage": "questions"}
HEADINGS |= {"net_benefit": "net benefit", "threshold": "  at a threshold of"}
HEADINGS |= {f"{name}_of_other": "  of the other" for name in ("auc", "brier", "net_benefit")}
HEADINGS |= {f"{name}_difference": "  difference" for name in ("auc", "brier", "net_benefit")}
HEADINGS |= {"gini": "Gini", "ks": "KS"}
CORRECTED = ", corrected for the prior"
SHARES = {
    "risk",
    "predicted",
    "observed",
    "share",
    "sensitivity",
    "specificity",
    "ppv",
    "npv",
    "chosen",
    "at a threshold of",
    "threshold",
}
SHARES |= {"bad rate", "their bad rate", "approved", "bad declined", "below", "false alarms", "misses"}
COUNTS = {"rows", "events", "expected", "at risk"}
WORDS = {"usual conditions", "band", "shifted"}
TWO_DIGITS = {"calibration-slope", "calibration-intercept", "O/E", "LR+", "LR−"}


@attrs.frozen(eq=False)
class Section:
    """If `turned`, the frame's rows are printed as columns. A row for the default stage is left to the headline."""

    title: str
    frame: pd.DataFrame
    turned: bool = False

    def rows(self) -> list[list[str]]:
        """A header and rows of text, with each interval beside its figure."""
        frame = self.frame.drop(index="default", errors="ignore") if self.frame.index.name == "stage" else self.frame
        names = [name for name in frame.columns if not name.endswith((" lower", " upper", "_lower", "_upper"))]
        body = [[as_text(label), *(_cell(name, row) for name in names)] for label, row in frame.iterrows()]
        rows = [[HEADINGS.get(name, name) for name in (str(frame.index.name or ""), *names)], *body]
        return list(map(list, zip(*rows, strict=True))) if self.turned else rows

    def records(self) -> list[dict[Any, Any]]:
        return self.frame.reset_index().to_dict("records")

    def __str__(self) -> str:
        rows = self.rows()
        left = [place for place, name in enumerate(rows[0]) if not place or name in WORDS]
        return f"{paragraph(self.title)}\n{aligned(rows, left)}"


@attrs.frozen(eq=False)
class Validation:
    """`result["stages"]` and the like are frames. `predictions` are the default stage's, on rows that it did not see."""

    card: Card
    cohort: dict[str, Any]
    sections: dict[str, Section]
    notes: list[str]
    predictions: Predictions | None = None
    method: dict[str, Any] = attrs.field(factory=dict)
    rows: str = ""  # how they were held out
    other: Predictions | None = None  # those of a card to compare with
    plots: Sequence[Callable[..., Any]] = ()  # of the card's kind of outcome

    @property
    def headline(self) -> str:
        """The one figure to quote, with its source."""
        if "performance" not in self.sections:
            return ""
        name = str(self["performance"].columns[0])
        return f"{HEADINGS.get(name, name.capitalize())} {_cell(name, self['performance'].iloc[0])}, {self.rows}."

    def with_dropped(self, n_rows: int) -> Validation:
        """The result with a count of the rows that had no outcome, and were left out before it."""
        note = f"{n_rows:,} more row(s) had no outcome, and were left out."
        return (
            attrs.evolve(self, cohort=self.cohort | {"dropped": n_rows}, notes=[*self.notes, note]) if n_rows else self
        )

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.sections[name].frame

    def to_dict(self) -> dict[str, Any]:
        frames = {name: section.records() for name, section in self.sections.items()}
        return {"cohort": self.cohort, "method": self.method, **frames, "notes": self.notes}

    def report(self, threshold: float | None = None) -> str:
        """One self-contained HTML page. It needs the `report` extra."""
        from pslpipe_plugins.plotting import REPORT_EXTRA

        REPORT_EXTRA.require("The report")
        from pslpipe_plugins.report.page import report

        return report(self, threshold)

    def __str__(self) -> str:
        return "\n\n".join([*map(str, self.sections.values()), *map(paragraph, self.notes)])


def caveats_of(card: Card, corrected: bool) -> list[str]:
    """What does not apply to this kind of card."""
    if card.multiclass:
        return [
            "With more than two classes, AUC and Brier score are means over each class against the rest. Calibration "
            "slope and intercept, figures at each total, the calculator, the plots and the tree do not apply."
        ]
    if corrected:
        return [
            "With unlabelled rows, figures are corrected for the prior and conditional on it. Calibration slope and "
            "intercept, the bootstrap and the comparison with other models do not apply."
        ]
    return []


def _cell(name: str, row: pd.Series[Any]) -> str:
    value = row[name]
    if isinstance(value, str) or pd.isna(value):
        return value if isinstance(value, str) else "–"
    keys = (name, f"{name} lower", f"{name} upper", f"{name}_lower", f"{name}_upper")
    text, *ends = (_number(name, row[key]) for key in keys if pd.notna(row.get(key)))
    return f"{text} ({ends[0]}, {ends[1]})" if ends else text


def _number(name: str, value: float) -> str:
    if name in SHARES:
        return percent(value)
    if name == "points":
        return f"{value:g}"
    digits = 0 if name in COUNTS else 2 if name in TWO_DIGITS or name.endswith(" ratio") else 3
    return f"{round(value, digits) + 0:,.{digits}f}"
