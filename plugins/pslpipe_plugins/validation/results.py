"""What a validation found, as frames, text and JSON."""

from typing import Any

import attrs
import pandas as pd

from pslpipe import Card
from pslpipe_plugins.layout.words import aligned, percent
from pslpipe_plugins.validation.predictions import Predictions

HEADINGS = {
    "auc": "AUC",
    "brier": "Brier",
    "log-loss": "log loss",
    "calibration-slope": "slope",
    "calibration-intercept": "intercept",
}
HEADINGS |= {"ppv": "PPV", "npv": "NPV", "psi": "PSI"}
CORRECTED = ", corrected for the prior"
SHARES = {"risk", "observed", "sensitivity", "specificity", "ppv", "npv", "chosen"}


@attrs.frozen(eq=False)
class Section:
    title: str
    frame: pd.DataFrame

    def rows(self) -> list[list[str]]:
        """A header and rows of text, with each interval beside its figure."""
        names = [name for name in self.frame.columns if not name.endswith((" lower", " upper"))]
        body = [[str(label), *(_cell(name, row) for name in names)] for label, row in self.frame.iterrows()]
        return [[str(self.frame.index.name or ""), *(HEADINGS.get(name, name) for name in names)], *body]


@attrs.frozen(eq=False)
class Validation:
    """`result["stages"]` and the like are frames. `predictions` are the default stage's, on rows that it did not see."""

    card: Card
    cohort: dict[str, Any]
    sections: dict[str, Section]
    notes: list[str]
    predictions: Predictions | None = None
    method: dict[str, Any] = attrs.field(factory=dict)

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.sections[name].frame

    def to_dict(self) -> dict[str, Any]:
        frames = {name: section.frame.reset_index().to_dict("records") for name, section in self.sections.items()}
        return {"cohort": self.cohort, "method": self.method, **frames, "notes": self.notes}

    def report(self, threshold: float | None = None) -> str:
        """One self-contained HTML page. It needs the `report` extra."""
        from pslpipe_plugins.plotting import REPORT_EXTRA

        REPORT_EXTRA.require("The report")
        from pslpipe_plugins.report.page import report

        return report(self, threshold)

    def __str__(self) -> str:
        tables = [
            f"{section.title}\n{aligned(section.rows(), (0, 2) if name == 'stability' else (0,))}"
            for name, section in self.sections.items()
        ]
        return "\n\n".join([*tables, *self.notes])


def caveats_of(card: Card) -> list[str]:
    """What does not apply to this kind of card."""
    if card.multiclass:
        return [
            "With more than two classes, AUC and Brier score are means over each class against the rest. Calibration "
            "slope and intercept, figures at each total, the calculator, the plots and the tree do not apply."
        ]
    if card.prior:
        return [
            "With unlabelled rows, figures are corrected for the prior and conditional on it. Calibration slope and "
            "intercept, the bootstrap and the comparison with other models do not apply."
        ]
    return []


def _cell(name: str, row: "pd.Series[Any]") -> str:
    value = row[name]
    if isinstance(value, str) or pd.isna(value):
        return value if isinstance(value, str) else "–"
    if name in SHARES or name in ("rows", "events"):
        return percent(value) if name in SHARES else f"{value:,.0f}"
    digits = 2 if name.startswith("calibration") else 3
    text, *ends = (
        f"{round(row[key], digits) + 0:.{digits}f}"
        for key in (name, f"{name} lower", f"{name} upper")
        if pd.notna(row.get(key))
    )
    return f"{text} ({ends[0]}, {ends[1]})" if ends else text
