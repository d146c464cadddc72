"""The seam for guesses about which columns are no predictors. The core makes none itself."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, Protocol

from pslpipe.arrays import FloatArray
from pslpipe.plugin.registry import registry
from pslpipe.table.columns import Column
from pslpipe.table.frames import Table


class Findings(NamedTuple):
    """The reason for each column that is to be left out, and the columns of numbers that are codes.

    `identifiers` may tell which rows belong together. The likeliest to stand for people comes first.
    """

    left_out: dict[str, str]
    codes: list[str]
    identifiers: list[str]


class Triage(Protocol):
    """Looks over a training table. Every installed one has its say.

    An optional `suspicions(card)` gives notices about the finished card, such as signs of a leak.
    """

    def survey(
        self, table: Table, n_rows: int, outcome: str, included: Collection[str], ignored: Collection[str], /
    ) -> Findings:
        """`table` is a sample if it has fewer than `n_rows`. The user has vouched for the `included` columns.

        Where only the user can know, it raises a `DataError` that says what to declare.
        """

    def remarks(self, columns: Mapping[str, Column], values: Mapping[str, FloatArray], /) -> list[str]:
        """What the user should hear of the columns that are used, once their cells are read."""


def survey(table: Table, n_rows: int, outcome: str, included: Collection[str], ignored: Collection[str]) -> Findings:
    """The findings of all installed triages."""
    joint = Findings({}, [], [])
    for triage in registry().family("triages").working():
        found = triage.survey(table, n_rows, outcome, included, ignored)
        joint.left_out.update(found.left_out)
        joint.codes.extend(found.codes)
        joint.identifiers.extend(found.identifiers)
    return joint


def remarks_on_values(columns: Mapping[str, Column], values: Mapping[str, FloatArray]) -> list[str]:
    return [remark for triage in registry().family("triages").working() for remark in triage.remarks(columns, values)]
