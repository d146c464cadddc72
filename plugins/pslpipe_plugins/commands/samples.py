"""From a file and the names of its special columns to a `Sample`."""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
import pandas as pd

from pslpipe import Card, DataError, ReadOptions, SettingError, read_table
from pslpipe.cli import notice
from pslpipe.errors import listed
from pslpipe.table import (
    YES_NO_SPELLINGS,
    Caption,
    Column,
    Entry,
    Label,
    Table,
    as_text,
    cell_key,
    infer_column,
    plain,
    read_codebook,
    read_outcome,
    to_number,
)
from pslpipe_plugins.commands.scoring import reading_for
from pslpipe_plugins.validation.kinds import kind_of
from pslpipe_plugins.validation.sample import Sample, survey_setting

EVIDENT_EVENTS = {"positive", "pos", "+", "present", "event", "case", "bad"}
EVIDENT_NON_EVENTS = {"negative", "neg", "-", "absent", "no event", "control", "good", "-1"}


def read_sample(
    data: str,
    reading: ReadOptions,
    target: str,
    *,
    weight: str | None = None,
    group: str | None = None,
    survey: bool | None = None,
    drop_blank: bool = False,
    beside: Sequence[str] = (),
) -> Sample:
    """The outcome and the weights are taken out of the table. `survey` says what whole weights are, if the user has.

    `beside` are further columns of the outcome, which hold numbers.
    """
    text, outcomes = [*reading.text, *filter(None, [group])], list(filter(None, [target, weight, group, *beside]))
    frame = read_table(data, attrs.evolve(reading, expected=[target, *reading.expected], text=text, outcomes=outcomes))
    if not len(frame):
        raise DataError(f"{data} has a header, but no rows.")
    n_rows = len(frame)
    if drop_blank:
        known = [read_labels(frame.iloc[:, Table(frame).find(name)]).notna() for name in (target, *beside)]
        frame = frame[np.all(known, axis=0)]
        notice(f"Left out {n_rows - len(frame):,} of {n_rows:,} rows, whose outcome is blank.")
    table = Table(frame)

    def column(name: str) -> pd.Series[Any]:
        return frame.iloc[:, table.find(name)]

    y: Any = read_labels(column(target))
    if beside:
        y = pd.concat([*map(column, beside), y], axis=1)
    weights = groups = None
    if weight:
        cells = table.cells(table.find(weight))
        weights = pd.Series(Column(weight).read(cells, table.row_name), index=frame.index, name=weight)
    if group:
        groups = read_labels(column(group), as_codes=True)
        if groups.isna().any():
            raise DataError(f"The group {group!r} is missing in row {groups.index[groups.isna()][0]}.")
    taken = {table.find(name) for name in filter(None, (target, weight, *beside))}
    X = frame.iloc[:, [i for i in range(len(table.names)) if i not in taken]]
    return Sample(X, y, weights, groups, survey=survey, n_dropped=n_rows - len(frame))


def read_costs(path: str) -> dict[str, float]:
    """Each column's cost, from a table with a header and two columns: the name and the cost."""
    frame = read_table(path, ReadOptions(keep_last_row=True))
    if frame.shape[1] != 2 or to_number(frame.columns[1]) is not None:
        raise DataError(f"{path} must have two columns under a header, such as column,cost.")
    names, costs = frame.iloc[:, 0].map(as_text), Column("cost").read(Table(frame).cells(1), Table(frame).row_name)
    if names.duplicated().any():
        raise DataError(f"{path} gives more than one cost for {names[names.duplicated()].iloc[0]!r}.")
    return dict(zip(names, costs.tolist(), strict=True))


def read_labels(cells: pd.Series[Any], *, as_codes: bool = False) -> pd.Series[Any]:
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


def outcome_caption(sample: Sample, labels: Any) -> Caption:
    codebook = read_codebook([sample.y.name], Table(sample.X).codebook, labels)
    return codebook.get(sample.y.name, Entry()).caption


def evident_event(y: pd.Series[Any], unlabelled: bool = False, caption: Caption = Caption()) -> Label | None:  # noqa: B008
    """The event, if the labels or their names leave no doubt of it; None for three or more classes."""
    outcome, _ = read_outcome(y, blanks_allowed=unlabelled)
    classes = outcome.classes
    if outcome.event is None or outcome.against_rest:
        return outcome.event
    names = [caption.name_of(label) or label for label in classes]
    # Names that say yes and no overrule the codes. Others, such as "died" and "lived", leave it to them.
    for words in (names, classes):
        for event, other in ((0, 1), (1, 0)):
            if _says(words[event], 1, EVIDENT_EVENTS) and _says(words[other], 0, EVIDENT_NON_EVENTS):
                return classes[event]
    raise SettingError(
        f"Which label of {outcome.name!r} is the event: {listed(map(repr, names))}? Name it with --positive (positive=)."
    )


def _says(label: Label, answer: int, words: set[str]) -> bool:
    return YES_NO_SPELLINGS.get(cell_key(label)) == answer or cell_key(label) in words


def sample_for(
    cards: Sequence[Card],
    data: str,
    reading: ReadOptions,
    target: str | None,
    *,
    numbers: Sequence[str | None] = (),
    all_columns: bool = False,
    **options: Any,
) -> Sample:
    """`read_sample`, with the cards' columns read as they were in training. Of the others, `numbers` may be such."""
    card, readings = cards[0], [reading_for(card, reading) for card in cards]
    target = target or card.outcome.name
    kind = kind_of(card)
    has_words = kind is None and isinstance(card.outcome.event or card.outcome.classes[0], str)
    options["beside"] = kind.columns if kind else ()
    text = [name for one in readings for name in one.text] + [target] * has_words
    numeric = [
        *(name for one in readings for name in one.numbers or ()),
        *filter(None, [target, options["weight"], *options["beside"], *numbers]),
    ]
    missing_in = {name: markers for one in readings for name, markers in one.missing_in.items()}
    reading = attrs.evolve(readings[0], numbers=None if all_columns else numeric, text=text, missing_in=missing_in)
    options["survey"] = survey_setting(card, options["survey"])
    return read_sample(data, reading, target, **options)
