"""From the options of `pslpipe run` to a fitted list."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import pandas as pd

from pslpipe import Learner, ReadOptions, SettingError
from pslpipe.cli import notice, progress
from pslpipe.errors import listed
from pslpipe.pipeline import FAMILIES, as_list
from pslpipe.table import find_name
from pslpipe_plugins.commands.result import Run
from pslpipe_plugins.commands.samples import evident_event, outcome_caption, read_sample
from pslpipe_plugins.commands.settings import parameters
from pslpipe_plugins.layout.words import printable
from pslpipe_plugins.validation.sample import Sample


def configured(
    estimator: Learner | None, config: str | None, named: Mapping[str, Any], assignments: Sequence[str]
) -> Learner:
    estimator = estimator or Learner()
    estimator.set_params(**parameters(config, named, assignments, FAMILIES))
    estimator.settings()  # a misspelt name should not wait for a large file to be read
    return estimator


def training_sample(
    estimator: Learner,
    data: str | None,
    target: str | None,
    reading: ReadOptions,
    weight: str | None,
    group: str | None,
    drop_blank: bool,
) -> Sample:
    """Read the table, and tell the estimator what the reading options and the labels say."""
    kind = estimator.component("outcome")
    if data is None:
        if target or weight or group or kind:
            raise SettingError("Name the table too: pslpipe run DATA --target COL.")
        sample = _breast_cancer()
        estimator.positive = estimator.positive or "malignant"
    elif target is None:
        raise SettingError("Name the column to predict with --target.")
    else:
        reading = attrs.evolve(
            reading,
            text=list(
                map(str, as_list(estimator.categorical) + as_list(estimator.ignore) + list(estimator.ordered or ()))
            ),
        )
        if drop_blank and estimator.pu is not None:
            raise SettingError("With --pu, a row with a blank outcome is an unlabelled row, and must stay.")
        survey = estimator.survey_weights
        sample = read_sample(
            data,
            reading,
            target,
            weight=weight,
            group=group,
            survey=survey,
            drop_blank=drop_blank,
            beside=getattr(kind, "columns", ()),
        )
    sample = attrs.evolve(sample, unlabelled=estimator.pu is not None)
    if group:  # it stays in the table, so that results can be given by it
        estimator.group = group
    if estimator.positive is None and not hasattr(kind, "observed"):
        caption = outcome_caption(sample, estimator.labels)
        estimator.positive = evident_event(sample.y[sample.row_weights() > 0], sample.unlabelled, caption)
    _add_markers(estimator, reading, list(sample.X.columns), [target, weight])
    return sample


def fit_partitioned(
    estimator: Learner,
    frame: Any,
    target: str | None,
    weight: str | None,
    reading: ReadOptions,
    out: str | None,
    as_json: bool,
    validates: bool,
) -> None:
    """Fit, save and print the card of a frame that stays on a cluster."""
    if target is None:
        raise SettingError("Name the column to predict with --target.")
    names = list(frame.columns)
    special = [names[find_name(names, name)] for name in filter(None, (target, weight))]
    if estimator.positive is None:
        estimator.positive = evident_event(
            frame[special[0]].map_partitions(pd.Series.drop_duplicates).compute(), estimator.pu is not None
        )
    _add_markers(estimator, reading, [name for name in names if name not in special], special)
    with progress("Fitting"):
        estimator.fit(frame.drop(columns=special), *(frame[name] for name in special))
    if out:
        estimator.save(out)
    run = Run(estimator, Sample(None, []))
    if validates:
        from pslpipe_plugins.validation.partitioned import held_out

        with progress("Validating"):
            result = held_out(estimator, frame, special[0], special[1] if weight else None)
        run.text += [
            str(section) for name, section in result.sections.items() if name in ("performance", "groups", "decisions")
        ]
        run.content["held_out"] = result.to_dict()
    run.print(as_json)


def _add_markers(
    estimator: Learner, reading: ReadOptions, names: Sequence[str], outcomes: Sequence[str | None]
) -> None:
    """Add the markers of --missing to those that the settings give."""
    declared = attrs.evolve(reading, outcomes=list(filter(None, outcomes))).markers_by_column(names)
    markers = estimator.missing_values
    if isinstance(markers, Mapping) or reading.missing_in:
        by_column = dict.fromkeys(names, markers)
        if isinstance(markers, Mapping):
            by_column = {names[find_name(names, name)]: values for name, values in markers.items()}
        merged = {name: [*as_list(by_column.get(name)), *declared.get(name, ())] for name in names}
        estimator.missing_values = {name: values for name, values in merged.items() if values}
    elif reading.missing:
        estimator.missing_values = [*as_list(markers), *reading.missing]


def fit(estimator: Learner, sample: Sample) -> Run:
    with progress("Fitting"):
        estimator.fit(sample.X, sample.y, sample.weights)
    if categories := [column.name for column in estimator.columns_ if column.kind == "category"]:
        notice(printable(f"Read as categories: {listed(categories)}."))
    return Run(estimator, sample.grouped_by(estimator.group_))


def _breast_cancer() -> Sample:
    from sklearn.datasets import load_breast_cancer

    notice("No table was named, so this runs on the breast-cancer table that comes with scikit-learn.")
    bundle = load_breast_cancer(as_frame=True)
    return Sample(bundle.data, pd.Series(bundle.target_names[bundle.target], name="diagnosis"))
