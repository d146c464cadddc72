"""What our estimators share: parameters as scikit-learn handles them, and the record of their inputs."""

import inspect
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
    """`get_params` and `set_params`, with components' options as nested parameters.

    `_families` gives the family of each parameter that holds a component. A subclass's `__init__` may take `**settings`
    for all the parameters of its parent's.
    """

    _families: ClassVar[Mapping[str, str | None]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        own = inspect.signature(cls.__init__).parameters
        if "__init__" in vars(cls) and "settings" in own:
            inherited = inspect.signature(super(cls, cls).__init__).parameters.values()
            further = [one.replace(kind=one.KEYWORD_ONLY) for one in inherited if one.name not in own]
            cls.__init__.__signature__ = inspect.Signature([*list(own.values())[:-1], *further])  # type: ignore[attr-defined]
        super().__init_subclass__(**options)

    def component(self, parameter: str) -> Any:
        """The ready component that a parameter names or holds."""
        return component_of(self._families[parameter], getattr(self, parameter))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = {name: getattr(self, name) for name in sorted(inspect.signature(self.__init__).parameters)}  # type: ignore[misc]
        for parameter, value in list(params.items()) if deep else ():
            nested = (
                value.get_params() if _is_estimator(value) else options_of(value) if parameter in self._families else {}
            )
            params |= {f"{parameter}__{name}": option for name, option in nested.items()}
        return params

    def set_params(self, **params: Any) -> Self:
        valid, nested = self.get_params(deep=False), dict[str, dict[str, Any]]()
        for name, value in params.items():
            parameter, _, option = name.partition("__")
            if parameter not in valid:
                raise SettingError(no_such("parameter", parameter, valid))
            if option:
                nested.setdefault(parameter, {})[option] = value
            else:
                setattr(self, parameter, value)
        for parameter, options in nested.items():
            self._set_options(parameter, options)
        return self

    def _set_options(self, parameter: str, options: Mapping[str, Any]) -> None:
        if _is_estimator(getattr(self, parameter)):
            getattr(self, parameter).set_params(**options)
        elif parameter not in self._families:
            raise SettingError(f"{parameter} has no options. Those that have: {', '.join(self._families)}.")
        elif self.component(parameter) is None:
            raise SettingError(f"{parameter} is not set, so it has no options.")
        else:
            setattr(self, parameter, with_options(self.component(parameter), options))

    def with_params(self, **params: Any) -> Self:
        """An unfitted copy, with some parameters changed."""
        return type(self)(**self.get_params(deep=False) | params)


def _is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)
