"""The validation options of `pslpipe run`."""

from typing import TYPE_CHECKING, Any

import click

from pslpipe import DataError, SettingError
from pslpipe.cli import EXISTING_FILE, notice, progress
from pslpipe.files import atomic_write
from pslpipe_plugins.plotting import REPORT_EXTRA

if TYPE_CHECKING:
    from pslpipe_plugins.commands.result import Run
    from pslpipe_plugins.validation.results import Validation
    from pslpipe_plugins.validation.sample import Sample

SHARED = [
    click.Option(
        ["--report"], metavar="FILE", help="Write the card, a calculator and its validation as one HTML page."
    ),
    click.Option(["--by"], metavar="COL", help="Give results for each subgroup of this column too."),
    click.Option(
        ["--compare"],
        type=EXISTING_FILE,
        metavar="CARD",
        help="Judge this card on the same rows, and give the differences.",
    ),
    click.Option(["--scorer", "scorers"], multiple=True, metavar="NAME", help="Report this scorer too."),
]
DEFAULT_FOLDS, DEFAULT_REFITS = 5, 200
DEVELOPMENT_SECTIONS = ("performance", "bands", "baselines", "stability")


class ValidateStep:
    """A short cross-validation, or with any of the other options the full validation."""

    options = (
        click.Option(
            ["--folds"],
            type=click.IntRange(0),
            metavar="N",
            help=f"For cross-validation; 0 skips it.  [default: {DEFAULT_FOLDS}]",
        ),
        click.Option(
            ["--repeats"], type=click.IntRange(1), metavar="N", help="Of the cross-validation.  [default: by size]"
        ),
        click.Option(
            ["--validate"], is_flag=True, help="Add intervals, calibration, the bootstrap, stability and baselines."
        ),
        click.Option(
            ["--bootstrap"], type=click.IntRange(0), metavar="N", help=f"Bootstrap refits.  [default: {DEFAULT_REFITS}]"
        ),
        *SHARED,
    )

    def outputs(self, report: str | None, **_: Any) -> list[str | None]:
        if report:
            REPORT_EXTRA.require("--report")
        return [report]

    def __call__(
        self,
        run: Run,
        folds: int | None,
        repeats: int | None,
        validate: bool,
        bootstrap: int | None,
        report: str | None,
        **options: Any,
    ) -> None:
        from pslpipe import load

        folds = DEFAULT_FOLDS if folds is None else folds
        options["compare"] = options["compare"] and load(options["compare"])
        out_of_time = run.sample.later and _test_out_of_time(run, *run.sample.later, options)
        options = {} if out_of_time else options
        if not (validate or report or bootstrap is not None or any(options.values())):
            _add_summary(run, folds, repeats)
            return
        from pslpipe_plugins.validation import internal
        from pslpipe_plugins.validation.cross_validation import resampled, usual_repeats
        from pslpipe_plugins.validation.recipes import recipe_of

        sample, refits = run.sample, DEFAULT_REFITS if bootstrap is None else bootstrap
        repeats = repeats or usual_repeats(run.estimator.card_, resampled(recipe_of(run.estimator, sample), sample))
        with progress("Validating", folds * repeats + refits) as advance:
            result = internal.validate(
                run.estimator,
                sample.X,
                sample.y,
                sample.weights,
                groups=sample.groups,
                folds=folds,
                repeats=repeats,
                bootstrap=refits,
                on_refit=advance,
                **options,
            ).with_dropped(sample.n_dropped)
        run.text.append(str(result))
        run.content["validation"] = result.to_dict()
        write_report(report, _with_development(out_of_time, result) if out_of_time else result)


def _test_out_of_time(run: Run, which: str, later: Sample, options: dict[str, Any]) -> Validation:
    from pslpipe_plugins.validation.external import evaluate

    rows = {"groups": later.groups, "survey_weights": later.survey, "source": f"on the rows with {which}"}
    result = evaluate(run.estimator, later.X, later.y, later.weights, **rows, **options)
    result = result.with_dropped(run.sample.n_dropped)
    run.text.append(str(result))
    run.content["out_of_time"] = result.to_dict()
    return result


def _with_development(later: Validation, earlier: Validation) -> Validation:
    """The report of the later rows, and below it the main tables of those that the card was learned from."""
    import attrs

    sections = {
        f"development {name}": attrs.evolve(section, title=f"The earlier rows. {section.title}")
        for name, section in earlier.sections.items()
        if name in DEVELOPMENT_SECTIONS
    }
    return attrs.evolve(later, sections=later.sections | sections)


def _add_summary(run: Run, folds: int, repeats: int | None) -> None:
    from pslpipe_plugins.validation.summary import summary

    try:
        if folds >= 2:
            text, run.content["cross_validation"] = summary(run.estimator, run.sample, folds, repeats)
            run.text.append(text)
    except (DataError, SettingError) as error:
        notice(f"The card is not cross-validated. {error}")


def write_report(path: str | None, result: Any) -> None:
    if path:
        with atomic_write(path) as stream:
            stream.write(result.report())
