"""From a file and the names of its special columns to a `Sample`."""

from typing import Any

import attrs
import numpy as np
import pandas as pd

from pslpipe import DataError, ReadOptions, SettingError, read_table
from pslpipe.errors import listed
from pslpipe.table import (
    YES_NO_SPELLINGS,
    Column,
    Label,
    Table,
    as_text,
    cell_key,
    infer_column,
    plain,
    read_outcome,
    to_number,
)
from pslpipe_plugins.validation.sample import Sample

EVIDENT_EVENTS = {"positive", "pos", "+", "present", "event", "case"}
EVIDENT_NON_EVENTS = {"negative", "neg", "-", "absent", "no event", "control", "-1"}


def read_sample(
    data: str,
    reading: ReadOptions,
    target: str,
    *,
    weight: str | None = None,
    group: str | None = None,
    survey: bool | None = None,
) -> Sample:
    """The outcome and the weights are taken out of the table. `survey` says what whole weights are, if the user has."""
    text, outcomes = [*reading.text, *filter(None, [group])], list(filter(None, [target, weight, group]))
    frame = read_table(data, attrs.evolve(reading, expected=[target, *reading.expected], text=text, outcomes=outcomes))
    table = Table(frame)
    if not table.n_rows:
        raise DataError(f"{data} has a header, but no rows.")

    def column(name: str) -> "pd.Series[Any]":
        return frame.iloc[:, table.find(name)]

    y = read_labels(column(target))
    weights = groups = None
    if weight:
        cells = table.cells(table.find(weight))
        weights = pd.Series(Column(weight).read(cells, table.row_name), index=frame.index)
    if group:
        groups = read_labels(column(group), as_codes=True)
        if groups.isna().any():
            raise DataError(f"The group {group!r} is missing in row {groups.index[groups.isna()][0]}.")
    taken = {table.find(name) for name in filter(None, (target, weight))}
    X = frame.iloc[:, [i for i in range(len(table.names)) if i not in taken]]
    return Sample(X, y, weights, groups, survey=survey)


def read_costs(path: str) -> dict[str, float]:
    """From a table with a header and two columns: a column's name, and its cost."""
    frame = read_table(path, ReadOptions(keep_last_row=True))
    if frame.shape[1] != 2 or to_number(frame.columns[1]) is not None:
        raise DataError(f"{path} must have two columns under a header, such as column,cost.")
    names, costs = frame.iloc[:, 0].map(as_text), Column("cost").read(Table(frame).cells(1), Table(frame).row_name)
    if names.duplicated().any():
        raise DataError(f"{path} gives more than one cost for {names[names.duplicated()].iloc[0]!r}.")
    return dict(zip(names, costs.tolist(), strict=True))


def read_labels(cells: "pd.Series[Any]", *, as_codes: bool = False) -> "pd.Series[Any]":
    """A column of labels, with one spelling for each and its gaps as NaN."""
    if cells.dtype == object:  # a database's decimals or binary strings
        cells = cells.map(plain, na_action="ignore")
    kind: Any = "category" if as_codes or cells.dtype.kind == "O" else None if cells.dtype.kind == "b" else "number"
    column, values, _ = infer_column(str(cells.name), cells.values, kind=kind)
    known = ~np.isnan(values)
    if column.kind == "number":
        whole = np.isfinite(values[known]).all() and not (values[known] % 1).any()
        labels: Any = pd.Series(values).astype("Int64").array if whole else values
    else:
        names = list(column.categories)
        meanings = [YES_NO_SPELLINGS.get(cell_key(name)) for name in sorted(names)]
        if not as_codes and set(meanings) == {0, 1} and meanings != [0, 1]:  # a mixture, such as Yes, no and TRUE
            names = [("no", "yes")[int(YES_NO_SPELLINGS[cell_key(name)])] for name in names]
        labels = np.array([*names, None], dtype=object)[np.where(known, values, -1).astype(int)]
    return pd.Series(labels, index=cells.index, name=cells.name)


def evident_event(y: "pd.Series[Any]", unlabelled: bool = False) -> Label | None:
    """The event, if the labels leave no doubt of it; None for three or more classes."""
    outcome, _ = read_outcome(y, blanks_allowed=unlabelled)
    classes = outcome.classes
    if outcome.event is None or outcome.against_rest:
        return outcome.event
    for event, other in (classes, classes[::-1]):
        is_event = YES_NO_SPELLINGS.get(cell_key(event)) == 1 or cell_key(event) in EVIDENT_EVENTS
        if is_event and (YES_NO_SPELLINGS.get(cell_key(other)) == 0 or cell_key(other) in EVIDENT_NON_EVENTS):
            return event
    raise SettingError(
        f"Which label of {y.name!r} is the event: {listed(map(repr, classes))}? Name it with --positive."
    )
