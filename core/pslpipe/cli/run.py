from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from pslpipe.cli.main import notice
from pslpipe.cli.settings import column_values
from pslpipe.cli.shared import check_outputs, reads_tables, takes_threshold, takes_weights
from pslpipe.errors import PriorError
from pslpipe.plugin.registry import registry

if TYPE_CHECKING:
    from pslpipe.table.reading import ReadOptions


STEPS = registry().family("run_steps").working()


@reads_tables
@takes_threshold
@takes_weights
@click.command(params=[option for step in STEPS for option in step.options])
@click.argument("data", required=False)
@click.option("--target", metavar="COL", help="The column to predict.")
@click.option("--positive", metavar="LABEL", help="The label of the event.")
@click.option("--out", metavar="FILE", help="Save the card as JSON.")
@click.option("--ignore", multiple=True, metavar="COL", help="Do not use this column.")
@click.option(
    "--include", multiple=True, metavar="COL", help="Use this column, though it looks like an identifier or the like."
)
@click.option("--categorical", multiple=True, metavar="COL", help="This column holds codes, not quantities.")
@click.option("--numeric", multiple=True, metavar="COL", help="This column holds quantities, not codes.")
@click.option(
    "--possibly-missing",
    multiple=True,
    callback=column_values,
    metavar="COL=RATE",
    help="In use, COL is missing this often.",
)
@click.option("--group", metavar="COL", help="This column tells whose each row is.  [default: a repeated identifier]")
@click.option("--costs", metavar="FILE", help="A table of each column and what it costs to ask for.")
@click.option("--budget", type=float, help="The most that the card's columns may cost together.")
@click.option("--max-stages", type=int, metavar="K", help="The most rules on the card.  [default: 10]")
@click.option("--binarizer", metavar="NAME", help="See `pslpipe plugins` for this and the next ones.")
@click.option("--calibrator", metavar="NAME")
@click.option("--stage-loss", metavar="NAME")
@click.option("--search", metavar="NAME")
@click.option("--pu", metavar="NAME", help="A PU sampler, if the rows without the event's label are only unlabelled.")
@click.option(
    "--prior", type=float, help="With --pu, the share of true events among all rows.  [default: estimated, if possible]"
)
@click.option(
    "--ranked", metavar="FILE", help="With --pu, write the unlabelled rows as CSV, likeliest positives first."
)
@click.option("--set", "assignments", multiple=True, metavar="NAME=VALUE", help="Any setting, as in search.depth=3.")
@click.option("--config", type=click.Path(exists=True, dir_okay=False), help="A TOML file of settings.")
@click.option(
    "--folds", type=click.IntRange(0), default=5, metavar="N", help="For cross-validation; 0 skips it.  [default: 5]"
)
@click.option(
    "--scheduler", metavar="ADDRESS", help="A Dask scheduler, or 'local'. DATA may then be 'parts/*.parquet'."
)
@click.option("--json", "as_json", is_flag=True, help="Print the card and its figures as JSON.")
def run(
    data: str | None,
    target: str | None,
    out: str | None,
    ranked: str | None,
    weight: str | None,
    group: str | None,
    assignments: tuple[str, ...],
    config: str | None,
    costs: str | None,
    threshold: float | None,
    scheduler: str | None,
    folds: int,
    as_json: bool,
    reading: ReadOptions,
    **named: Any,
) -> None:
    """Learn a card from the table DATA (a file, or - for standard input), and cross-validate it.

    Without DATA, it runs on the breast-cancer table that comes with scikit-learn.
    """
    steps = [(step, {option.name: named.pop(option.name) for option in step.options}) for step in STEPS]
    outputs = [out, *(path for step, values in steps for path in step.outputs(**values))]
    check_outputs(outputs, [data, config, costs], tables=[ranked])
    from pslpipe.cli import training  # only here: --help needs neither numba nor scikit-learn
    from pslpipe.cli.result import write_ranks
    from pslpipe.cli.samples import read_costs

    estimator = training.configured(config, named | {"costs": costs and read_costs(costs)}, assignments)
    if ranked and estimator.pu is None:
        raise click.UsageError("--ranked needs --pu.")
    if scheduler:
        cluster = registry().family("backends").create("dask")
        click.get_current_context().with_resource(cluster.connected(scheduler))
        if data and (frame := cluster.read(data)) is not None:
            if ranked or any(any(values.values()) for _, values in steps):
                raise click.UsageError("Ranking and validation need all the rows in one place. Run them on a sample.")
            estimator.group = group or estimator.group
            training.fit_partitioned(estimator, frame, target, weight, reading, out, as_json, threshold)
            return
    sample = training.training_sample(estimator, data, target, reading, weight, group)
    try:
        result = training.fit(estimator, sample, folds, threshold)
    except PriorError as error:
        if not ranked:
            raise
        write_ranks(ranked, sample.X.iloc[error.order])
        notice(f"The unlabelled rows are ranked in {ranked}, but there is no card.")
        if out or as_json or any(any(values.values()) for _, values in steps):
            raise
        notice(str(error))
        return
    if out:
        estimator.save(out)
    if ranked:
        result.write_ranking(ranked)
    result.count_questions()
    for step, values in steps:
        step(result, **values)
    result.cross_validate()
    result.print(as_json)


# The steps' options go below the main ones in the help.
run.params.sort(key=lambda option: any(option in step.options for step in STEPS))
