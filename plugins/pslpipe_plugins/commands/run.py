from typing import TYPE_CHECKING, Any

import click

from pslpipe import registry
from pslpipe.cli import READING, check_outputs, makes_card, notice, reads_tables, takes_weights
from pslpipe_plugins.commands.contracts import Cluster
from pslpipe_plugins.commands.sections import SectionedCommand
from pslpipe_plugins.commands.settings import column_orders, column_values, required_rules, special_values
from pslpipe_plugins.pu.errors import PriorError
from pslpipe_plugins.validation.step import ValidateStep

if TYPE_CHECKING:
    from pslpipe import ReadOptions


# Validation comes first, so that its figures stand right below the card.
STEPS = sorted(registry().family("run_steps").working(), key=lambda step: not isinstance(step, ValidateStep))
EXAMPLE = """\b
Example:
  pslpipe run patients.csv --target outcome --out card.json --report card.html"""


class RunCommand(SectionedCommand):
    sections = {  # noqa: RUF012
        "To begin": ["--target", "--out", "--report", "--positive", "--drop-blank-outcomes"],
        "Columns": [
            "--ignore",
            "--include",
            "--categorical",
            "--numeric",
            "--ordered",
            "--missing",
            "--special",
            "--possibly-missing",
        ],
        "Weights and repeated people": ["--weight", "--survey-weights", "--event-rate", "--group"],
        "The card": [
            "--max-stages",
            "--max-rules",
            "--require",
            "--direction",
            "--missing-points",
            "--costs",
            "--budget",
        ],
        "Its use": ["--labels", "--threshold", "--miss-cost", "--min-sensitivity", "--risk-groups"],
        "Validation": [
            "--folds",
            "--repeats",
            "--validate",
            "--bootstrap",
            "--by",
            "--scorer",
            "--test-after",
            "--date",
        ],
        "Other cards": ["--compare", "--alternatives", "--alternatives-out"],
        "Follow-up times and ordered grades": ["--time", "--horizon", "--censored", "--ordinal"],
        "Credit scorecards": ["--scale", "--approval-rate"],
        "Unlabelled rows": ["--pu", "--prior", "--ranked"],
        "Components and settings": [
            "--guide",
            "--search",
            "--binarizer",
            "--calibrator",
            "--stage-loss",
            "--set",
            "--config",
        ],
        "Reading the file": [option.opts[0] for option in READING if option.name != "missing"],
    }


