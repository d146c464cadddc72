"""The classes to predict, and which of them is the event."""

from typing import Any

import attrs
import numpy as np
import pandas as pd

from pslpipe import limits
from pslpipe.arrays import IntArray
from pslpipe.errors import DataError, SettingError, listed, no_such
from pslpipe.table.captions import Caption
from pslpipe.table.spelling import YES_NO_SPELLINGS, cell_key, plain

Label = bool | int | float | str


@attrs.frozen
class Outcome:
    """`event` is the label whose risk a card gives. It is None if each of three or more classes has its own points.

    For one class against several others, `classes` is `(False, True)` and `event` is that class's label.
    """

    name: str
    classes: tuple[Label, ...]
    event: Label | None
    against_rest: bool = False
    blanks_allowed: bool = False  # with positive-unlabelled data, where a blank is not known to be an event
    caption: Caption = Caption()  # noqa: RUF009

    @property
    def title(self) -> str:
        return self.caption.label or self.name

    def shown(self, label: Label | None) -> str:
        """A class under its name."""
        return self.caption.name_of(label) or str(label)

    @property
    def event_position(self) -> int:
        """Which column of `predict_proba` holds the risk of the event."""
        return 1 if self.against_rest else self.classes.index(self.event)

    @property
    def scored(self) -> tuple[int, ...]:
        """The codes that have a column of points."""
        return tuple(range(len(self.classes))) if self.event is None else (1,)

    def encode(self, y: Any) -> IntArray:
        """1 for the event and 0 otherwise; or, for a multiclass card, each label's position in `classes`."""
        return self._encoded(*distinct_labels(y, self.blanks_allowed))

    def _encoded(self, codes: IntArray, labels: list[Label]) -> IntArray:
        if self.against_rest:
            by_label = [int(cell_key(label) == cell_key(self.event)) for label in labels]
        else:
            by_label = [self.classes.index(_match(label, self.classes)) for label in labels]
            by_label = (
                by_label if self.event is None else [int(position == self.event_position) for position in by_label]
            )
        return np.array([*by_label, 0], np.uint8).take(codes)


def read_outcome(y: Any, positive: Label | None = None, *, blanks_allowed: bool = False) -> tuple[Outcome, IntArray]:
    """The outcome, and `y` encoded. With `blanks_allowed`, a blank is no event, and one label alone is the event."""
    y = as_labels(y)
    codes, labels = distinct_labels(y, blanks_allowed)
    name = str(getattr(y, "name", None) or "outcome")
    if blanks_allowed and len(labels) == 1:
        event = _match(labels[0] if positive is None else positive, tuple(labels), SettingError)
        outcome = Outcome(name, (False, True), int(event) if isinstance(event, float) else event, against_rest=True)
    else:
        outcome = _with_classes(name, labels, len(y), positive)
    outcome = attrs.evolve(outcome, blanks_allowed=blanks_allowed)
    return outcome, outcome._encoded(codes, labels)


def as_labels(y: Any) -> Any:
    """The outcome as a Series or a 1-D array."""
    if y is None:
        raise DataError("Fitting requires y to be passed, but the target y is None.")
    if isinstance(y, pd.Series):
        return y
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        return y.iloc[:, 0]
    # As objects, so that numpy does not turn a NaN among text labels into the label "nan".
    array = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if array.ndim == 0 or array.size != len(array):
        raise DataError(f"y should be a 1d array of labels, and not a {type(y).__name__} of shape {array.shape}.")
    name = getattr(y, "name", None)
    return pd.Series(array.ravel(), name=name) if isinstance(name, str) else array.ravel()


def _with_classes(name: str, labels: list[Label], n_rows: int, positive: Label | None) -> Outcome:
    if any(isinstance(label, float) and not label.is_integer() for label in labels):
        raise DataError("The outcome is continuous (Unknown label type). A card predicts classes: cut it first.")
    if len({isinstance(label, str) for label in labels}) > 1:
        raise DataError(f"The outcome mixes text and numbers (Unknown label type): {listed(map(repr, labels), 5)}.")
    classes = tuple(sorted(labels))
    if len(classes) < 2:
        raise DataError(f"The outcome has only one class ({listed(classes)}). A card needs cases of two or more.")
    if positive is not None:
        event = _match(positive, classes, SettingError)
        return Outcome(name, classes, event) if len(classes) == 2 else Outcome(name, (False, True), event, True)
    if len(classes) > max(20, n_rows / 2) and not isinstance(classes[0], str):
        raise DataError(f"The outcome looks continuous: {len(classes)} different numbers. Cut it into classes first.")
    limits.require_within(len(classes), limits.CLASSES, "Classes", "If the outcome is continuous, cut it first.")
    return Outcome(name, classes, classes[1] if len(classes) == 2 else None)


def _match(label: Any, classes: tuple[Label, ...], error: type[Exception] = DataError) -> Label:
    for reading in (lambda written: written, cell_key, _meaning):
        if matches := [known for known in classes if reading(known) == reading(label)]:
            return matches[0]
    raise error(no_such("outcome label", label, classes))


def _meaning(label: Any) -> Any:
    """Yes, TRUE and 1 are one label."""
    return YES_NO_SPELLINGS.get(cell_key(label), cell_key(label))


def distinct_labels(y: Any, blanks_allowed: bool) -> tuple[IntArray, list[Label]]:
    """Each row's position among the labels, or -1 for a blank, and those labels."""
    codes, found = pd.factorize(y if isinstance(y, pd.Series) else np.asarray(y))
    labels: list[Any] = [plain(label) for label in found.tolist()]
    unusable = [i for i, label in enumerate(labels) if cell_key(label) in ("", "inf", "-inf")]
    if blanks_allowed and all(cell_key(labels[i]) == "" for i in unusable):
        kept = [i for i in range(len(labels)) if i not in unusable]
        renumbered = np.full(len(labels) + 1, -1)
        renumbered[kept] = np.arange(len(kept))
        codes, labels = renumbered[codes], [labels[i] for i in kept]
    elif unusable or codes.min(initial=0) < 0:
        rows = np.flatnonzero(np.isin(codes, [-1, *unusable]))
        first = y.index[rows[0]] if isinstance(y, pd.Series) else rows[0]
        raise DataError(
            f"The outcome is missing (blank, NaN or infinity) in {len(rows):,} row(s), first in row {first}. "
            "Fill those rows in, or leave them out (for a file, with --drop-blank-outcomes)."
        )
    if not all(isinstance(label, Label) for label in labels):
        kind = type(next(label for label in labels if not isinstance(label, Label))).__name__.capitalize()
        raise DataError(
            f"{kind} data not supported as an outcome. Its labels must be text, whole numbers or true/false."
        )
    return codes, labels
