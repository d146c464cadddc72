"""The user's `groups` and `costs`, in any of their forms."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pslpipe import FloatArray, SettingError
from pslpipe.plugin import require_number
from pslpipe.table import find_name


def named_groups(groups: Any, inputs: Sequence[str]) -> dict[Any, list[str]]:
    """Each feature's columns. A column in no group is a feature of its own."""
    if groups is None:
        groups = {}
    elif not isinstance(groups, Mapping) and all(map(pd.api.types.is_scalar, groups)):
        if len(groups) != len(inputs):
            raise SettingError(f"groups has {len(groups)} labels for {len(inputs)} columns.")
        labels = np.asarray(groups).tolist()
        groups = {label: [i for i, given in enumerate(labels) if given == label] for label in sorted(set(labels))}
    elif not isinstance(groups, Mapping):
        groups = dict(enumerate(groups))
    found = {name: [inputs[find_name(inputs, column)] for column in columns] for name, columns in groups.items()}
    grouped = [column for columns in found.values() for column in columns]
    alone = {column: [column] for column in inputs if column not in grouped}
    if len(set(grouped)) < len(grouped) or alone.keys() & found.keys():
        raise SettingError(
            "A column can be in only one group, and a group cannot have the name of a column outside it."
        )
    return found | alone


def feature_costs(
    costs: Any, groups: Mapping[Any, list[str]], inputs: Sequence[str], usable: Mapping[Any, bool]
) -> FloatArray:
    """The cost of each usable feature."""
    if costs is None:
        costs = dict.fromkeys(groups, 1.0)
    elif not isinstance(costs, Mapping | pd.Series):
        if len(costs) not in (len(groups), len(inputs)):
            raise SettingError(f"costs has {len(costs)} values for {len(groups)} features of {len(inputs)} columns.")
        costs = dict(zip(inputs if len(costs) == len(inputs) else groups, costs, strict=True))
    costs = {key if key in groups else inputs[find_name(inputs, key)]: cost for key, cost in costs.items()}
    found = []
    for name in (name for name in groups if usable[name]):
        parts = [name] if name in costs else groups[name]
        for part in parts:
            require_number(f"The cost of {part!r}", costs.get(part), 0.0, 1e300)
        found.append(sum(costs[part] for part in parts))
    return np.array(found, dtype=float)
