"""`pslpipe run --test-after`: the card is learned from the earlier rows, and judged on the later ones."""

from typing import TYPE_CHECKING, Any

import click

from pslpipe import DataError, SettingError

if TYPE_CHECKING:
    from pslpipe import Learner
    from pslpipe_plugins.validation.sample import Sample


class OutOfTimeStep:
    options = (
        click.Option(
            ["--test-after"], metavar="DATE", help="Learn from the rows up to this date, and judge on the later ones."
        ),
        click.Option(
            ["--date"], metavar="COL", help="The column of dates, or of numbered periods.  [default: the only one]"
        ),
    )

    def outputs(self, test_after: str | None, date: str | None) -> list[str | None]:
        if date and not test_after:
            raise click.UsageError("--date needs --test-after.")
        return []

    def rows(self, learner: Learner, sample: Sample, test_after: str | None, date: str | None) -> Sample:
        if test_after is None:
            return sample
        import attrs
        import numpy as np

        from pslpipe.pipeline import as_list
        from pslpipe.table import at_event_rate

        name, is_later = _later_rows(sample, date, test_after)
        if is_later.all() or not is_later.any():
            raise DataError(f"{'All' if is_later.all() else 'None'} of the rows have a {name!r} after {test_after}.")
        learner.set_params(ignore=[*as_list(learner.ignore), name])
        earlier, later = sample.take(~is_later), sample.take(is_later)
        if learner.event_rate is not None:
            # The rate is that of the whole table. The periods share its sampling, and each has a rate of its own.
            labels = attrs.evolve(learner.settings().planner(), typed=False).read(sample.X, sample.y).labels
            weights = at_event_rate(sample.row_weights(), labels, learner.event_rate)
            learner.set_params(event_rate=float(np.average(labels[~is_later], weights=weights[~is_later])))
            later = attrs.evolve(later, weights=weights[is_later], survey=True)
        return attrs.evolve(earlier, later=(f"{name} after {test_after}", later), n_dropped=sample.n_dropped)

    def __call__(self, run: Any, **_: Any) -> None:
        """Validation finds the later rows in the sample."""


def _later_rows(sample: Sample, name: str | None, after: str) -> tuple[str, Any]:
    import pandas as pd

    from pslpipe.table import Column, Table
    from pslpipe_plugins.validation.dates import dates_in

    table = Table(sample.X)
    if name is None:
        names = [name for name in table.names if dates_in(table, name) is not None]
        if len(names) != 1:
            raise SettingError(f"Name the column of dates with --date{': ' * bool(names)}{' or '.join(names)}.")
        name = names[0]
    values: Any = dates_in(table, name)
    try:
        limit: Any = float(after) if values is None else pd.Period(after).end_time
    except ValueError as error:
        raise SettingError(
            f"--test-after takes a date such as 2024-06 or 2024-06-30, or a number if {name!r} holds numbers."
        ) from error
    if values is not None and not (after[:4].isdigit()):
        raise SettingError("Write the date of --test-after with its year first, as in 2024-06-30.")
    if values is None:
        values = pd.Series(Column(name).read(table.cells(table.find(name)), table.row_name))
    if values.isna().any():
        raise DataError(
            f"{name!r} is missing in {table.row_name(int(values.isna().argmax()))}, so that row is neither early nor late."
        )
    return name, (values > limit).to_numpy()