@reads_tables
@makes_card
@takes_weights
@click.command(cls=RunCommand, epilog=EXAMPLE, params=[option for step in STEPS for option in step.options])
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
    "--ordered", multiple=True, callback=column_orders, metavar="COL=A,B,C", help="COL's categories, from low to high."
)
@click.option(
    "--possibly-missing",
    multiple=True,
    callback=column_values,
    metavar="COL=RATE",
    help="In use, COL is missing this often.",
)
@click.option(
    "--special",
    "special_values",
    multiple=True,
    callback=special_values,
    metavar="COL=VALUE[:LABEL]",
    help="A value that gets a band of its own, as in 'bureau=-9999:no hit'.",
)
@click.option(
    "--event-rate", type=float, metavar="SHARE", help="The true share of events, if the table was down-sampled."
)
@click.option("--group", metavar="COL", help="This column tells whose each row is.  [default: a repeated identifier]")
@click.option("--costs", metavar="FILE", help="A table of each column and what it costs to ask for.")
@click.option("--budget", type=float, help="The most that the card's columns may cost together.")
@click.option("--max-stages", type=int, metavar="K", help="The most questions on the card.  [default: 10]")
@click.option("--max-rules", type=int, metavar="N", help="The most yes/no steps in all.  [default: twice that]")
@click.option(
    "--require",
    "prefix",
    multiple=True,
    callback=required_rules,
    metavar="COL[>=65,75]",
    help="Begin with this column, and if given with these cuts, or with COL=A,B.",
)
@click.option(
    "--direction",
    "directions",
    multiple=True,
    callback=column_values,
    metavar="COL=up|down",
    help="How a higher value may move the risk.",
)
@click.option(
    "--missing-points", type=click.Choice(["auto", "zero", "neutral", "worst"]), help="The points for 'not known'."
)
@click.option("--guide", metavar="NAME", help="A model whose risks the search follows, or 'none'.  [default: auto]")
@click.option("--binarizer", metavar="NAME", help="Which cuts to try.")
@click.option("--calibrator", metavar="NAME", help="How totals become risks.")
@click.option("--stage-loss", metavar="NAME", help="What the search minimises.")
@click.option("--search", metavar="NAME", help="How rules are chosen. `pslpipe plugins` lists all components.")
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
    "--scheduler", metavar="ADDRESS", help="A cluster's scheduler, or 'local'. DATA may then be 'parts/*.parquet'."
)
@click.option("--json", "as_json", is_flag=True, help="Print the card and its figures as JSON.")
def run(
    data: str | None,
    target: str | None,
    out: str | None,
    ranked: str | None,
    weight: str | None,
    group: str | None,
    drop_blank_outcomes: bool,
    assignments: tuple[str, ...],
    config: str | None,
    costs: str | None,
    scheduler: str | None,
    as_json: bool,
    reading: ReadOptions,
    **named: Any,
) -> None:
    """Learn a card from the table DATA (a file, or - for standard input), and cross-validate it.

    Without DATA, it runs on the breast-cancer table that comes with scikit-learn.
    """
    steps = [(step, {option.name: named.pop(option.name) for option in step.options}) for step in STEPS]
    has_steps = any(value for _, values in steps for name, value in values.items() if name not in ("folds", "repeats"))
    outputs = [out, *(path for step, values in steps for path in step.outputs(**values))]
    compared = [values.get("compare") for _, values in steps]
    check_outputs(outputs, [data, config, costs, named["labels"], *compared], tables=[ranked])
    from pslpipe_plugins.commands import training  # only here: --help needs neither numba nor scikit-learn
    from pslpipe_plugins.commands.result import write_ranks
    from pslpipe_plugins.commands.samples import read_costs

    chosen = [step.learner(**values) for step, values in steps if hasattr(step, "learner")]
    estimator = training.configured(
        next(filter(None, chosen), None), config, named | {"costs": costs and read_costs(costs)}, assignments
    )
    for step, values in steps:
        estimator = step.prepare(estimator, target, **values) if hasattr(step, "prepare") else estimator
    if ranked and estimator.pu is None:
        raise click.UsageError("--ranked needs --pu.")
    if scheduler:
        cluster = _cluster()
        click.get_current_context().with_resource(cluster.connected(scheduler))
        if data and (frame := cluster.read(data)) is not None:
            if ranked or has_steps or drop_blank_outcomes:
                raise click.UsageError("These options need all the rows in one place. Use a sample.")
            validates = all(values.get("folds") != 0 for _, values in steps)
            estimator.group = group or estimator.group
            training.fit_partitioned(estimator, frame, target, weight, reading, out, as_json, validates)
            return
    sample = training.training_sample(estimator, data, target, reading, weight, group, drop_blank_outcomes)
    for step, values in steps:
        sample = step.rows(estimator, sample, **values) if hasattr(step, "rows") else sample
    try:
        result = training.fit(estimator, sample)
    except PriorError as error:
        if not ranked:
            raise
        write_ranks(ranked, sample.X.iloc[error.order])
        notice(f"The unlabelled rows are ranked in {ranked}, but there is no card.")
        if out or as_json or has_steps:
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
    result.print(as_json)


def _cluster() -> Cluster:
    """The first that is installed. Otherwise the error of one that is not says how to install it."""
    family = registry().family("clusters")
    cluster: Cluster = family.create(next(iter(family.usable() or family.names()), "any"))
    return cluster
