"""What our scikit-learn estimators share: reading their arguments, and components' options as nested parameters."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state, column_or_1d

from pslpipe.engine.objectives import loss_component
from pslpipe.errors import DataError, SettingError, no_such
from pslpipe.plugin.options import options_of, with_options
from pslpipe.plugin.registry import registry


def as_list(setting: Any) -> list[Any]:
    """A setting that holds several items, where one alone needs no brackets."""
    if setting is None:
        return []
    return list(setting) if isinstance(setting, Iterable) and not isinstance(setting, str | Mapping) else [setting]


def as_mapping(name: str, setting: Any) -> dict[Any, Any]:
    if setting is not None and not isinstance(setting, Mapping | pd.Series):
        raise SettingError(f"{name} must be a mapping from column to value, not {setting!r}.")
    return {} if setting is None else dict(setting)


def as_labels(y: Any) -> Any:
    """The outcome as a Series or a 1-D array."""
    if y is None:
        raise DataError("Fitting requires y to be passed, but the target y is None.")
    if isinstance(y, pd.Series):
        return y
    # As objects, so that numpy does not turn a NaN among text labels into the label "nan".
    array = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if array.ndim != 1:
        array = column_or_1d(array, warn=True)
    return pd.Series(array, name=name) if isinstance(name := getattr(y, "name", None), str) else array


def as_seed(random_state: Any) -> int:
    return int(random_state if isinstance(random_state, int) else check_random_state(random_state).randint(2**31 - 1))


def remember_inputs(estimator: Any, names: Sequence[str], named: bool) -> None:
    """Set the attributes by which scikit-learn knows an estimator's input columns."""
    estimator.n_features_in_ = len(names)
    vars(estimator).pop("feature_names_in_", None)
    if named:
        estimator.feature_names_in_ = np.array(names, dtype=object)


class ComponentParameters:
    """A mixin, ahead of `BaseEstimator`. `_families` gives the family of each parameter that holds a component."""

    _families: ClassVar[dict[str, str]] = {}

    def component(self, parameter: str) -> Any:
        """The ready component that a parameter names or holds."""
        choice, family = getattr(self, parameter), self._families[parameter]
        return loss_component(choice) if family == "losses" else registry().family(family).create(choice)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params: dict[str, Any] = super().get_params(deep)  # type: ignore[misc]
        for parameter in self._families if deep else ():
            params |= {f"{parameter}__{name}": value for name, value in options_of(params[parameter]).items()}
        return params

    def set_params(self, **params: Any) -> Self:
        valid, options = self.get_params(deep=False), dict[str, dict[str, Any]]()
        for name in list(params):
            parameter, _, option = name.partition("__")
            if parameter not in valid:
                raise SettingError(no_such("parameter", parameter, valid))
            if option and parameter in self._families:
                options.setdefault(parameter, {})[option] = params.pop(name)
            elif option and not hasattr(params.get(parameter, valid[parameter]), "set_params"):
                raise SettingError(f"{parameter} has no options. Those that have: {', '.join(self._families)}.")
        super().set_params(**params)  # type: ignore[misc]
        for parameter, values in options.items():
            if getattr(self, parameter) is None:
                raise SettingError(f"{parameter} is not set, so it has no options.")
            setattr(self, parameter, with_options(self.component(parameter), values))
        return self
