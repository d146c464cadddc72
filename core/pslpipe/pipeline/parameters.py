"""What our scikit-learn estimators share: components' options as nested parameters, and the record of their inputs."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from pslpipe.errors import SettingError, no_such
from pslpipe.pipeline.settings import component_of
from pslpipe.plugin.options import options_of, with_options


def remember_inputs(estimator: Any, names: Sequence[str], named: bool) -> None:
    """Set the attributes by which scikit-learn knows an estimator's input columns."""
    estimator.n_features_in_ = len(names)
    vars(estimator).pop("feature_names_in_", None)
    if named:
        estimator.feature_names_in_ = np.array(names, dtype=object)


class ComponentParameters:
    """A mixin, ahead of `BaseEstimator`. `_families` gives the family of each parameter that holds a component."""

    _families: ClassVar[Mapping[str, str | None]] = {}

    def component(self, parameter: str) -> Any:
        """The ready component that a parameter names or holds."""
        return component_of(self._families[parameter], getattr(self, parameter))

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
            is_estimator = hasattr(params.get(parameter, valid[parameter]), "set_params")
            if option and parameter in self._families and not is_estimator:
                options.setdefault(parameter, {})[option] = params.pop(name)
            elif option and not is_estimator:
                raise SettingError(f"{parameter} has no options. Those that have: {', '.join(self._families)}.")
        super().set_params(**params)  # type: ignore[misc]
        for parameter, values in options.items():
            if self.component(parameter) is None:
                raise SettingError(f"{parameter} is not set, so it has no options.")
            setattr(self, parameter, with_options(self.component(parameter), values))
        return self
